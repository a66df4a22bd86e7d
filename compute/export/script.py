"""A Python script that repeats a clustering from the original file.

It goes through our own API, so it reads, prepares and breaks ties just as the app does.
"""

import inspect
import textwrap
from pathlib import Path
from typing import Any

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.roles import split
from clusterdeck.compute.settings.common import PREPARING, READING

SCRIPT = '''"""Repeats a Clusterdeck clustering ({title}). The result is in table["cluster"]."""

{imports}import clusterdeck

{comment}
DATA = {data!r}

result = clusterdeck.cluster(
    DATA,
{keywords})
table = result.table()
print(table["cluster"].value_counts(dropna=False).to_string())
'''
CHECK = '''

def stock_labels(X):
    """The same fit with no code of Clusterdeck's."""
{body}
    return labels


if "--check" in sys.argv:
    import numpy as np
    from sklearn.metrics import adjusted_rand_score

    agreement = adjusted_rand_score(result.labels.dropna(), stock_labels({points}))
    print(f"ARI with the stock library: {{agreement:.4f}}")
'''


def _keywords(analysis: Analysis) -> dict[str, Any]:
    """The settings that decide the labels file, as Share would write them."""
    given = Settings.of(links.portable(links.pinned(analysis), analysis.data.source)).given
    wanted = {*links.resolved(analysis), *(s.key for s in (*READING, *PREPARING)), "name", "evidence"}
    wanted.remove("data")
    found = {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in given.items()
        if key in wanted
    }
    if "features" in found:
        found["features"] = split(analysis.data.table, given["features"])
    return found


def _stock_input(analysis: Analysis) -> str:
    """Code for the X that a method's stock code takes."""
    metric = analysis.clustering.space.metric
    if metric == "haversine" and not analysis.clustering.method.flat:
        columns = list(analysis.data.roles.features)
        return f"np.radians(table.loc[result.labels.notna(), {columns!r}].to_numpy(float))"
    return f"result.{'distances' if metric == 'precomputed' else 'points'}().to_numpy()"


def script(analysis: Analysis) -> str:
    """Users' text enters only through repr(), and never into a comment."""
    clustering, file = analysis.clustering, analysis.data.source.file
    data = analysis.data.source.title if file else analysis.settings.data
    stock = None if clustering.edits else clustering.method.script
    text = SCRIPT.format(
        title=clustering.method.title + ", edited by hand" * bool(clustering.edits and clustering.edits.done),
        imports="import sys\n\n" * bool(stock),
        comment="# A path or a DataFrame" if file else "# A built-in set",
        data=str(file.resolve()) if isinstance(file, Path) else data,
        keywords="".join(
            f"    {key.replace('.', '__')}={value!r},\n" for key, value in _keywords(analysis).items()
        ),
    )
    if not stock:
        return text
    body = inspect.cleandoc(stock(clustering.space, clustering.resolved | {"seed": analysis.settings.seed}))
    if (recall := clustering.recall) is not None:
        body = f"# Clusterdeck's neighbours were approximate (recall {recall:.1%}), so some labels may differ.\n{body}"
    return text + CHECK.format(body=textwrap.indent(body, "    "), points=_stock_input(analysis))
