"""Clusterdeck's command, and the app that it serves.

Every worker process imports this module, and `--help` should be instant, so the heavy imports are local.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

if not __package__ and "clusterdeck" not in sys.modules:
    # Run as `python app.py`: this folder is the package, whatever it is called.
    _spec = importlib.util.spec_from_file_location("clusterdeck", Path(__file__).with_name("__init__.py"))
    assert _spec and _spec.loader
    sys.modules["clusterdeck"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["clusterdeck"])

from clusterdeck.compute.engine import config, uncompiled
from clusterdeck.compute.problem import Problem

if TYPE_CHECKING:
    from dash import Dash

    from clusterdeck.components.server.callbacks import OnDrawn
    from clusterdeck.compute.engine.steps import Reporter
    from clusterdeck.compute.jobs.pool import Pool


def create_app(pool: Pool | None = None, on_drawn: OnDrawn | None = None) -> Dash:
    """The app, with its own workers unless it is given some. `on_drawn` hears of each page that it draws."""
    config.set_up_libraries()
    from clusterdeck.compute.jobs.back_ends import open_pool

    pool = pool or open_pool()  # first, so that workers warm up during the imports below
    from dash import Dash

    from clusterdeck.components.frame import shell
    from clusterdeck.components.server import callbacks, delivery, guards, routes, saving
    from clusterdeck.components.server.jobs import PoolManager
    from clusterdeck.pages import PAGES

    app = Dash(
        __name__,
        title="Clusterdeck",
        update_title=None,
        assets_folder=str(Path(__file__).parent / "assets"),
        index_string=shell.index(),
        requests_pathname_prefix=f"{config.current().prefix}/",
        routes_pathname_prefix="/",
        suppress_callback_exceptions=True,
        background_callback_manager=PoolManager(pool),
        enable_mcp=False,
    )
    app.layout = shell.layout(PAGES)
    callbacks.register(app, PAGES, pool, on_drawn)
    app.server.register_blueprint(routes.api)
    app.server.register_blueprint(saving.api)
    guards.protect(app)
    delivery.configure(app.server)
    return app


def _serve(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "clusterdeck",
        description="Find groups in unlabelled data, and learn whether to believe them.",
        epilog="Other commands, each with its own --help: run (cluster without a server), "
        "apply (label new rows with a .deck), warm, worker.",
    )
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="a table, a folder or zip of pictures, or a .deck"
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", default=8050, type=int, help="default: %(default)s")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument(
        "--public", action="store_true", help="for strangers, or behind a proxy: uploads expire"
    )
    parser.add_argument(
        "--prefix", metavar="PATH", help="the path that a proxy serves it under, such as /clusters"
    )
    parser.add_argument(
        "--url",
        help="the address at which others reach it, for shared links (default: CLUSTERDECK_URL)",
    )
    parser.add_argument("--no-uploads", action="store_true", help="offer only the data that is already there")
    options = parser.parse_args(arguments)
    config.set_up_libraries()
    from clusterdeck.components.server.hosting import hosting
    from clusterdeck.components.server.serving import serve

    serve(create_app, hosting(options), options.file, not options.no_browser)


def _stage_printer() -> Reporter:
    stages: set[str] = set()

    def report(stage: str, fraction: float | None) -> None:
        if stage not in stages:
            stages.add(stage)
            print(f"{stage}...", file=sys.stderr)

    return report


def _run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "clusterdeck run", description="Cluster a table and print the result as JSON."
    )
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a file, a folder of pictures, a .deck, a built-in name, or a link copied from the app",
    )
    parser.add_argument(
        "settings", nargs="*", metavar="key=value", help="as in a link: method=kmeans kmeans.k=3"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="write labels (.csv, .parquet, .xlsx), a report (.html), a script (.py) or the analysis (.deck)",
    )
    parser.add_argument("--sweep", action="store_true", help="add the table of the method's sweep")
    parser.add_argument(
        "--evidence", action="store_true", help="add stability, and whether there are clusters at all"
    )
    options = parser.parse_intermixed_args(arguments)
    config.set_up_libraries()
    uncompiled.leave_unused_uncompiled()
    from clusterdeck.components.export import exports
    from clusterdeck.compute.analysis.opening import from_pairs
    from clusterdeck.compute.engine import steps
    from clusterdeck.compute.export import summary
    from clusterdeck.compute.saved import deck
    from clusterdeck.compute.saved.reopening import opened

    analysis = opened(options.source, from_pairs(options.settings + ["evidence=1"] * options.evidence))
    if options.out:
        exports.check(options.out, analysis)
    with steps.reporting(_stage_printer()):
        result = summary.summary(analysis, options.sweep)
        if options.out:
            exports.write(options.out, analysis)
    if options.out and deck.is_deck(options.out):
        source = analysis.data.source
        print(
            f"Saved {options.out}. {deck.contents_of('' if source.file else source.content)}", file=sys.stderr
        )
    print(json.dumps(result, indent=2))


def _apply(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "clusterdeck apply", description="Label new rows with a saved analysis' clusters, and print JSON."
    )
    parser.add_argument(
        "deck", type=Path, metavar="NAME.deck", help="from the app, or from run --out NAME.deck"
    )
    parser.add_argument(
        "new", type=Path, metavar="NEW", help="a file with the same columns, or a folder of pictures"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write labels (.csv, .parquet, .xlsx)")
    options = parser.parse_args(arguments)
    config.set_up_libraries()
    from clusterdeck.compute.engine import steps
    from clusterdeck.compute.export.applying import apply
    from clusterdeck.compute.saved.reopening import new_rows, saved_labeller

    with steps.reporting(_stage_printer()):
        result = apply(saved_labeller(options.deck), new_rows(options.new), options.out, options.deck)
    print(json.dumps(result, indent=2))


def _warm(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "clusterdeck warm", description="Compute the examples, the lessons and these links ahead."
    )
    parser.add_argument("links", nargs="*", metavar="LINK", help="a link copied from the app")
    options = parser.parse_args(arguments)
    config.set_up_libraries()
    uncompiled.leave_unused_uncompiled()
    from clusterdeck.components.server.warming import warm
    from clusterdeck.pages import PAGES

    warm(PAGES, options.links, lambda text: print(text, file=sys.stderr))


def _worker(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "clusterdeck worker", description="Run jobs for the site at CLUSTERDECK_REDIS_URL."
    )
    parser.add_argument(
        "--lane", choices=["fit", "map"], help="only fits, or only UMAP (default: one of each)"
    )
    options = parser.parse_args(arguments)
    if not config.current().redis_url:
        raise Problem(
            "CLUSTERDECK_REDIS_URL is not set.", "Set it to the site's Redis, as redis://host:6379/0."
        )
    config.set_up_libraries()
    from clusterdeck.compute.engine import remote

    remote.client()
    from clusterdeck.compute.jobs.celery_pool import work

    work(replace(config.current(), shared=True), *([options.lane] if options.lane else ["fit", "map"]))


def _host(arguments: list[str]) -> None:
    """For `clusterdeck.show()` alone, which gives it a port."""
    from clusterdeck.components.notebook.host import host

    host(create_app, int(arguments[0]))


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    commands = {"run": _run, "apply": _apply, "warm": _warm, "worker": _worker, "--host-for-show": _host}
    try:
        if arguments and arguments[0] in commands:
            commands[arguments[0]](arguments[1:])
        else:
            _serve(arguments)
    except Problem as problem:
        print(f"clusterdeck: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
