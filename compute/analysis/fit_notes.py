"""All that is said about a clustering: its edits, its method's advice, and what about it is approximate."""

from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.analysis.edited import same_settings
from clusterdeck.compute.analysis.settings import OF_THE_FIT
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import counted

UMAP_WARNING = (
    "Clustered on the UMAP embedding. UMAP tears continuous data and packs neighbours tightly, "
    "so it can invent groups, and scores measured there flatter them."
)


def every(clustering: Clustering) -> list[Note]:
    method, given = clustering.method, clustering.settings
    notes = _on_edits(clustering) + clustering.fit.notes + method.advice(clustering.space, clustering.values)
    if clustering.suggested:
        notes.append(Note(f"{method.title} was suggested. {clustering.suggested.reason}"))
    elif given.level or given.groups:
        text = (
            f"The setting “{'groups' if given.groups else 'level'}” is not used, since a method was chosen."
        )
        notes.append(Note(text, "Suggest one", {"method": "auto"}))
    if clustering.spaces.kind == "umap":
        notes.append(Note(UMAP_WARNING, "Cluster on the data", {"space": None}, warning=True))
    notes += _on_neighbours(clustering)
    if len(clustering.space) > scores.EXACT_ROWS:
        notes.append(Note(f"The silhouette is the mean over a seeded sample of {scores.SCORED_ROWS:,} rows."))
    return notes


def how_edited(clustering: Clustering) -> str:
    """For the reader of a report or a workbook. Empty if it was not."""
    done = clustering.edits.done if clustering.edits else []
    return f"The clusters were edited by hand after the method found them: {'; '.join(done)}." if done else ""


def _on_edits(clustering: Clustering) -> list[Note]:
    if not (named := clustering.named_edits):
        return []
    notes, count = [], counted(len(named.done), "edit")
    if clustering.edits and named.done:
        notes.append(Note(f"The result was edited by hand: {'; '.join(named.done)}."))
    if clustering.edits and not clustering.as_edited:
        text = "These are the clusters as they were saved. A new fit with the same settings gives others."
        notes.append(Note(text, "Fit again", {"edits": None}, warning=True))
    if named.done and not (clustering.as_edited or same_settings(clustering.settings, named)):
        back = dict.fromkeys(OF_THE_FIT) | named.settings.as_changes()
        text = f"The {count} made to another clustering {'is' if len(named.done) == 1 else 'are'} set aside."
        notes.append(Note(text, "Go back to it", back, warning=True))
    return notes


def _on_neighbours(clustering: Clustering) -> list[Note]:
    if (recall := clustering.recall) is not None:
        text = (
            f"Neighbours are approximate. In a seeded sample of rows, {recall:.1%} of those that the exact "
            "search gives were found (the recall)."
        )
        return [Note(text, "Use exact neighbours", {"neighbours": "exact"})]
    if clustering.settings.neighbours == "approximate" and clustering.spaces.neighbours == "exact":
        return [Note("Neighbours are exact, since approximate ones would be no quicker on this data.")]
    return []
