"""What `clusterdeck run` prints."""

from pathlib import Path
from typing import Any

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.query import Query
from clusterdeck.compute.data import uploads
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import listed


def from_command(source: str, pairs: list[str]) -> Analysis:
    """`source` is a file, a built-in name, an upload's id or a link; `pairs` overrule a link's settings."""
    query, file = Query.parse(""), None
    if source.startswith(("http://", "https://")):
        query = Query.of_link(source)  # only its settings are used; nothing is fetched
    elif source in BUILTINS or uploads.find(source):
        query = query.changed({"data": source})
    elif Path(source).exists():
        file = Path(source)
    else:
        raise Problem(
            f"There is no file or built-in data set “{source}”.",
            f"The built-in sets are {listed(BUILTINS, 20)}.",
        )
    changes: dict[str, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Problem(
                f"“{pair}” is not a setting.", "Write settings as key=value, such as method=kmeans."
            )
        changes.setdefault(key, []).append(value)
    if "hierarchical.k" in changes:  # or a link's height would overrule it
        changes.setdefault("hierarchical.height", None)
    query = query.changed(changes)
    for problem in query.errors.values():
        raise problem
    return Analysis(query, file)


def summary(analysis: Analysis, sweep: bool = False) -> dict[str, Any]:
    cells = analysis.grid.table() if sweep else None  # first: it may score the chosen cell on the way
    fit, roles = analysis.fit, analysis.roles
    result: dict[str, Any] = {
        "rows": len(analysis.table.frame),
        "used": len(fit.labels),
        "features": [*roles.features, *filter(None, [roles.text])],
        "settings": analysis.settings,
        "clusters": fit.clusters,
        "noise": fit.noise,
        "sizes": fit.sizes.tolist(),
        "scores": analysis.scores,
        "notes": [note.text for note in analysis.notes],
    }
    if analysis["evidence"] == "1":
        verdict = analysis.verdict
        result["evidence"] = {"verdict": verdict.answer, "stability": analysis.stability.clusters.tolist()}
        result["notes"] += [verdict.text, *(note.text for note in verdict.notes)]
    return result | ({"sweep": cells} if sweep else {})
