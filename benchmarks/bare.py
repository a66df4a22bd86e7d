"""The yardstick: a bare Dash app that returns ready-made figures, on the same server with the same settings."""

import json
import os
import sys
from pathlib import Path


def create_app():
    from dash import Dash, Input, Output, dcc, html

    ready = json.loads(Path(os.environ["BARE_FIGURES"]).read_text())  # name -> a list of figures
    count = len(next(iter(ready.values())))
    app = Dash(__name__, assets_folder=os.devnull)
    graphs = [dcc.Graph(f"figure-{i}", style={"height": 600, "width": 680}) for i in range(count)]
    app.layout = html.Div([dcc.Input(next(iter(ready)), id="choice", debounce=True), *graphs])
    app.callback([Output(graph.id, "figure") for graph in graphs], Input("choice", "value"))(
        lambda name: ready[name]
    )
    app.server.route("/healthz")(lambda: "ok")
    return app


if __name__ == "__main__":
    from clusterdeck.components.server.serving import serve
    from clusterdeck.compute.engine.config import Config

    serve(create_app, Config(listening=f"http://127.0.0.1:{sys.argv[-1]}"))
