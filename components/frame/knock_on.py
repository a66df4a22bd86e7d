"""What else a change of one setting changes. The browser applies it (assets/address.js)."""

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import OF_THE_FIT, SETTINGS
from clusterdeck.compute.data.table import CONTENT_ROLES
from clusterdeck.compute.features.content import AFRESH
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.settings.common import PREPARING, READING
from clusterdeck.compute.settings.declarations import Setting


def _referring_to(*referents: str) -> tuple[str, ...]:
    return tuple(key for key, setting in SETTINGS.items() if setting.refers_to in referents)


# The settings that move the points.
_SHAPING = [s.key for s in PREPARING if s.key not in ("truth", "rowname", "outcomes")]
# Those of another reading depend on the file: see Rereading.
_BEYOND_THEIR_OWN = {
    **dict.fromkeys(_SHAPING, _referring_to("distance", "branch")),
    **dict.fromkeys(("seed", "method"), _referring_to("branch")),
    "data": tuple(key for key in SETTINGS if key not in ("method", "present", "data")),
    "per": ("per.dates", "find", "only", "page", "profiles", *AFRESH),
    "per.dates": _referring_to("distance", "branch"),
    "read.sheet": tuple(setting.key for setting in READING),
}
_FRAMING = {
    "zoom": (*(s.key for s in READING), *_SHAPING, *(key for key in maps.SETTINGS if key != "color")),
    "isolate": (*OF_THE_FIT, "edits", "name", "color"),
}


def _cleared_by(setting: Setting) -> tuple[str, ...]:
    framing = (key for key, causes in _FRAMING.items() if setting.key in causes)
    return (
        *setting.clears,
        *filter(None, [setting.replaces]),
        *_BEYOND_THEIR_OWN.get(setting.key, ()),
        *framing,
    )


# The settings whose values a change makes meaningless.
CLEARS = {key: cleared for key, setting in SETTINGS.items() if (cleared := _cleared_by(setting))}


def kept(analysis: Analysis) -> dict[str, Changes]:
    """By setting, what to write down when it changes so that the user's other choices hold."""
    clustering, found = analysis.clustering, dict[str, Changes]()
    method = clustering.method
    distances = {
        s.key for s in method.settings if s.refers_to == "distance" and s.key in analysis.settings.given
    }
    if distances and (portable := method.portable(clustering.values, clustering.own)):
        instead: Changes = {f"{method.name}.{key}": str(value) for key, value in portable.items()}
        clearing = (key for key, cleared in CLEARS.items() if distances & set(cleared))
        found = {key: instead for key in clearing if key != "data" and key not in instead}
    # Values that `auto` chose together stay as they are when one of them is tuned.
    chosen: Changes = {f"{method.name}.{key}": str(value) for key, value in clustering.defaults.items()}
    for key in chosen:
        if others := {other: value for other, value in chosen.items() if other != key}:
            found[key] = others
    for role in CONTENT_ROLES:  # a list of features would displace a content that was only the default
        if column := getattr(analysis.data.roles, role):
            found["features"] = found.get("features", {}) | {role: column}
    return found
