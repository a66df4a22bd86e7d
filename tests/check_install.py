"""Check that an installed command serves pages with their assets and runs fits: check_install.py COMMAND"""

import json
import os
import re
import subprocess
import sys
import tempfile

from helpers import Server, draw, until

with tempfile.TemporaryDirectory() as elsewhere:
    command, environment = sys.argv[1], {"CLUSTERDECK_HOME": elsewhere}
    with Server(command=[command], cwd=elsewhere, **environment) as server:
        assets = re.findall(r'"(/assets/[^"]+)"', server.request("GET", "/")[1].decode())
        assert len(assets) > 5 and all(server.request("GET", asset)[0] == 200 for asset in assets)
        address = {"path": "/dbscan", "search": "data=six-points&lesson=core-border-noise&reveal=1"}
        until(lambda: not draw(server, address)["jobs"])
        assert "its circle holds 4 points" in str(draw(server, address))
    arguments = [
        command,
        "run",
        "breast-cancer",
        "method=kmeans",
        "kmeans.k=2",
        "map=pca",
        "--out",
        "report.html",
    ]
    printed = subprocess.run(
        arguments, cwd=elsewhere, env=os.environ | environment, capture_output=True, check=True
    )
    assert json.loads(printed.stdout)["sizes"] == [375, 194]
    python = os.path.join(os.path.dirname(command), "python")
    code = (
        "import importlib.util, urllib.request, clusterdeck\n"
        "assert not any(map(importlib.util.find_spec, ['app', 'assets', 'components', 'compute', 'pages']))\n"
        "with clusterdeck.show([[1, 2], [1, 3], [8, 9], [9, 9]], display=False, kmeans__k=2) as view:\n"
        "    assert urllib.request.urlopen(view.url).status == 200 and view.result.labels.tolist() == [0, 0, 1, 1]"
    )
    subprocess.run([python, "-c", code], cwd=elsewhere, env=os.environ | environment, check=True)
print("The installed command works:", command)
