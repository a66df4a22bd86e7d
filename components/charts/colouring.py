"""How the points of a map are grouped and coloured. One flat colour a trace repaints ten times faster."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.components.charts.figures import NOISE, PALETTE, SYMBOLS, colour, colour_bar, plain, symbol
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate.markers import gene_values
from clusterdeck.compute.features.expression import Expression
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Measure
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import readable

STYLES = len(PALETTE) * len(SYMBOLS)
IN_LEGEND = 20
SMALLER = "Smaller ones"
SHADES = [f"var(--shade{i})" for i in range(12)]  # from the faintest against the background to the strongest


@dataclass(frozen=True)
class Group:
    positions: np.ndarray  # among the clustered rows
    marker: dict[str, Any]
    name: str = ""  # groups of one name share a legend entry; no name, no entry
    grow: float = 1
    rank: int = 0  # its place in the legend


@dataclass(frozen=True)
class Colouring:
    groups: list[Group]
    scale: dict[str, Any] = field(default_factory=dict)  # a colour bar's marker


def _noise(positions: np.ndarray, name: str) -> list[Group]:
    marker = {"color": NOISE, "symbol": "x", "opacity": 0.6}
    return [Group(positions, marker, name, 0.75)] if positions.size else []


def _split(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The positions of each code that occurs, from -1 to 126, in one pass."""
    small = (codes + 1).astype(np.uint8)
    parts = np.split(np.argsort(small, kind="stable"), np.bincount(small).cumsum()[:-1])
    return {code: part for code, part in enumerate(parts, -1) if part.size}


def categories(codes: np.ndarray, names: list[str], nothing: str) -> Colouring:
    """Codes from 0, with small groups drawn over large; -1 lies lowest, as grey crosses. Names must be `plain`."""
    if codes.max(initial=0) >= IN_LEGEND + STYLES:
        codes = np.where(codes < IN_LEGEND, codes, IN_LEGEND + (codes - IN_LEGEND) % STYLES)
    found = _split(codes)
    groups = _noise(found.pop(-1, codes[:0]), nothing)
    for code in sorted(found, key=lambda code: (code >= IN_LEGEND, -len(found[code]))):
        name = names[code] if code < IN_LEGEND else SMALLER
        groups.append(
            Group(found[code], {"color": colour(code), "symbol": symbol(code)}, name, rank=code + 1)
        )
    return Colouring(groups)


def entry(analysis: Analysis, cluster: int) -> str:
    """What the legend lists a cluster under."""
    return plain(f"{cluster} {analysis.names.given.get(cluster, '')}", 24) if cluster < IN_LEGEND else SMALLER


def clusters(analysis: Analysis) -> Colouring:
    shown = range(min(analysis.clustering.fit.clusters, IN_LEGEND))
    return categories(
        analysis.clustering.fit.labels, [entry(analysis, cluster) for cluster in shown], "Noise"
    )


def restyled(
    colouring: Colouring, kinds: np.ndarray, styles: list[tuple[float, dict[str, Any]]]
) -> Colouring:
    """Split each cluster's group by kind, giving each kind a (growth, marker) of its own. Noise stays."""
    groups = []
    for group in colouring.groups:
        own_kinds = kinds[group.positions]
        for kind, (grow, marker) in enumerate(styles if group.marker["color"] != NOISE else []):
            if (positions := group.positions[own_kinds == kind]).size:
                own = group.marker | marker
                own["symbol"] = marker.get("symbol", "{}").format(group.marker["symbol"])
                groups.append(replace(group, positions=positions, marker=own, grow=grow))
        if group.marker["color"] == NOISE:
            groups.append(group)
    return Colouring(groups)


def measure(
    values: np.ndarray, title: str, span: tuple[float, float] | None = None, worst: str = ""
) -> Colouring:
    """The `worst` end, "low" or "high", gets the strongest shade and is drawn last.

    With neither, both ends lie over the middle, so that neither hides the other.
    """
    known = np.isfinite(values)
    groups = _noise(np.flatnonzero(~known), "No value")
    if not known.any():
        return Colouring(groups)
    low, high = span or (float(values[known].min()), float(values[known].max()))
    shades = SHADES[::-1] if worst == "low" else SHADES
    bins = np.round((values - low) / (high - low or 1) * (len(shades) - 1))
    bins = np.where(known, bins.clip(0, len(shades) - 1), -1).astype(np.int8)
    first = {"low": len(shades), "high": 0}[worst] if worst else float(np.median(bins[known]))
    found = _split(bins)
    for level in sorted(sorted(found.keys() - {-1}), key=lambda level: abs(level - first)):
        groups.append(Group(found[level], {"color": shades[level]}))
    scale = [[i / (len(shades) - 1), shade] for i, shade in enumerate(shades)]
    bar = colour_bar(plain(title)) | {"len": 0.6}
    return Colouring(
        groups, {"color": [low], "cmin": low, "cmax": high, "colorscale": scale, "colorbar": bar}
    )


def choices(analysis: Analysis) -> dict[str, str]:
    """What the map can be coloured by, apart from the table's own columns."""
    fit = analysis.clustering.fit
    names = [
        "cluster",
        *(["confidence"] if fit.confidence is not None else []),
        "silhouette",
        *(["stability"] if analysis.clustering.refittable else []),
        *fit.columns,
    ]
    own = {name: name.replace("_", " ").capitalize() for name in names}
    own["neighbours"] = "True neighbours kept"
    return own | {
        f"column:{name}": f"{name} (in the file)" for name in own if name in analysis.data.table.columns
    }


def genes(analysis: Analysis) -> dict[str, str]:
    """Every gene, by its value of `color`: its name, unless a measure or another column has that."""
    if not (expression := analysis.data.expression):
        return {}
    taken = {*choices(analysis), *analysis.data.table.columns.keys() - expression.columns}
    return {f"gene:{gene}" if gene in taken else gene: gene for gene in expression.genes}


def _of_gene(analysis: Analysis, expression: Expression, gene: str) -> Colouring:
    values = gene_values(expression, gene)[analysis.data.prepared.rows]
    return measure(values, gene + " (normalised, log)" * expression.normalise, worst="high")


def chosen(analysis: Analysis, shown: maps.Map) -> Colouring:
    name, fit = analysis.settings.color, analysis.clustering.fit
    measures = {"confidence": fit.confidence} | fit.columns
    if name == "neighbours":
        quality = maps.quality(analysis, shown.kind)
        return measure(
            quality.kept.astype(float), f"Of {quality.k} true neighbours, kept", (0, quality.k), "low"
        )
    if name == "stability" and (stability := analysis.clustering.stability):
        return measure(stability.rows, "Stability", (0, 1), "low")
    if name == "silhouette":
        return measure(analysis.clustering.silhouettes, "Silhouette", worst="low")
    if (values := measures.get(name)) is not None:
        title = choices(analysis)[name]
        if isinstance(values, np.ndarray):
            look = {"confidence": Measure(worst="low"), **analysis.clustering.method.measures}.get(
                name, Measure()
            )
            return measure(values, title, look.span, look.worst)
        return _of_column(pd.Series(values), title)
    if name != "cluster" and (expression := analysis.data.expression) and (gene := genes(analysis).get(name)):
        return _of_gene(analysis, expression, gene)
    column = name if name in analysis.data.table.columns else name.removeprefix("column:")
    if name == "cluster" or column not in analysis.data.table.columns:
        return clusters(analysis)
    return _of_column(analysis.data.column(column), column, _holds_labels(analysis, column))


def _holds_labels(analysis: Analysis, name: str) -> bool:
    """A few whole numbers are labels, unless they are clustered on as amounts."""
    column, roles = analysis.data.table.columns[name], analysis.data.roles
    named = name in (roles.truth, *roles.reserved) or column.hint in ("labels", "clusters")
    return named or (column.discrete and column.distinct <= IN_LEGEND and name not in roles.features)


def of_another_fit(analysis: Analysis) -> bool:
    """Whether `color` is a measure that some fits have and this one lacks, as after a change of method."""
    measures = {"confidence", "stability", *(name for method in METHODS.values() for name in method.measures)}
    return re.sub(r"_\d+$", "", analysis.settings.color) in measures and bool(unusable(analysis))


def unusable(analysis: Analysis) -> Problem | None:
    name = analysis.settings.color
    if name in choices(analysis) or name.removeprefix("column:") in analysis.data.table.columns:
        return None
    if name in genes(analysis):
        return None
    return Problem(f"There is no “{name[:40]}” to colour by here.", "Showing clusters.", "color")


def _of_column(values: pd.Series, title: str, discrete: bool = False) -> Colouring:
    if pd.api.types.is_float_dtype(values) and not discrete:
        return measure(values.to_numpy(), title)
    codes, found = pd.factorize(values)
    counts = values.value_counts()
    levels = counts.index.sort_values() if len(counts) <= IN_LEGEND else counts.index
    names = [plain(readable(level), 24) for level in levels[:IN_LEGEND]]
    return categories(np.append(levels.get_indexer(found), -1)[codes], names, "No value")
