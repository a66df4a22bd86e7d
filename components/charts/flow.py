"""How rows flow from the clusters of one labeling to those of the next."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clusterdeck.components.charts.figures import Target, axis, chart, clickable_area, colour, faded, ticks
from clusterdeck.components.page import Figure
from clusterdeck.compute.wording import counted

MOST = 30  # smaller clusters are pooled, unnamed, with the last of these
HALF = 0.05  # of a bar's width
LEGIBLE = 0.035  # of the height, from which a bar has room for its number
_ALONG = np.linspace(0, 1, 12)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


def _name(group: int) -> str:
    return "noise" if group < 0 else "smaller clusters" if group == MOST else f"cluster {group}"


def flow(
    labelings: Sequence[np.ndarray],
    shades: Sequence[np.ndarray],
    titles: list[str],
    changes: list[Any],
    rows_of: Callable[[int | None, int | None], Any] | None = None,
) -> Figure:
    """`shades` gives each row's colour number in each labeling; a click on a column, or on a ribbon
    into it, applies its `changes`.

    For two labelings, `rows_of` can take their place. It is given the cluster on each side, or None for any,
    and the bars are then numbered."""

    def target(x: int, *sides: int | None) -> Any:
        return changes[x] if not rows_of else None if MOST in sides else rows_of(*sides)

    numbers: list[dict[str, Any]] = []
    gap = len(labelings[0]) * 0.02
    fills: dict[tuple[int, float], list[tuple[np.ndarray, Target]]] = {}
    before: Any = None
    for x, (labels, shade) in enumerate(zip(labelings, shades, strict=True)):
        groups, first, codes, sizes = np.unique(np.minimum(labels, MOST), True, True, True)
        # Each cluster stands near where its rows came from, which keeps ribbons from crossing.
        order = (
            np.argsort(np.bincount(codes, before[1][before[0]]) / sizes)
            if before
            else np.argsort(groups % (MOST + 2))
        )
        tops = np.empty(len(groups))
        tops[order] = np.cumsum(sizes[order] + gap) - sizes[order] - gap * len(groups) / 2
        names = [f"{titles[x]}, {_name(group)}" for group in groups]
        for group, name, top, size, tint in zip(
            groups.tolist(), names, tops, sizes, shade[first].tolist(), strict=True
        ):
            box = [(x - HALF, top), (x + HALF, top), (x + HALF, top + size), (x - HALF, top + size)]
            fills.setdefault((tint, 1), []).append(
                (
                    np.array(box),
                    (f"{name}\n{counted(size, 'row')}", target(x, *((None, group) if x else (group, None)))),
                )
            )
            if rows_of and size + gap > LEGIBLE * (len(labels) + gap * len(groups)):
                text = "Noise" if group < 0 else "Others" if group == MOST else str(group)
                side = {"x": x + HALF, "xanchor": "left"} if x else {"x": -HALF, "xanchor": "right"}
                numbers.append({"text": text, "y": float(top + size / 2)} | side)
        if before:
            counts = np.bincount(before[0] * len(groups) + codes, minlength=len(before[1]) * len(groups))
            counts, out, into = counts.reshape(-1, len(groups)), before[1].copy(), tops.copy()
            for a in np.argsort(before[1]):
                for b in order[counts[a, order] > 0]:
                    edge = np.column_stack(
                        [x - 1 + HALF + _ALONG * (1 - 2 * HALF), out[a] + _EASED * (into[b] - out[a])]
                    )
                    ribbon = np.vstack([edge, edge[::-1] + np.array([0, counts[a, b]])])
                    text = f"{before[3][a]} → {names[b]}\n{counted(counts[a, b], 'row')}"
                    click = target(x, int(before[4][a]), int(groups[b]))
                    fills.setdefault((before[2][a], 0.35), []).append((ribbon, (text, click)))
                    out[a] += counts[a, b]
                    into[b] += counts[a, b]
        before = codes, tops, shade[first].tolist(), names, groups
    traces = [
        clickable_area(shapes, faded(colour(tint), opacity)) for (tint, opacity), shapes in fills.items()
    ]
    y = axis(visible=False, autorange="reversed")
    return chart(traces, axis(**ticks(titles)), y, annotations=numbers)
