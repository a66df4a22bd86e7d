"""Settings from before a choice existed keep the meaning that they had.

Links have no version. But Share writes out every setting that affects the clusters, so settings that are spelt out as
Share's are, and yet lack one, are older than it.
"""

from contextlib import suppress

from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.problem import Problem

ALWAYS_SHARED = {"metric", "space", "seed"}


def before_ordered_ratings(settings: Settings) -> bool:
    """Whether they date from when ratings in words were categories. Share leaves out a long list of features."""
    keys = settings.given.keys()
    return (
        "ratings" not in keys
        and keys >= {*ALWAYS_SHARED, "scale"}
        and not keys.isdisjoint({"features", "method"})
    )


def before_approximate_neighbours(settings: Settings, source: Source) -> bool:
    """Whether they, or the edits that they name, date from when all neighbours were exact."""
    if "neighbours" in (keys := settings.query.texts().keys()):
        return False
    if settings.edits:
        with suppress(Problem):  # the clustering tells it
            keys = Edits.named(source, settings.edits).settings.texts().keys()
    return "neighbours" not in keys and keys >= {*ALWAYS_SHARED, "method"}
