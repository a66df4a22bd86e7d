"""What else a change of one setting changes. The browser applies it (assets/address.js)."""

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.query import SETTINGS
from clusterdeck.compute.analysis.rereading import DISTANCES, IN_THE_TREE
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.settings.common import PREPARING, READING

_OF_THE_SPACE = (*DISTANCES, *IN_THE_TREE)

# The settings whose values a change makes meaningless. Those of another reading depend on the file: see Rereading.
CLEARS: dict[str, tuple[str, ...]] = {
    **{setting.key: _OF_THE_SPACE for setting in PREPARING if setting.key not in ("truth", "rowname")},
    **dict.fromkeys(
        (
            "seed",
            "method",
            "kmeans.k",
            "hdbscan.min_cluster_size",
            "hdbscan.min_samples",
            "hdbscan.selection",
        ),
        IN_THE_TREE,
    ),
    "data": tuple(key for key in SETTINGS if key not in ("method", "present", "data")),
    "features": ("include", "ignore", *_OF_THE_SPACE),  # its control lists them all
    "read.sheet": tuple(setting.key for setting in READING),
    "hierarchical.linkage": ("hierarchical.height", *IN_THE_TREE),
    "hierarchical.k": ("hierarchical.height",),
    "hierarchical.height": ("hierarchical.k",),
    "find": ("page",),
    "only": ("page",),
}


def kept(analysis: Analysis) -> dict[str, Changes]:
    """By setting, what to write down when it changes so that the user's other choices hold."""
    found: dict[str, Changes] = {}
    if analysis["hierarchical.height"] is not None and analysis.asked_method == "hierarchical":
        # A height means nothing in another tree, but the number of clusters that it gave does.
        count: Changes = {"hierarchical.k": str(analysis.fit.clusters)}
        found = {key: count for key, cleared in CLEARS.items() if "hierarchical.height" in cleared}
        del found["data"], found["hierarchical.k"]
    if analysis.roles.text:  # a list of features would displace a text column that was only the default
        found["features"] = found.get("features", {}) | {"text": analysis.roles.text}
    return found
