"""`clusterdeck.show`, from a real kernel and from plain scripts."""

import ast
import html
import re
import subprocess
import sys

import psutil
import pytest
from helpers import two_blobs, until
from jupyter_client.manager import start_new_kernel
from playwright.sync_api import expect

FRAME = f"""
import pandas as pd, clusterdeck
frame = pd.DataFrame({two_blobs().tolist()}, [f"Quetzal {{i}}" for i in range(200)], ["a", "b"])
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("CLUSTERDECK_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path / "disk"))
    (tmp_path / "disk").mkdir()
    return tmp_path / "disk"


def traces(home):
    return [path for path in home.rglob("*") if path.is_file() and b"Quetzal" in path.read_bytes()]


def all_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return until(lambda: not any(map(alive, processes)), 30)


def test_a_kernel_clusters_shows_and_reads_back(visit, home, tmp_path):
    manager, client = start_new_kernel(cwd=tmp_path)

    def cell(code):
        outputs = {}
        reply = client.execute_interactive(
            code, output_hook=lambda m: outputs.update(m["content"].get("data", {}))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return outputs

    def value(code):
        return ast.literal_eval(cell(code)["text/plain"])

    try:
        assert "2 clusters" in cell(f"{FRAME}\nclusterdeck.cluster(frame)")["text/html"]
        inline = cell("view = clusterdeck.show(frame, kmeans__k=2, scale='none')")["text/html"]
        url = html.unescape(re.search(r'src="([^"]+)"', inline)[1])
        assert url == value("view.url") and value("len(view.selection)") == 0
        origin = url[: url.index("/?")]
        one = visit(origin)
        (tmp_path / "notebook.html").write_text(inline)
        one.page.goto((tmp_path / "notebook.html").as_uri())
        expect(one.page.frame_locator("iframe").locator(".headline")).to_contain_text(
            "2 clusters", timeout=one.patience
        )

        manager.interrupt_kernel()
        one.open(url.removeprefix(origin)).type("kmeans.k", 3)
        one.drag("map", (4, 4), (12, 4), (12, 11.5), (4, 11.5))
        one.tab("Clusters")
        one.page.get_by_label("Name of cluster 0").fill("Mine")
        one.changes(lambda: one.page.keyboard.press("Enter"))
        assert value("view.selection.tolist()") == [f"Quetzal {i}" for i in range(100, 200)]
        assert value(
            "view.result.labels.equals(clusterdeck.cluster(frame, kmeans__k=3, scale='none').labels)"
        )
        one.page.close()

        family = psutil.Process(manager.provisioner.pid).children(recursive=True)
        assert traces(home) and len(family) > 2
        cell("view.close()")
        assert all_gone(family) and not traces(home)
        assert value("view.result.profiles()['name'].tolist()") == ["Mine", "Cluster 1", "Cluster 2"]
        assert value("len(view.selection)") == 100 and not traces(home)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize("ending", ["ends", "is killed"])
def test_a_script_with_no_guard_leaves_nothing(home, tmp_path, ending):
    script = tmp_path / "plain.py"
    script.write_text(
        f"{FRAME}\nimport urllib.request, webbrowser\n"
        "webbrowser.open = lambda url: print('opened', flush=True) or True\n"
        "view = clusterdeck.show(frame)\n"
        "print(urllib.request.urlopen(view.url).status, view.result.labels.nunique(), flush=True)\ninput()\n"
    )
    with subprocess.Popen(
        [sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["opened\n", "200 2\n"]
        family = psutil.Process(process.pid).children(recursive=True)
        assert traces(home)
        if ending == "ends":
            assert process.communicate("\n")[0] == "" and process.returncode == 0
        else:
            process.kill()
    assert all_gone(family) and not traces(home)
