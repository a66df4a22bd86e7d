"""Gestures in Chromium from input to repaint, and the command as a whole process.

python benchmarks/gestures.py [ROWS ...]
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import measuring
from helpers import Server, draw, stored
from playwright.sync_api import sync_playwright
from shapes import groups

# Each gesture ends in a change of the address, and goes back and forth between two values.
GESTURES = {
    "/?method=hdbscan": {
        "cluster size": ("hdbscan.min_cluster_size", 40, 60),
        "colour": ("color", "x1", "cluster"),
        "map": ("map", "pca", "umap"),
    },
    "/kmeans?": {"k": ("kmeans.k", 5, 6)},
    "/dbscan?": {"eps": ("dbscan.eps", 2.5, 3), "point": ("row", 1, 2)},
    "/hdbscan?": {"cluster size": ("hdbscan.min_cluster_size", 40, 60), "branch": ("branch", 1, 2)},
    "/dendrogram?": {"cut": ("hierarchical.k", 5, 6)},
    "/gmm?gmm.k=6": {"threshold": ("gmm.threshold", 0.8, 0.99)},
    "/projection?method=hdbscan": {"point": ("row", 1, 2)},
    "/compare?kmeans.k=6&method=kmeans": {"method": ("method", "hdbscan", "kmeans")},
    "/clusters?method=hdbscan": {"name": ("name", "1:a", "1:b"), "page of rows": ("page", 2, 1)},
    "/data?": {"scaling": ("scale", "none", "standard")},
}
TIMED = """async (change) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    let last = 0, stirred = true;
    const stir = () => (stirred = true), watcher = new MutationObserver(stir);
    watcher.observe(document.body, { subtree: true, childList: true, attributes: true });
    const plots = [...document.querySelectorAll(".js-plotly-plot")];
    for (const plot of plots) plot.on("plotly_afterplot", stir);
    const start = performance.now();
    window.deck ? deck.go(change) : dash_clientside.set_props("choice", { data: change });
    // The repaint is the end of the last frame in which anything changed.
    while ((window.deck && document.body.dataset.state !== "ready") || !last || performance.now() - last < 400) {
        await frame();
        if (stirred) [last, stirred] = [performance.now(), false];
    }
    watcher.disconnect();
    for (const plot of plots) plot.removeListener("plotly_afterplot", stir);
    return last - start;
}"""


def cached_time(page, changes):
    times = [page.evaluate(TIMED, changes[turn % 2]) for turn in range(5)]
    return statistics.median(times[2:])


def against_bare(browser, server, data, ours):
    figures = Path(os.environ["CLUSTERDECK_HOME"], "figures.json")
    searches = {size: f"data={data}&method=hdbscan&hdbscan.min_cluster_size={size}" for size in ("40", "60")}
    maps = {
        size: draw(server, {"search": search})["slots"]["graph:map"][1] for size, search in searches.items()
    }
    figures.write_text(json.dumps({size: [json.loads(text)] for size, text in maps.items()}))
    with Server(
        command=[sys.executable, str(Path(__file__).with_name("bare.py"))], BARE_FIGURES=str(figures)
    ) as bare:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(bare.url)
        page.wait_for_selector(".js-plotly-plot .annotation")
        time = cached_time(page, ["60", "40"])
        page.close()
    print(
        f"  bare Dash returning the first gesture's map: {time:.0f} ms; ratio {ours / time:.2f}", flush=True
    )


def commands(data):
    out = Path(os.environ["CLUSTERDECK_HOME"], "out")
    forms = [
        [],
        ["method=dbscan", "--sweep"],
        ["--evidence"],
        *(["--out", f"{out}.{kind}"] for kind in ("csv", "parquet", "xlsx", "py", "html")),
    ]
    for form in [["--help"], *(["run", data, "seed=1", *form] for form in forms)]:
        with measuring.measured() as took:
            subprocess.run(
                [sys.executable, measuring.ROOT / "app.py", *form], check=True, capture_output=True
            )
        print(
            f"  {' '.join(form).replace(data, 'FILE').replace(str(out), 'out')}: {took.seconds:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    with Server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )
        for rows in map(int, sys.argv[1:] or (2000, 20_000, 100_000)):
            data, times = stored(groups(rows, 10)), []
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            print(f"{rows:,} rows x 10, cached gestures")
            for address, gestures in GESTURES.items():
                with measuring.measured() as opening:
                    page.goto(f"{server.url}{address}&data={data}")
                    page.wait_for_selector("body[data-state=ready]", state="attached", timeout=900_000)
                found = {
                    name: cached_time(page, [{key: a}, {key: b}]) for name, (key, a, b) in gestures.items()
                }
                times += found.values()
                said = ", ".join(f"{name} {time:.0f} ms" for name, time in found.items())
                print(
                    f"  {address.partition('?')[0]} (complete after {opening.seconds:.1f} s): {said}",
                    flush=True,
                )
            page.close()
            against_bare(browser, server, data, times[0])
            if rows == 20_000:
                commands(data)
