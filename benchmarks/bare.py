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
    from argparse import Namespace

    sys.path.insert(0, str(Path(__file__).parent.parent))
    from components.server import serve

    options = {"file": None, "public": False, "prefix": None, "no_uploads": False, "no_browser": True}
    serve(create_app, Namespace(host="127.0.0.1", port=int(sys.argv[-1]), **options))
