"""The clusters' profiles and markers, each as one table."""

import pandas as pd

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate.markers import markers
from clusterdeck.compute.evaluate.profiles import Profile
from clusterdeck.compute.evaluate.thin_splits import thin_splits
from clusterdeck.compute.features.expression import Expression
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import percent

TOLD = 3  # traits in one line


def abridged(groups: list[int], most: int) -> list[int]:
    """At most this many: the first ones, and the last, which may be the noise."""
    return groups[: most - 1] + groups[most - 1 :][-1:]


def apart(profile: Profile) -> str:
    """What sets a cluster apart from everyone else, in one line."""
    traits = [
        f"{'high' if trait.effect > 0 else 'low'} {trait.column} ({' against '.join(trait.sides)})"
        for trait in profile.traits[:TOLD]
    ]
    levels = [
        f"{name} is {level} ({percent(own)} against {percent(rest)})"
        for name, level, own, rest in profile.levels[:1]
    ]
    words = list(profile.facts.values())
    return ". ".join(filter(None, ["; ".join(words + traits + levels), profile.caveat]))


def caveats(analysis: Analysis) -> list[str]:
    """A line for each cluster that is only one column, or only the imputed rows."""
    found = thin_splits(analysis.data.preparation, analysis.clustering.call)
    return [f"{analysis.names.of(cluster)}: {said}" for cluster, said in sorted(found.items())]


def profile_table(analysis: Analysis) -> pd.DataFrame:
    """By cluster, noise last: name, rows, share, description, rule, and then each numeric feature's mean."""
    fit, preparation = analysis.clustering.fit, analysis.data.preparation
    groups = pd.Index(fit.groups, name="cluster")
    about = pd.DataFrame(
        [
            (analysis.names.of(p.cluster), p.size, p.size / len(fit.labels), apart(p), str(p.rule or ""))
            for p in analysis.clustering.profiles(fit.groups)
        ],
        groups,
        ["name", "rows", "share", "description", "rule"],
    )
    values = pd.DataFrame(preparation.numbers()[analysis.data.prepared.rows], columns=preparation.numeric)
    return about.join(
        values.groupby(fit.labels).mean().rename(columns={name: f"{name} (mean)" for name in about})
    )


def genes_of(analysis: Analysis) -> Expression:
    if not (expression := analysis.data.expression):
        raise Problem("Only cells and counts have markers.", "If these are counts, set counts=yes.", "counts")
    return expression


def marker_table(analysis: Analysis) -> pd.DataFrame:
    """A row for each marker of each cluster, best first."""
    found = markers(genes_of(analysis), analysis.data.preparation, analysis.clustering.call).copy()
    found.insert(
        1, "cluster_name", found["cluster"].map({c: analysis.names.of(c) for c in found["cluster"].unique()})
    )
    return found
