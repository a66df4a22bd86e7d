"""Columns of latitude and longitude: places, with great-circle distance in km."""

import re
from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.data.reading.coordinates import named_pairs
from clusterdeck.compute.data.roles import Roles, written_codes
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features.content import AFRESH, Content, Description, Encoded, left_open
from clusterdeck.compute.features.numbers import Codes, as_matrix
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import amount, counted, listed

# What a receiver logs with each position. It is no reason to think that the table is about something else.
OF_A_FIX = re.compile(
    r"(?<![a-z])(alt(itude)?|ele(v|vation)?|depth|accuracy|[hvp]dop|speed|heading|bearing|course|time)(?![a-z])"
)
MOST_OTHERS = 2  # measurements beside the coordinates, which are then at least half of the numbers
NOWHERE = "its latitude or longitude is missing or out of range"


def _coordinates(read: Table, columns: tuple[str, ...], missing: Codes) -> np.ndarray:
    """(rows, 2) in degrees, with NaN for a row that is no place."""
    if wrong := [name for name in columns if not read.columns[name].numeric]:
        raise Problem(f"“{wrong[0]}” does not hold numbers.", "Coordinates must be decimal degrees.")
    degrees = as_matrix(read.frame, list(columns), missing).astype(float)
    degrees[~(np.abs(degrees) <= [90, 360]).all(axis=1)] = np.nan
    return degrees


def written(place: np.ndarray, digits: int) -> str:
    """As in 48.86°N 2.35°E."""
    latitude, longitude = place.tolist()
    north, east = "NS"[latitude < 0], "EW"[longitude < 0]
    return f"{abs(latitude):.{digits}f}°{north} {abs(longitude):.{digits}f}°{east}"


@dataclass(frozen=True)
class Projection:
    """To km east and north of a centre, as `geometry.sphere` has places."""

    columns: tuple[str, ...]  # latitude, longitude
    missing: Codes
    centre: np.ndarray

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [(self.columns[1], "km east"), (self.columns[0], "km north")]

    def transform(self, table: Table) -> np.ndarray:
        """NaN for a row that is no place."""
        return sphere.to_flat(_coordinates(table, self.columns, self.missing), self.centre)


@dataclass(frozen=True)
class Places(Content):
    """`columns` are the latitude and the longitude."""

    missing: Codes
    others: tuple[str, ...]  # the features that an ordinary table would have beside them

    metric = "haversine"
    alone = True

    @property
    def recognised(self) -> Note:
        text = f"{' and '.join(self.columns)} are places: distances are along the Earth's surface, in km."
        action = f"Cluster with {listed(self.others, 2)}" if self.others else "Use them as plain numbers"
        return Note(
            text, action, {"metric": "euclidean", "scale": None, "features": [*self.columns, *self.others]}
        )

    def degrees(self, rows: np.ndarray) -> np.ndarray:
        """(latitude, longitude) of these source rows."""
        return _coordinates(table(self.source), self.columns, self.missing)[rows]

    def encode(self, rows: np.ndarray) -> Encoded:
        degrees = self.degrees(rows)
        if (nowhere := np.isnan(degrees[:, 0])).all():
            what = f"No row has {self.columns[0]} from -90 to 90 and {self.columns[1]} from -180 to 360."
            raise Problem(what, "Places need decimal degrees.", "metric", {"metric": "euclidean"})
        projection = Projection(self.columns, self.missing, sphere.middle(degrees[~nowhere]))
        notes = []
        if (zeros := int((degrees == 0).all(axis=1).sum())) and 2 * zeros > (degrees == 0).sum() - 1:
            text = f"{counted(zeros, 'row is', 'rows are')} at 0°N 0°E, which often stands for “unknown”."
            codes = written_codes((*self.missing, (self.columns[0], 0.0)))
            notes.append(Note(text, "Leave out", {"missing": codes}, warning=True))
        return Encoded(projection, sphere.to_flat(degrees, projection.centre), {NOWHERE: nowhere}, notes)

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        degrees, found = self.degrees(rows), {}
        for cluster in range(labels.max() + 1):
            own = degrees[labels == cluster]
            centre = sphere.middle(own)
            away = np.linalg.norm(sphere.to_flat(own, centre), axis=1).round(6)
            half, most = (amount(float(f"{km:.3g}")) for km in (np.median(away), away.max()))
            digits = int(np.clip(3 - np.log10(away.max() or 0.01), 1, 5))
            reach = f"half within {half} km of the centre, all within {most} km"
            found[cluster] = Description(facts={"Centre": written(centre, digits), "Reach": reach})
        return found


def _pairs(read: Table, names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Those among `names` first."""
    pairs = named_pairs([column for column in read.columns.values() if column.kind == "number"])
    return sorted(pairs, key=lambda pair: not set(pair) <= set(names))


def _in_degrees(read: Table, pair: tuple[str, str]) -> bool:
    """A few wrong rows are only left out."""
    known = len(read.frame) - max(read.columns[name].gaps for name in pair)
    return bool(np.isfinite(_coordinates(read, pair, ())[:, 0]).sum() >= 0.8 * known)


def _asked_for(read: Table, roles: Roles, given: Preparing) -> tuple[str, ...]:
    """Two features with other names will do: the latitude first, unless its values or the names x, y say no."""
    pair = next((pair for pair in _pairs(read, roles.features) if set(pair) <= set(roles.features)), None)
    if not pair and len(roles.features) == 2:
        first, second = roles.features
        swapped = max(-read.columns[first].low, read.columns[first].high) > 90 or first.lower() == "x"
        return (second, first) if swapped else (first, second)
    if not pair:
        remedy = "Choose the two as the features, the latitude first."
        raise Problem("No features are named as latitude and longitude.", remedy, "metric", {"metric": None})
    if extra := [name for name in (roles.features if given.features else roles.added) if name not in pair]:
        what = f"Great-circle distance is between places alone, so {listed(extra)} cannot count."
        raise Problem(
            what, "Use Euclidean distance for them all.", "metric", {"metric": "euclidean", "scale": None}
        )
    return pair


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    """Coordinates are the content unless other features were chosen, or outnumber them."""
    read, pair = table(source), tuple[str, ...]()
    if given.metric == "haversine":
        pair = _asked_for(read, roles, given)
    elif left_open(roles, given) and (pairs := _pairs(read, roles.features)):
        others = [name for name in roles.features if name not in pairs[0]]
        measured = [name for name in others if not OF_A_FIX.search(name.lower())]
        chosen = others and (given.features or set(roles.added) & set(others))
        used = set(pairs[0]) <= set(roles.features)
        if used and not chosen and len(measured) <= MOST_OTHERS and _in_degrees(read, pairs[0]):
            pair = pairs[0]
    if not pair:
        return None
    usual = [c.name for c in read.columns.values() if c.role == "feature" and c.name not in pair]
    return Places(source, pair, tuple(code for code in roles.missing if code[0] in pair), tuple(usual))


def offers(source: Source, roles: Roles) -> list[Note]:
    """For coordinates that were not taken as the content."""
    read, notes = table(source), []
    for pair in filter(lambda pair: _in_degrees(read, pair), _pairs(read, roles.features)[:2]):
        fix: Changes = {**AFRESH, "features": list(pair), "metric": "haversine"}
        notes.append(Note(f"{' and '.join(pair)} look like places.", "Cluster by place", fix))
    return notes
