"""What only a browser can measure: labels that keep apart, and boxes that follow their contents."""

from itertools import combinations

import numpy as np
import pandas as pd
from helpers import stored

BOXES = """(plot, selector) => [...plot.querySelectorAll(selector)]
    .filter((one) => one.getAttribute('visibility') !== 'hidden').map((one) => one.getBoundingClientRect().toJSON())"""


def overlap(a, b):
    return (
        a["left"] < b["right"]
        and b["left"] < a["right"]
        and a["top"] < b["bottom"]
        and b["top"] < a["bottom"]
    )


def test_long_names_keep_apart_on_a_phone_and_a_small_heat_map_is_small(visit):
    x = np.random.default_rng(0).normal(0, 0.1, (90, 2)) + np.repeat([[0, 0], [1, 0], [9, 3]], 30, axis=0)
    names = np.repeat(["Northern rockhopper", "Southern rockhopper", "Yellow-eyed penguin"], 30)
    data = stored(pd.DataFrame(x, columns=["a", "b"]).assign(own=names, species=names))
    one = visit(viewport={"width": 390, "height": 844})
    one.open(f"/?data={data}&method=column&column.name=own&truth=species&scale=none")
    labels, points = (one.plot("map", BOXES, part) for part in (".annotation", ".scatterlayer .point"))
    assert len(labels) == 3 and not any(overlap(a, b) for a, b in combinations(labels, 2))
    assert all(label["left"] >= 0 and label["right"] <= 390 for label in labels)
    middles = [(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2) for point in points]
    dots = [{"left": x, "right": x, "top": y, "bottom": y} for x, y in middles]
    assert sum(overlap(label, dot) for label in labels for dot in dots) < 15
    assert one.plot("map", "(plot) => plot._fullLayout._size.h") < 240
    assert one.plot("truth", "(plot) => plot._fullLayout._size.h") < 3 * 50

    one.page.set_viewport_size({"width": 1024, "height": 768})
    one.open("/kmeans?data=moons")
    assert one.plot("silhouette", "(plot) => plot.getBoundingClientRect().bottom") < 768
