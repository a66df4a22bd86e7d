"""The app's callbacks. One draws any page from its address, and one waits for the slow steps."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, no_update
from pydantic import ValidationError

from clusterdeck.components import web
from clusterdeck.components.frame import shell
from clusterdeck.components.page import Page
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.engine import steps
from clusterdeck.compute.jobs import precompile
from clusterdeck.compute.jobs.pool import Pool

OnDrawn = Callable[[dict[str, Any]], None]  # takes each drawing


def register(app: Dash, pages: Sequence[Page], pool: Pool, on_drawn: OnDrawn | None = None) -> None:
    by_path, warm = {page.path: page for page in pages}, threading.Event()
    app.server.config["PAGES"] = by_path

    def warm_up() -> None:
        pool.wait_until_warm()  # by then the kernels are compiled, and only need loading
        precompile.for_fits()
        warm.set()

    threading.Thread(target=warm_up, daemon=True).start()

    @app.callback(
        Output("page", "children"),
        Output("drawn", "data"),
        Input("address", "data"),
        prevent_initial_call=True,
    )
    def draw_page(address: Any) -> tuple[Any, Any]:
        try:
            request = Request.model_validate(address)
            page = by_path.get(request.path.rstrip("/") or "/", shell.NOT_FOUND)
            # Until this process is warm, even a cheap step would hold the request for seconds.
            with steps.quick(steps.CHEAP_SECONDS if warm.is_set() else 0):
                drawn = draw(page, request, lambda call: pool.submit(call, web.visitor()))
            if on_drawn:
                on_drawn(drawn)
            return no_update if request.frame == page.path else shell.frame(page), drawn
        except ValidationError:
            return no_update, {"failed": "This link is too long or malformed.", "at": time.time()}
        except Exception:  # Dash would show nothing at all
            logging.exception("A page could not be drawn")
            return no_update, {
                "failed": "The page could not be drawn. The server's log has the details.",
                "at": time.time(),
            }

    @app.callback(
        Output("ended", "data"),
        Input("wanted", "data"),
        background=True,
        progress=[Output("progress", "data")],
        interval=150,
        prevent_initial_call=True,
    )
    def wait_for_jobs(wanted: Any) -> list[str]:
        """Retriggering this, even with no keys, gives up the old ticket: that is Cancel."""
        return [key for key in wanted[:100] if isinstance(key, str)] if isinstance(wanted, list) else []

    # These answer through set_props: Dash holds back whatever depends on a running background callback.
    for name, source in {
        "start": Input("clears", "data"),
        "drawn": Input("drawn", "data"),
        "ended": Input("ended", "data"),
        "progress": Input("progress", "data"),
        "chosen": Input({"setting": ALL}, "value"),
    }.items():
        app.clientside_callback(
            ClientsideFunction("deck", name), source, prevent_initial_call=name != "start"
        )
