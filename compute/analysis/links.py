"""Between analyses and links: what a link means, and the settings that lead from one view to another."""

from typing import Any
from urllib.parse import urlsplit

from clusterdeck.compute.analysis.analysis import OF_THE_TABLE, Analysis
from clusterdeck.compute.analysis.edits import Edits, with_edits
from clusterdeck.compute.analysis.settings import OF_METHODS, OF_THE_FIT
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.data.table import CONTENT_ROLES
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.settings.common import LOOKING, READING
from clusterdeck.compute.settings.query import Query

OUTERMOST = (*OF_THE_TABLE, "pin", "present")  # never inside another link
# These mean nothing inside one of the clusters.
OF_THESE_CLUSTERS = (
    "name",
    "edits",
    "level",
    "groups",
    "versus.a",
    "versus.b",
    "row",
    "branch",
    "select",
    "page",
    "only",
    "find",
)
LONGEST_LIST = 1000  # characters of features that are worth writing out


def on_page(query: Query, path: str) -> Query:
    """A method's own page shows that method, whatever the query says."""
    name = next((m.name for m in METHODS.values() if m.page and path.rstrip("/").endswith(m.page)), None)
    return query.changed({"method": name}) if name and query.texts().get("method") != [name] else query


def query_of(link: str) -> Query:
    """The settings that a whole link shows."""
    return on_page(Query.of_link(link), urlsplit(link).path)


def resolved(analysis: Analysis) -> dict[str, Any]:
    """Every setting that affected the clustering, with `auto` written out."""
    given, data, spaces, clustering = analysis.settings, analysis.data, analysis.spaces, analysis.clustering
    found: dict[str, Any] = {"data": None if given.file else given.data}
    found |= {setting.key: given.given.get(setting.key) for setting in READING}
    found["features"] = list(data.roles.features)
    found |= {role: getattr(data.roles, role) or None for role in CONTENT_ROLES}
    found |= {
        **(data.content.settings if data.content else {}),
        "truth": data.roles.truth or None,
        "outcomes": list(data.roles.outcomes) or None,
        **data.treatment,
        "ratings": ("ordered" if data.ordered else "categories") if data.ratings else None,
        "within": analysis.parent and nested(analysis.parent),
        "part": given.part,
        "sample": data.preparation.sample,
        "metric": data.metric,
        "space": spaces.kind,
        "neighbours": spaces.neighbours,
    }
    if spaces.kind == "pca":
        found["pca.components"] = spaces.components
    if spaces.kind == "umap":
        found |= {"map.dims": spaces.map_dims, **_of_umap(analysis)}
    found |= {"seed": given.seed, "method": clustering.method.name}
    found |= {f"{clustering.method.name}.{key}": value for key, value in clustering.resolved.items()}
    found["edits"] = clustering.edits and clustering.edits.id
    return {key: value for key, value in found.items() if value is not None}


def _of_umap(analysis: Analysis) -> dict[str, Any]:
    return {key: analysis.settings[key] for key in ("umap.n_neighbors", "umap.min_dist")}


def pinned(analysis: Analysis) -> Query:
    """A query that keeps its meaning when a default changes."""
    spaces, clustering, features = analysis.spaces, analysis.clustering, analysis.data.roles.features
    settings = resolved(analysis) | {"map": spaces.map_kind, "map.dims": spaces.map_dims}
    if spaces.map_kind == "umap":
        settings |= _of_umap(analysis)
    settings.pop("edits", None)  # they stay as they were given, which may be in full
    if len(",".join(features)) > LONGEST_LIST:  # they stay as they were given
        del settings["features"]
    elif not any("," in name or name != name.strip() for name in features):
        settings["features"] = ",".join(features)
    unused = dict.fromkeys(setting.key for setting in clustering.method.settings if clustering.suggested)
    return analysis.settings.query.changed({"level": None, "groups": None} | unused | settings)


def of_the_fit(analysis: Analysis) -> Query:
    """The pinned settings that decide which rows the method puts together."""
    return pinned(analysis).only(OF_THE_FIT)


def as_edits(analysis: Analysis) -> Edits:
    """A list that holds the labels as they are: the clustering's own, or else a new one with no edit in it."""
    data, clustering = analysis.data, analysis.clustering
    return clustering.edits or Edits.begun(
        data.source, of_the_fit(analysis), data.prepared.rows, clustering.plain.labels
    )


def portable(query: Query, source: Source) -> Query:
    """A query with its edits in full, for a process or a machine that does not have them."""
    return with_edits(query, lambda value: Edits.named(source, value).portable)


def _nestable(query: Query) -> str:
    return str(query.changed(dict.fromkeys((*OUTERMOST, *LOOKING))))


def nested(analysis: Analysis) -> str:
    """A result's settings, to travel inside another link."""
    return _nestable(pinned(analysis))


def inside(analysis: Analysis, part: str) -> Changes:
    """The settings that explore one cluster or a packed selection, with the method's own back at `auto`."""
    given = analysis.settings
    fresh = [s.key for s in OF_METHODS if s.key in given.given and s.refers_to != "column"]
    # As given, so that going back finds `auto` as it was; but a first candidate will not be suggested again.
    within = nested(analysis) if analysis.clustering.provisional else _nestable(given.query)
    changes: Changes = dict.fromkeys([*fresh, *OF_THESE_CLUSTERS])
    if given.method != "auto" and not METHODS[given.method].fitted:
        changes["method"] = "auto"  # given labels are all the same inside one of their clusters
    return changes | {"within": within, "part": part}


def back_to(analysis: Analysis, view: Analysis) -> Changes:
    """The settings that leave a part for a view that it lies in. The pin and the projector stay."""
    gone = (key for key, _ in analysis.settings.query.pairs if key not in OUTERMOST)
    return dict.fromkeys(gone) | view.settings.query.as_changes()


def whole(analysis: Analysis) -> Analysis:
    """The view of all rows that the explored parts started from."""
    return whole(analysis.parent) if analysis.parent else analysis
