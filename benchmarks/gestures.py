"""Cached gestures in Chromium, made with the mouse and the keyboard, and timed from input to repaint.

python benchmarks/gestures.py [ROWS ...] [--page /dbscan]

Tables have 10 columns. Above 100,000 rows they have 2, and only the gestures on the map itself are made.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import sys
from pathlib import Path

import measuring  # noqa: F401  (it sets the paths)
from helpers import Server, stored
from large import drawn_when
from playwright.sync_api import sync_playwright
from shapes import groups
from visitor import Visitor

# The clock starts at the last input, and stops at the end of the last frame in which anything changed.
WATCH = """() => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    let start = 0, last = 0, stirred = false;
    const stir = () => (stirred = true), watcher = new MutationObserver(stir), inputs = new AbortController();
    watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
    const plots = [...document.querySelectorAll(".js-plotly-plot")];
    for (const plot of plots) plot.on("plotly_afterplot", stir);
    for (const input of ["keydown", "pointerup", "pointermove"]) {
        addEventListener(input, (event) => (start = event.timeStamp), { capture: true, signal: inputs.signal });
    }
    window.repainted = (async () => {
        const busy = () => window.deck && document.body.dataset.state !== "ready";
        while (busy() || !start || performance.now() - Math.max(start, last) < 450) {
            await frame();
            if (stirred) [last, stirred] = [performance.now(), false];
        }
        watcher.disconnect();
        inputs.abort();
        for (const plot of plots) plot.removeListener?.("plotly_afterplot", stir);
        return last - start;
    })();
}"""
MARK = """(plot, at) => {
    const usable = (trace) => (trace.hoverinfo !== "skip" || trace.fill === "toself")
        && (trace.z ?? trace.x)?.length > 3;
    const trace = plot._fullData.filter(usable).at(plot._fullData[0].fill === "toself" ? at + 1 : -1);
    return trace.z ? [at + 2, 2] : [trace.x, trace.y].map((all) => all[Math.floor(all.length * (at + 1) / 3)]);
}"""
LINE = """(plot) => {
    const { drag } = plot.layout.meta, at = plot.layout.shapes[0][`${drag.axis}0`];
    const [low, high] = plot._fullLayout[drag.axis === "x" ? "yaxis" : "xaxis"].range;
    return drag.axis === "x" ? [at, (low + high) / 2] : [(low + high) / 2, at];
}"""

# A gesture takes the visitor and a turn, 0 or 1. It gets ready, and returns the input to time.


def pointed(one, place):
    one.page.mouse.move(*place, steps=2)
    one.page.wait_for_timeout(400)
    return lambda: (one.page.mouse.down(), one.page.mouse.up())


def click(*selectors):
    def ready(one, turn):
        target = one.page.locator(selectors[turn % len(selectors)]).first
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        return pointed(one, (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    return ready


def press(*labels):
    return click(*(f'button:text-is("{label}")' for label in labels))


def tile(panel):
    return click(*(f"#panel-{panel} button.thumbnail >> nth={turn}" for turn in (1, 0)))


def mark(panel):
    return lambda one, turn: pointed(one, one.pixel(panel, *one.plot(panel, MARK, turn)))


def arrows(selector):
    def ready(one, turn):
        one.page.locator(selector).first.focus()
        return lambda: one.page.keyboard.press(("ArrowDown", "ArrowUp")[turn])

    return ready


def enter(selector, *texts):
    def ready(one, turn):
        one.page.locator(selector).first.fill(texts[turn])
        return lambda: one.page.keyboard.press("Enter")

    return ready


def choose(key, *labels):
    def ready(one, turn):
        one.page.locator(f'[data-key="{key}"] .dash-dropdown').click()
        return click(f'[role="option"]:has(:text-is("{labels[turn]}"))')(one, 0)

    return ready


def drag(panel, direction=1):
    """Far enough to change the result."""

    def ready(one, turn):
        x, y = one.pixel(panel, *one.plot(panel, LINE))
        one.page.mouse.move(x, y)
        one.page.mouse.down()
        by = (-50, 50)[turn] * direction
        return lambda: (one.page.mouse.move(x + by, y + by), one.page.mouse.up())

    return ready


def lasso(one, turn):
    box = one.page.locator("#panel-map .nsewdrag").bounding_box()
    for i, (x, y) in enumerate([(0.05, 0.1), (0.5 + 0.2 * turn, 0.1), (0.5, 0.9), (0.05, 0.9)]):
        one.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=2)
        if not i:
            one.page.mouse.down()
    one.page.wait_for_timeout(400)
    return one.page.mouse.up


SHIFTS = itertools.count()


def zoom(one, turn):
    """A new box each time, as a large map's drawing follows its zoom and would otherwise be kept."""
    one.page.evaluate("deck.go({ zoom: null })")
    one.settle().page.locator("#panel-map .plot").hover()
    one.page.locator('#panel-map [data-attr="dragmode"][data-val="zoom"]').click()
    box, shift = one.page.locator("#panel-map .nsewdrag").bounding_box(), next(SHIFTS) % 40
    for i, at in enumerate([(0.2, 0.45)[turn], (0.8, 0.55)[turn]]):
        one.page.mouse.move(box["x"] + at * box["width"] + shift, box["y"] + at * box["height"], steps=2)
        if not i:
            one.page.mouse.down()
    one.page.wait_for_timeout(400)
    return one.page.mouse.up


SIZE = "hdbscan.min_cluster_size"
GESTURES = {
    "/?method=hdbscan": {
        "type a cluster size": enter(f'[id="input-{SIZE}"]', "40", "60"),
        "colour": choose("color", "x1", "Cluster"),
        "map": click(*(f'[id="input-map"] :text("{kind}")' for kind in ("PCA", "UMAP"))),
        "theme": click('[data-action="theme"]'),
        "point": mark("map"),
        "lasso": lasso,
        "zoom": zoom,
    },
    "/kmeans?": {"slide k": arrows('[id="slider-kmeans.k"]')},
    "/dbscan?": {
        "drag eps": drag("reach"),
        "sweep cell": mark("sweep"),
        "point": mark("map"),
    },
    "/hdbscan?": {"sweep cell": mark("sweep"), "branch": mark("tree")},
    "/dendrogram?": {"drag the cut": drag("tree", -2), "linkage": press("Single", "Ward")},
    "/gmm?gmm.k=6": {"drag the threshold": drag("certainty"), "covariance": press("Diag", "Full")},
    "/projection?method=hdbscan": {"point": mark("map"), "colour": press("Where it misleads", "Clusters")},
    "/compare?kmeans.k=6&method=kmeans": {"method": tile("methods")},
    "/clusters?method=hdbscan": {
        "name": enter(".rename input", "a", "b"),
        "page of rows": click(*(f'#panel-members [title="{label} page"]' for label in ("Next", "Previous"))),
        "to another page": click('nav :text-is("Explore")', 'nav :text-is("Clusters")'),
    },
    "/data?": {"role": arrows("#panel-columns select")},
    "/steps?data=moons&method=dbscan": {"step": press("Step")},
}
LARGE = 100_000
ON_LARGE_MAPS = {
    "/?method=kmeans&kmeans.k=8": {
        "slide k": arrows('[id="slider-kmeans.k"]'),
        **{
            name: GESTURES["/?method=hdbscan"][name] for name in ("colour", "theme", "point", "lasso", "zoom")
        },
    }
}


def cached_time(one, gesture):
    times = []
    for turn in range(8):
        act = gesture(one, turn % 2)
        one.page.evaluate(WATCH)
        act()
        times.append(one.page.evaluate("window.repainted"))
    return statistics.median(times[3:])


def against_bare(browser, server, data, ours):
    figures = Path(os.environ["CLUSTERDECK_HOME"], "figures.json")
    searches = {size: f"data={data}&method=hdbscan&{SIZE}={size}" for size in ("40", "60")}
    maps = {
        size: drawn_when(server, {"search": search})["slots"]["graph:map"][1]
        for size, search in searches.items()
    }
    figures.write_text(json.dumps({size: [json.loads(text)] for size, text in maps.items()}))
    command = [sys.executable, str(Path(__file__).with_name("bare.py"))]
    with Server(command=command, BARE_FIGURES=str(figures)) as bare:
        one = Visitor(browser, bare.url)
        one.page.goto(bare.url)
        one.page.wait_for_selector(".js-plotly-plot .annotation")
        time = cached_time(one, enter("#choice", "40", "60"))
        one.page.close()
    print(
        f"  bare Dash returning the first gesture's map: {time:.0f} ms; ratio {ours / time:.2f}", flush=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[2000, 20_000, 100_000])
    parser.add_argument("--page", nargs="+")
    options = parser.parse_args()
    Visitor.patience = 900_000
    with Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        for rows in options.rows:
            columns, pages = (2, ON_LARGE_MAPS) if rows > LARGE else (10, GESTURES)
            data, one = stored(groups(rows, columns)), Visitor(browser, server.url)
            print(f"{rows:,} rows x {columns}")
            for address, gestures in pages.items():
                path = address.partition("?")[0]
                if path not in (options.page or [path]):
                    continue
                one.open(address if "data=" in address else f"{address}&data={data}")
                times = {name: cached_time(one, gesture) for name, gesture in gestures.items()}
                print(
                    f"  {path}: {', '.join(f'{name} {time:.0f} ms' for name, time in times.items())}",
                    flush=True,
                )
                if path == "/" and rows <= LARGE:
                    against_bare(browser, server, data, times["type a cluster size"])
            one.page.close()
