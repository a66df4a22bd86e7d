"""A search that compares a row only with the points in the k-means cells around it: an inverted file.

A cell is visited if its centre is no further from the row than the nearest centre is, plus `effort` times the distance
to the row's k-th neighbour so far. So rows on a border or in a thin region look further, and by the triangle
inequality an effort of 2 misses nothing. No row's answer depends on the other rows asked about, or on the threads.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.sampling import shuffled_rows
from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.boxes import leading_first
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.scan import STRIDE, middle_of, stride
from clusterdeck.compute.geometry.simd import WIDTH, blank, first_lane, least, load, root, same, save

FULL_EFFORT = 2.001
CELLS = 1.5  # times the square root of the points
TRAINING_ROWS, TRAINING_ROUNDS = 40, 5  # of k-means; the rows are for each cell
BLOCK = 1024  # rows that visit the cells together
FAR = 1e3  # times the points' extent. From further away, float32 could not tell them apart.
UNFOUND = np.float32(1e37)


class _Panels(NamedTuple):
    """Points in lanes, cell by cell. Each cell is filled up to a whole panel with points at infinity."""

    points: np.ndarray  # (panels, columns, WIDTH)
    rows: np.ndarray  # (panels, WIDTH)
    spread: np.ndarray  # (panels, WIDTH)
    first: np.ndarray  # each cell's first panel, and then their count


def _in_lanes(points: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` is (panels, WIDTH), with -1 for an empty lane."""
    panels = blank(len(rows) * points.shape[1]).reshape(len(rows), -1, WIDTH)
    for part in blocks(len(rows)):
        panels[part] = np.where(rows[part, :, None] < 0, np.inf, points[rows[part]]).transpose(0, 2, 1)
    return panels


class Cells:
    """Over the `members` of a point set, or all of it. `spread` is as in `search.nearest`."""

    def __init__(
        self, point_set: PointSet, members: np.ndarray | None = None, spread: np.ndarray | None = None
    ):
        x = self.x = point_set.x
        self.manhattan = point_set.manhattan
        self.spread = np.full(len(x), 0.5) if spread is None else spread
        self._turn, self._middle = leading_first(x, self.manhattan), middle_of(x)
        members = np.arange(len(x)) if members is None else members
        points = self._rough(x)
        self._train(points, members)
        self.homes = self._homes(points)

        members = members[np.argsort(self.homes[members], kind="stable")]
        sizes = np.bincount(self.homes[members], minlength=len(self.centres) * WIDTH)
        first = np.append(0, np.cumsum(-(-sizes // WIDTH)))
        rows = np.full((first[-1], WIDTH), -1, np.int32)
        rows.flat[
            np.arange(len(members)) + np.repeat(first[:-1] * WIDTH - np.cumsum(sizes) + sizes, sizes)
        ] = members
        self.panels = _Panels(_in_lanes(points, rows), rows, self.spread[rows].astype(np.float32), first)

    def _rough(self, x: np.ndarray) -> np.ndarray:
        points = np.empty((len(x), self._turn(x[:1]).shape[1]), np.float32)
        in_parallel(lambda part: np.copyto(points[part], self._turned(x[part])), blocks(len(x), BLOCK), False)
        return points

    def _turned(self, x: np.ndarray) -> np.ndarray:
        x = x - self._middle
        if max(x.max(), -x.min()) > FAR:
            x /= np.maximum(np.abs(x).max(axis=1, keepdims=True) / FAR, 1)
        return self._turn(x)

    def _train(self, points: np.ndarray, members: np.ndarray) -> None:
        """A few rounds of k-means on a sample. Centres that draw next to no rows are dropped."""
        from scipy import sparse

        count = max(1, int(min(CELLS * len(members) ** 0.5, len(members) / (2 * WIDTH))))
        some = points[members[shuffled_rows(len(members), TRAINING_ROWS * count)]]
        self._place(some[:count])
        for _ in range(TRAINING_ROUNDS):
            homes = self._homes(some)
            sizes = np.bincount(homes)
            sums = sparse.coo_array((np.ones(len(some)), (homes, np.arange(len(some))))).tocsr() @ some
            kept = sizes >= min(TRAINING_ROWS / 10, sizes.max())
            self._place(sums[kept] / sizes[kept, None])

    def _place(self, centres: np.ndarray) -> None:
        rows = np.append(np.arange(len(centres)), np.full(-len(centres) % WIDTH, -1))
        self.centres = _in_lanes(centres, rows.reshape(-1, WIDTH))

    def _homes(self, points: np.ndarray) -> np.ndarray:
        parts = in_parallel(
            lambda part: _to_centres(_padded(points[part]), self.centres, self.manhattan)[1],
            blocks(len(points)),
            report=False,
        )
        return np.concatenate(parts)

    def nearest(
        self, rows: np.ndarray, k: int, effort: float, report: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Like `search.nearest`: (points, costs) with each row itself first. There must be k other members."""
        found, costs = np.empty((len(rows), k + 1), np.int32), np.zeros((len(rows), k + 1))
        found[:, 0], turns = rows, np.argsort(self.homes[rows], kind="stable")

        def search(part: slice) -> None:
            turn = turns[part]
            own = rows[turn]
            found[turn, 1:], costs[turn, 1:] = self._search(self.x[own], own, self.spread[own], k, effort)

        in_parallel(search, blocks(len(rows), min(BLOCK, len(rows) // 4 + 1)), report)
        return found, costs

    def nearest_to(self, x: np.ndarray, k: int, effort: float) -> tuple[np.ndarray, np.ndarray]:
        """(points, reduced distances), each (rows, k), for other rows in the units of the point set's own `x`."""
        found, costs = np.empty((len(x), k), np.int32), np.empty((len(x), k))
        turns = np.argsort(self._homes(self._rough(x)), kind="stable")

        def search(part: slice) -> None:
            turn = turns[part]
            found[turn], costs[turn] = self._search(
                x[turn], np.full(len(turn), -1), np.full(len(turn), 0.5), k, effort
            )

        in_parallel(search, blocks(len(x), BLOCK))
        return found, costs

    def _search(
        self, x: np.ndarray, own: np.ndarray, spread: np.ndarray, k: int, effort: float
    ) -> tuple[np.ndarray, np.ndarray]:
        points = _padded(self._turned(x))
        gaps, _, home_gaps = _to_centres(points, self.centres, self.manhattan)
        found, costs = np.full((len(x), k), -1, np.int32), np.full((len(x), k), UNFOUND)
        terms = points, own.astype(np.int32), spread.astype(np.float32), np.zeros_like(points)
        # The nearest cells first, so that fewer points and cells seem worth it later.
        for share in (0, 0.4, 1):
            _visit(*terms, gaps, home_gaps, share * effort, *self.panels, self.manhattan, found, costs)
        exact = np.empty(costs.shape)
        _measure(x, spread, self.x, self.spread, self.manhattan, found, exact)
        return found, exact


def _padded(points: np.ndarray) -> np.ndarray:
    """With spare rows for the last stride to run into."""
    padded = np.zeros((len(points) + STRIDE, points.shape[1]), np.float32)
    padded[:-STRIDE] = points
    return padded


@kernel()
def _to_centres(points: np.ndarray, centres: np.ndarray, manhattan: bool) -> tuple[np.ndarray, ...]:
    """The distances in lanes, panel after panel. Then each row's nearest centre, and the distance to it."""
    n = len(points) - STRIDE
    gaps, near = blank(len(centres) * n), blank(STRIDE)
    homes, home_gaps = np.empty(n, np.int64), np.empty(n, np.float32)
    for p in range(len(centres)):
        panel = centres[p]
        for row in range(0, n, STRIDE):
            stride(panel, points, row, manhattan, same(np.inf), near)
            for i in range(row, min(row + STRIDE, n)):
                gap = load(near, i - row) if manhattan else root(load(near, i - row))
                save(gaps, p * n + i, gap)
                if p == 0 or gap <= same(home_gaps[i]):
                    home_gaps[i] = least(gap)
                    homes[i] = p * WIDTH + first_lane(gap <= same(home_gaps[i]))
    return gaps, homes, home_gaps


@kernel()
def _visit(
    points: np.ndarray, own: np.ndarray, own_spread: np.ndarray, gathered: np.ndarray,
    gaps: np.ndarray, home_gaps: np.ndarray, effort: float,
    panels: np.ndarray, rows: np.ndarray, spread: np.ndarray, first: np.ndarray,
    manhattan: bool, found: np.ndarray, costs: np.ndarray,
) -> None:  # fmt: skip
    """Improve `found` and its rough `costs` from the cells in reach, and strike those from `gaps`."""
    n, last, near = len(found), found.shape[1] - 1, blank(STRIDE)
    visitors, counts = np.empty((WIDTH, n), np.uint32), np.empty(WIDTH, np.int64)
    limits, spreads = np.empty(n + STRIDE, np.float32), np.empty(n + STRIDE, np.float32)
    for p in range(len(gaps) // n):
        for lane in range(WIDTH):
            counts[lane] = 0
        for i in range(n):
            radius = costs[i, last] * (own_spread[i] + 0.5)
            radius = radius if manhattan else np.sqrt(radius)
            lanes = load(gaps, p * n + i) <= same(home_gaps[i] + effort * radius)
            while lanes:
                lane = first_lane(lanes)
                lanes &= lanes - 1
                visitors[lane, counts[lane]], gaps[p * n + i, lane] = i, np.nan
                counts[lane] += 1
        for cell in range(WIDTH):
            count = counts[cell]
            for at in range(count):
                i = visitors[cell, at]
                limits[at], spreads[at] = costs[i, last], own_spread[i]
                for c in range(np.uint64(points.shape[1])):
                    gathered[np.uint64(at), c] = points[np.uint64(i), c]
            for at in range(count, count + STRIDE):
                limits[at] = spreads[at] = 0
            for q in range(first[p * WIDTH + cell], first[p * WIDTH + cell + 1] if count else 0):
                panel, theirs = panels[q], load(spread, q)
                for row in range(0, count, STRIDE):
                    limit = widest = np.float32(0)
                    for at in range(row, row + STRIDE):
                        limit, widest = max(limit, limits[np.uint64(at)]), max(widest, spreads[np.uint64(at)])
                    reach = same(limit * np.float32(1.0001)) * (same(widest) + theirs)
                    if not stride(panel, gathered, row, manhattan, reach, near):
                        continue
                    for at in range(row, min(row + STRIDE, count)):
                        cost, i = load(near, at - row) / (same(spreads[at]) + theirs), visitors[cell, at]
                        lanes = cost <= same(limits[at])
                        save(near, at - row, cost)
                        while lanes:
                            lane = first_lane(lanes)
                            lanes &= lanes - 1
                            if near[at - row, lane] < limits[at] and rows[q, lane] != own[i]:
                                _insert(found, costs, i, last, rows[q, lane], near[at - row, lane])
                                limits[at] = costs[i, last]


@kernel(forceinline=True)
def _insert(found: np.ndarray, costs: np.ndarray, i: int, at: int, row: int, cost: float) -> None:
    """Into row i's sorted list, in place of the entry `at`."""
    while at > 0 and costs[i, np.uint64(at - 1)] > cost:
        costs[i, np.uint64(at)], found[i, np.uint64(at)] = (
            costs[i, np.uint64(at - 1)],
            found[i, np.uint64(at - 1)],
        )
        at -= 1
    costs[i, at], found[i, at] = cost, row


@kernel(fastmath={"reassoc"})
def _measure(
    asked: np.ndarray, own_spread: np.ndarray, x: np.ndarray, spread: np.ndarray, manhattan: bool,
    found: np.ndarray, costs: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the costs in float64, and sort by them."""
    for i in range(np.uint64(len(found))):
        for at in range(found.shape[1]):
            total, j = 0.0, np.uint64(found[i, at])
            for c in range(np.uint64(x.shape[1])):
                gap = abs(asked[i, c] - x[j, c])
                total += gap * (1.0 if manhattan else gap)
            costs[i, at] = total / (own_spread[i] + spread[j])
        for at in range(found.shape[1]):
            _insert(found, costs, i, at, found[i, at], costs[i, at])
