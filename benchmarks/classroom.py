"""A class on loopback: 150 clients open a warmed lesson at once, then each changes a setting every 2 seconds.

python benchmarks/classroom.py [MINUTES]
"""

import gzip
import http.client
import json
import os
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import measuring
import numpy as np
import orjson
import psutil
from helpers import Server, draw, drawing, stored
from large import drawn_when
from shapes import groups

CLIENTS, PAUSE = 150, 2
LESSON = "data=moons-outliers&dbscan.min_samples=6&lesson=predict&step=2&dbscan.eps="
RADII = [f"{eps:.3f}" for eps in np.linspace(0.1, 0.4, 40)]
LAZY = [
    "/_dash-component-suites/plotly/package_data/plotly.min.js",
    "/_dash-component-suites/dash/dcc/async-graph.js",
]


class Client:
    def __init__(self, port, number):
        self.link = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {
            "Accept-Encoding": "gzip",
            "Cookie": f"clusterdeck={number}",
            "Content-Type": "application/json",
        }
        self.have, self.frame = {}, None

    def ask(self, path, body=None, read=True):
        self.link.request("POST" if body else "GET", path, body and orjson.dumps(body), self.headers)
        response = self.link.getresponse()
        data = response.read()
        assert response.status == 200, (path, response.status)
        return gzip.decompress(data) if read and response.headers["Content-Encoding"] else data

    def open(self):
        for path in [
            *re.findall(r'(?:src|href)="(/[^"]+)"', self.ask("/dbscan").decode()),
            *LAZY,
            "/_dash-layout",
            "/_dash-dependencies",
        ]:
            self.ask(path, read=False)

    def ours(self, eps):
        address = {"path": "/dbscan", "search": LESSON + eps, "have": self.have, "frame": self.frame}
        drawn = orjson.loads(self.ask("/_dash-update-component", drawing(address)))["response"]["drawn"][
            "data"
        ]
        assert not drawn["jobs"]
        self.have, self.frame = (
            self.have | {name: part[0] for name, part in drawn["slots"].items()},
            drawn["frame"],
        )

    def bare(self, eps):
        outputs = [{"id": f"figure-{i}", "property": "figure"} for i in range(2)]
        body = {"output": "..figure-0.figure...figure-1.figure..", "outputs": outputs}
        orjson.loads(
            self.ask(
                "/_dash-update-component",
                body | {"inputs": [{"id": "choice", "property": "value", "value": eps}]},
            )
        )


def lecture(server, change, minutes):
    def student(number):
        client, dice, start = Client(server.port, number), random.Random(number), time.perf_counter()
        client.open()
        change(client, RADII[16])
        opened, waits = time.perf_counter() - start, []
        first = time.perf_counter() + PAUSE * dice.random()
        for turn in range(minutes * 60 // PAUSE):
            time.sleep(max(0, first + turn * PAUSE - time.perf_counter()))
            start = time.perf_counter()
            change(client, dice.choice(RADII))
            waits.append(time.perf_counter() - start)
        return opened, waits

    with ThreadPoolExecutor(CLIENTS) as pool:
        students, memory = [pool.submit(student, number) for number in range(CLIENTS)], []
        for _ in range(minutes):
            time.sleep(60)
            memory.append(f"{measuring.resident(psutil.Process(server.process.pid)) / 1e6:.0f}")
    done = [one.result() for one in students if not one.exception()]
    opening, waits = np.percentile([one[0] for one in done], 95), np.array([one[1] for one in done])
    first_minute = np.percentile(waits[:, : 60 // PAUSE], 95)
    print(f"  failed clients: {CLIENTS - len(done)}; MB at the end of each minute: {', '.join(memory)}")
    print(
        f"  95th percentiles: {opening:.2f} s to open, {first_minute * 1e3:.1f} ms for a change", flush=True
    )
    return opening, first_minute


def identical_requests(server):
    """One Ward fit of this table takes the workers a few seconds; 150 would take minutes."""
    address = {
        "path": "/",
        "search": f"data={stored(groups(20_000, 50))}&map=pca&method=hierarchical&hierarchical.k=12",
    }
    before = [worker.cpu_times().user for worker in server.workers()]

    def student(number):
        jobs = set()
        while waiting := draw(server, address, Cookie=f"clusterdeck={number}")["jobs"]:
            jobs |= set(waiting)
            time.sleep(1)
        return jobs

    with ThreadPoolExecutor(CLIENTS) as pool:
        jobs = set().union(*pool.map(student, range(CLIENTS)))
    spent = sum(worker.cpu_times().user for worker in server.workers()) - sum(before)
    print(f"{CLIENTS} identical cold requests: {len(jobs)} distinct jobs, {spent:.1f} s of worker time")


if __name__ == "__main__":
    minutes, figures = (
        min(int(sys.argv[1]) if sys.argv[1:] else 5, 10),
        Path(os.environ["CLUSTERDECK_HOME"], "figures.json"),
    )
    from clusterdeck.components.server.warming import warm
    from clusterdeck.pages import PAGES

    warm(PAGES, [], lambda text: None)
    with Server("--public") as server:
        slots = {
            eps: drawn_when(server, {"path": "/dbscan", "search": LESSON + eps})["slots"] for eps in RADII
        }
    figures.write_text(
        json.dumps(
            {eps: [json.loads(s[f"graph:{g}"][1]) for g in ("map", "reach")] for eps, s in slots.items()}
        )
    )
    with Server(
        command=[sys.executable, str(Path(__file__).with_name("bare.py"))], BARE_FIGURES=str(figures)
    ) as server:
        print("Bare Dash", flush=True)
        bare = lecture(server, Client.bare, 1)
    with Server("--public") as server:
        time.sleep(12)  # for the workers to start
        identical_requests(server)
        print("Clusterdeck", flush=True)
        ours = lecture(server, Client.ours, minutes)
    print(f"Ratio of 95th percentiles: opening {ours[0] / bare[0]:.2f}, a change {ours[1] / bare[1]:.2f}")
