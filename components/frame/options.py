"""What a setting comes to for one analysis, and what else it could be set to."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from clusterdeck.components import web
from clusterdeck.components.charts import colouring
from clusterdeck.components.page import if_ready
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.engine import config
from clusterdeck.compute.features import images, sentences
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.declarations import Setting

MOST_OPTIONS = 3000

# What `auto` came to, for settings that are not a method's own.
_RESOLVED: dict[str, Callable[[Analysis], Any]] = {
    "method": lambda a: a.settings.method,
    "features": lambda a: list(a.data.roles.features),
    "log": lambda a: list(a.data.roles.log),
    "truth": lambda a: a.data.roles.truth,
    "outcomes": lambda a: list(a.data.roles.outcomes),
    "segments.columns": lambda a: [tally.column.name for tally in Segments(a).columns],
    "segments.totals": lambda a: [tally.column.name for tally in Segments(a).totals],
    "rowname": lambda a: a.data.roles.name,
    "text": lambda a: a.data.roles.text,
    "vectors": lambda a: a.data.roles.vectors,
    "encoder": lambda a: a.data.content and a.data.content.settings.get("encoder"),
    "per": lambda a: a.settings.per or "",
    "scale": lambda a: a.data.asked_scale,
    "counts": lambda a: a.data.content.settings.get("counts", "no") if a.data.content else "no",
    "metric": lambda a: a.data.metric,
    "space": lambda a: a.spaces.kind,
    "pca.components": lambda a: a.spaces.components if a.spaces.kind == "pca" else None,
    "neighbours": lambda a: a.spaces.neighbours,
    "map": lambda a: a.spaces.map_kind,
    "map.x": lambda a: a.settings.map_x or "",
    "map.y": lambda a: a.settings.map_y or "",
    "map.dims": lambda a: str(a.spaces.map_dims),
    "read.header": lambda a: {True: "yes", False: "no", None: None}[a.data.table.how.header],
}


def _data_sets(analysis: Analysis) -> dict[str, str]:
    own = web.own_uploads()
    options = {upload.id: upload.filename for upload in own} | {name: b.title for name, b in BUILTINS.items()}
    with suppress(Problem):
        return (
            {analysis.settings.data: analysis.data.source.title} | options
            if analysis.settings.data not in options
            else options
        )
    return options


def _columns(analysis: Analysis) -> dict[str, str]:
    return {name: name for name in list(analysis.data.table.columns)[:MOST_OPTIONS]}


def _label_columns(analysis: Analysis) -> dict[str, str]:
    """The likely ones first."""
    columns = [
        column for column in analysis.data.table.columns.values() if column.discrete and column.distinct > 1
    ]
    return {column.name: column.name for column in sorted(columns, key=lambda c: not c.hint)[:MOST_OPTIONS]}


def _number_columns(analysis: Analysis) -> dict[str, str]:
    columns = [column for column in analysis.data.table.columns.values() if column.kind == "number"]
    likely = sorted(columns, key=lambda column: column.hint != "map")[:MOST_OPTIONS]
    return {"": "Auto"} | {column.name: column.name for column in likely}


def _encoders(analysis: Analysis) -> dict[str, str]:
    own = {sentences.MODEL: "Meaning (MiniLM)", sentences.WORDS: "Shared words"}
    if analysis.data.table.pictures:
        own = {images.MODEL: "What they show (DINOv2)", images.PIXELS: "Pixels"}
    return own | {name: name for name in config.current().models if name not in own}


def _colours(analysis: Analysis) -> dict[str, str]:
    own = colouring.choices(analysis)
    return own | {name: name for name in _columns(analysis) if name not in own} | colouring.genes(analysis)


_OPTIONS: dict[str, Callable[[Analysis], dict[str, str]]] = {
    "data": _data_sets,
    "color": _colours,
    **dict.fromkeys(("features", "outcomes", "segments.columns"), _columns),
    "segments.totals": lambda a: {name: name for name in _number_columns(a) if name},
    "vectors": lambda a: {name: name for name in a.data.table.matrices},
    "encoder": _encoders,
    "map.x": _number_columns,
    "map.y": _number_columns,
    "log": lambda a: {name: name for name in a.data.roles.features[:MOST_OPTIONS]},
    "per": lambda a: {"": "Row of the file"} | {name: name for name in rollup.choices(a.data.table)},
    "read.sheet": lambda a: sources.menus(a.data.source)["read.sheet"],
    "read.encoding": lambda a: sources.menus(a.data.source)["read.encoding"],
    **dict.fromkeys(("truth", "rowname", "text"), lambda a: {"": "None"} | _columns(a)),
}


def _of_the_method(analysis: Analysis, setting: Setting) -> Any:
    """What one of the method's own settings came to."""
    clustering = analysis.clustering
    if setting not in clustering.method.settings:
        return None
    if (value := clustering.resolved.get(setting.short)) is not None:
        return value
    shown = clustering.method.shown.get(setting.short)
    replaced = setting.replaces and analysis.settings[setting.replaces] is not None
    unset = analysis.settings[setting.key] is None or replaced
    return shown(clustering.space, clustering.values) if shown and unset else None


def slider_stops(analysis: Analysis, setting: Setting) -> Sequence[float]:
    """Where its slider stops, if it has one. Any other value can be typed."""
    method = METHODS.get(setting.key.partition(".")[0])
    if not (method and (stops := method.stops.get(setting.short))):
        return setting.stops
    return stops(analysis.clustering.space, {s.short: analysis.settings[s.key] for s in method.settings})


def shown_value(analysis: Analysis, key: str) -> Any:
    """The value for its control: as it was given, or what `auto` came to. None if that is not known yet."""
    family, _, short = key.rpartition(".")
    if (own := if_ready(lambda: _of_the_method(analysis, SETTINGS[key]))) is not None:
        return own
    if key in _RESOLVED and (
        analysis.settings[key] is None or key == "method" or SETTINGS[key].kind in ("list", "text")
    ):
        return if_ready(lambda: _RESOLVED[key](analysis))
    if analysis.settings[key] is not None:
        return analysis.settings[key]
    return if_ready(lambda: getattr(analysis.data.table.how, short)) if family == "read" else None


def choices(analysis: Analysis, setting: Setting) -> Mapping[str, str] | None:
    """The labels of its values, as far as they are known yet. None for a setting that is typed."""
    if setting.kind != "choice" and setting.key not in _OPTIONS and setting.refers_to != "column":
        return None
    return setting.choices or if_ready(lambda: _OPTIONS.get(setting.key, _label_columns)(analysis)) or {}
