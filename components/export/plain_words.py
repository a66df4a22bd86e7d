"""What the report says to a reader who knows no statistics."""

from dataclasses import replace

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate.evidence.conclusion import Conclusion
from clusterdeck.compute.evaluate.profiles import Profile
from clusterdeck.compute.wording import counted, listed, percent

_NOT_CHECKED = (
    "Not checked.",
    "Any method draws clusters, even where there are none, and the checks are slow for this much data. "
    "To have them here, press “Are they real?” before exporting, or add --evidence to the command.",
)
_BY_KIND = {
    "separate": (
        "Yes, these are distinct groups.",
        "Few rows lie between them, so the lines follow real divisions in the data.",
    ),
    "repeatable": (
        "Yes as working segments, but not as distinct kinds.",
        "Much the same clusters come back when part of the data is left out. Yet some shade into each other, "
        "so a row near a border could as well be on the other side.",
    ),
    "arbitrary": (
        "Treat them with caution.",
        "Some or all of the clusters change when part of the data is left out, so another sample could give "
        "other ones. The figures describe these rows correctly, but the lines between the clusters are a convenience.",
    ),
}
_BY_LABEL = {
    "Repeatable": (
        "They are repeatable.",
        "Much the same clusters come back when part of the data is left out. Whether they are distinct or shade "
        "into each other cannot be measured on a table of distances.",
    ),
    "Too few rows to tell": ("There are too few rows to tell.", "So few can fall into groups by chance."),
    "No split to judge": (
        "There is no split to judge.",
        "Nearly all the rows are in one cluster, or in none.",
    ),
    "Partly separate": (
        "In part.",
        "Some of the clusters stand clearly apart, and others shade into each other.",
    ),
    "Not separate groups": (
        "They are not distinct groups.",
        "They shade into each other, so a row near a border could as well be on the other side.",
    ),
    "Apart, but not repeatable": (
        "The checks disagree.",
        "Few rows lie between the clusters, but they change when part of the data is left out.",
    ),
    "Partly repeatable": (
        "In part.",
        "Only some of the clusters come back when part of the data is left out.",
    ),
}
_UNDECIDED = ("The checks cannot tell.", "The reason is under “Method”, at the end.")


def verdict(analysis: Analysis, found: Conclusion | None) -> tuple[str, str]:
    """A short answer to whether the clusters can be believed, and its reason."""
    if not found:
        return _NOT_CHECKED
    answer, reason = _BY_LABEL.get(found.label) or _BY_KIND.get(found.kind, _UNDECIDED)
    if not analysis.clustering.refittable:
        reason += (
            " Since people had a hand in these clusters, whether they would be found again was not tested."
        )
    return answer, reason


def opening(analysis: Analysis) -> str:
    """What was sorted into what, and by which columns."""
    data, fit, roles = analysis.data, analysis.clustering.fit, analysis.data.roles
    used, rows = len(fit.labels), len(data.table.frame)
    each = f", one for each {analysis.settings.per}," if analysis.settings.per else ""
    said = f"{counted(used, 'row')}{each} were sorted into {counted(fit.clusters, 'cluster')}"
    if analysis.clustering.method.fitted:
        said += f": groups that are alike in {listed(filter(None, [roles.content, *roles.features]), 4)}."
    else:
        said += f" by the column {listed(roles.reserved)}."
    said += f" {fit.noise:,} of them fit no cluster, and are shown as “Noise”." * bool(fit.noise)
    said += f" Another {rows - used:,} were left out, for reasons given at the end." * (rows > used)
    if roles.outcomes:
        said += f" {listed(roles.outcomes)} played no part in forming the clusters."
    return said


def with_plain_rule(profile: Profile) -> Profile:
    if not (rule := profile.rule):
        return profile
    said = (
        f"{rule}. This finds {percent(rule.recall)} of the cluster, "
        f"and {percent(rule.precision)} of the rows that meet it belong here."
    )
    return replace(profile, rule=None, facts=profile.facts | {"Rule of thumb": said})
