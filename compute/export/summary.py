"""What `clusterdeck run` prints."""

from typing import Any

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.export.profiles import caveats
from clusterdeck.compute.export.segments import outcomes


def summary(analysis: Analysis, sweep: bool = False) -> dict[str, Any]:
    # The sweep goes first: it may score the chosen cell on the way.
    cells = analysis.clustering.grid.table() if sweep else None
    fit, roles = analysis.clustering.fit, analysis.data.roles
    result: dict[str, Any] = {
        "rows": len(analysis.data.table.frame),
        "used": len(fit.labels),
        "features": list(roles.clustered),
        "settings": links.resolved(analysis),
        "clusters": fit.clusters,
        "noise": fit.noise,
        "sizes": fit.sizes.tolist(),
        "scores": analysis.clustering.scores,
        "notes": [*(note.text for note in analysis.notes), *caveats(analysis)],
    }
    if (recall := analysis.clustering.recall) is not None:
        result["recall"] = recall
    if roles.outcomes:
        result["outcomes"] = outcomes(Segments(analysis))
    if analysis.clustering.suggested:
        result["levels"] = [
            {
                "level": level,
                "clusters": one.clusters,
                "settings": links.resolved(analysis.changed(one.changes)),
            }
            for level, one in analysis.clustering.levels.items()
        ]
    if analysis.settings.evidence == "1":
        verdict, stability = analysis.clustering.verdict, analysis.clustering.stability
        said = analysis.clustering.evidence.conclusion.text
        result["evidence"] = {
            "summary": said,
            "verdict": verdict.answer,
            "stability": stability and stability.clusters.tolist(),
        }
        result["notes"] += [said, *(note.text for note in verdict.notes)]
    return result | ({"sweep": cells} if sweep else {})
