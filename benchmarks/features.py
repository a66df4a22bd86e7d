"""CPU seconds of reading, pages, exports and saved work, on tables of several shapes.

features.py [SHAPE ...] [--only PATTERN] [--profile FOLDER]. In brackets is pandas' time over ours.
Each row finds the rows above it cached, as it would in use. The fit is k-means and the map PCA.
"""

import argparse
import cProfile
import io
import os
import re
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import measuring  # noqa: F401
import numpy as np
import pandas as pd
from flask import Flask

import clusterdeck
from clusterdeck.app import main
from clusterdeck.components.export import exports
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import reading, uploads
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.saved import autosave, editing
from clusterdeck.compute.settings.query import Query
from clusterdeck.pages import PAGES

RNG = np.random.default_rng(0)
ANSWERS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
EXCEL_CELLS = 1_000_000  # pandas would take minutes over more


def numbers(rows, columns, groups=5):
    x = RNG.normal(size=(rows, columns)) + 3 * RNG.normal(size=(groups, columns))[np.arange(rows) % groups]
    return pd.DataFrame(x.round(4)).add_prefix("mm_")


def words(stem, rows, distinct):
    return stem + pd.Series(RNG.integers(distinct, size=rows)).astype("str")


def days(rows):
    return (np.datetime64("2024-01-01") + RNG.integers(700, size=rows)).astype("str")


def customers(rows, columns, levels=8, groups=5):
    names = "Person " + pd.Series(range(rows)).astype("str")
    about = {"name": names, "town": words("Town ", rows, levels), "joined": days(rows)}
    return numbers(rows, columns - 4, groups).assign(**about, churned=RNG.choice(["yes", "no"], rows))


def orders(rows):
    return pd.DataFrame(
        {
            "customer_id": words("C", rows, rows // 10),
            "order_date": days(rows),
            "product": words("Product ", rows, 2000),
            "quantity": RNG.integers(1, 9, rows),
            "price": RNG.lognormal(2, 1, rows).round(2),
        }
    )


def cells(rows, genes):
    rates = RNG.gamma(0.3, 1, (5, genes))[np.arange(rows) % 5]
    return pd.DataFrame(RNG.poisson(rates)).add_prefix("GENE")


def places(rows):
    at = numbers(rows, 2).set_axis(["latitude", "longitude"], axis=1) + np.array([45, 10])
    return at.assign(town=words("Town ", rows, 500))


# Each table, with the settings that it needs.
SHAPES = {
    "small": (lambda: customers(2000, 12), {"outcomes": "churned"}),
    "tall": (lambda: customers(300_000, 20), {"outcomes": "churned"}),
    "wide": (lambda: numbers(300, 20_000), {}),
    "many": (lambda: customers(30_000, 20, 5000, 100), {"kmeans.k": "100", "outcomes": "town"}),
    "orders": (lambda: orders(300_000), {"per": "customer_id"}),
    "survey": (lambda: pd.DataFrame(ANSWERS[RNG.integers(5, size=(20_000, 60))]).add_prefix("Q"), {}),
    "cells": (lambda: cells(2000, 3000), {}),
    "places": (lambda: places(100_000), {}),
}


def page(path, query, **changes):
    """Draw it, with every job done on the spot."""
    shown, search = next(one for one in PAGES if one.path == path), str(query.changed(changes))
    with Flask(__name__).test_request_context():
        jobs = [None]
        while jobs:
            jobs = []
            draw(shown, Request(search=search), jobs.append)
            for job in jobs:
                job.get()


def command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        assert main([*map(str, arguments)]) == 0, said.getvalue()


def readings(frame, folder):
    kinds = {
        "csv": (partial(frame.to_csv, index=False), pd.read_csv),
        "parquet": (frame.to_parquet, pd.read_parquet),
        "jsonl": (partial(frame.to_json, orient="records", lines=True), partial(pd.read_json, lines=True)),
    }
    if frame.size <= EXCEL_CELLS:
        kinds["xlsx"] = partial(frame.to_excel, index=False), partial(pd.read_excel, engine="calamine")
    for kind, (write, read) in kinds.items():

        def ours(path=folder / f"table.{kind}"):
            reading.read_table(path, path.name, ReadOptions())

        path = folder / f"table.{kind}"
        yield f"read .{kind}", ours, partial(read, path), partial(write, path)


def works(frame, settings, folder):
    """Each piece of work: its name, ours, and perhaps pandas' and what both need first."""
    settings = {"method": "kmeans", "kmeans.k": "5", "map": "pca"} | settings
    frame.to_csv(file := folder / "source.csv", index=False)
    yield from readings(frame, folder)
    with file.open("rb") as stream:
        upload = uploads.save(stream, file.name, "benchmark", file.stat().st_size)
    query = Query.parse("").changed(settings | {"data": upload.id})

    def analysis():
        return Analysis(Settings.of(str(query)))

    yield "read, prepare and fit", lambda: analysis().clustering.fit
    column, rows = analysis().data.roles.features[0], analysis().data.prepared.rows
    yield "Data page", partial(page, "/data", query)
    yield "Explore page", partial(page, "/", query)
    yield "Clusters page", partial(page, "/clusters", query)
    yield "versus", partial(page, "/clusters", query, **{"versus.a": "0", "versus.b": "1"})
    yield "distribution", partial(page, "/clusters", query, distribution=column)
    yield "sort rows", partial(page, "/clusters", query, sort=column)
    yield "find rows", partial(page, "/clusters", query, find="12")
    yield "lasso", partial(page, "/", query, select=subsets.pack(rows[:200]))

    def edit(kind, *clusters):
        changes, _ = editing.edit(analysis(), editing.Wanted(kind=kind, clusters=clusters))
        page("/clusters", query.changed(changes))

    yield "merge, and draw", partial(edit, "merge", 0, 1)
    visit = autosave.Visit(line="a", search=str(query), changed=["data"], own=True, drawn=True)
    yield "autosave", partial(autosave.follow, "benchmark", visit)
    peers = {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}
    for extension in (*peers, ".html", ".py", ".deck"):
        if extension != ".xlsx" or frame.size <= EXCEL_CELLS:
            peer = peers.get(extension) if "per" not in settings else None
            ours = partial(exports.write, folder / f"out{extension}", analysis())
            yield (
                f"export {extension}",
                ours,
                peer and partial(peer, folder / f"peer{extension}", index=False),
            )
    deck = folder / "out.deck"
    saved = partial(exports.write, deck, analysis())
    yield "open .deck", lambda: clusterdeck.load(deck).labels, None, saved
    yield "apply, CSV to CSV", partial(command, "apply", deck, file, "--out", folder / "new.csv"), None, saved
    yield "apply page", partial(page, "/apply", query, new=upload.id)
    yield "run", partial(command, "run", file, *(f"{key}={value}" for key, value in settings.items()))
    held = []
    keywords = {key.replace(".", "__"): value for key, value in settings.items()}

    def clustered():
        held[:] = held or [clusterdeck.cluster(frame, **keywords)]
        return held[0]

    yield "cluster(frame)", clustered
    for name in ("table", "profiles", "segments"):
        yield f".{name}()", lambda name=name: getattr(clustered(), name)(), None, clustered
    yield ".predict()", lambda: clustered().predict(frame), None, clustered
    peer = partial(frame.to_csv, folder / "peer.csv", index=False) if "per" not in settings else None
    yield ".write(csv)", lambda: clustered().write(folder / "out.csv"), peer, clustered


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(shape, only, profiles):
    make, settings = SHAPES[shape]
    (folder := Path(os.environ["CLUSTERDECK_HOME"], shape)).mkdir(exist_ok=True)
    found = {}
    for name, ours, peer, first in ((*one, None, None)[:4] for one in works(make(), settings, folder)):
        if re.search(only, name):
            if first:
                first()
            profile = cProfile.Profile()
            took = seconds(partial(profile.runcall, ours) if profiles else ours)
            found[name] = f"{took:.2f}" + (f" ({seconds(peer) / took:.1f}x)" if peer else "")
            if profiles:
                profile.dump_stats(profiles / f"{shape}-{re.sub(r'[^a-zA-Z]', '', name)}.prof")
                print(shape, name, found[name], flush=True)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--only", default="", metavar="PATTERN")
    parser.add_argument("--profile", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    measure("small", options.only, None)  # for the imports and the compiled code
    table = pd.DataFrame(
        {one: measure(one, options.only, options.profile) for one in options.shapes or SHAPES}
    )
    print(f"| Work | {' | '.join(table)} |\n|---{'|---' * table.shape[1]}|")
    for name, row in table.fillna("").iterrows():
        print(f"| {name} | {' | '.join(row)} |")
