"""A site on Celery with two workers, on loopback: 500 clients follow a warmed lesson, and then 100 bring a file each.

python benchmarks/crowd.py
"""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import numpy as np
import orjson
import pandas as pd
from classroom import LESSON, PAUSE, RADII, Client
from helpers import Redis, Server, Worker, drawing
from large import drawn_when
from shapes import groups

STUDENTS, CHANGES, ANALYSTS = 500, 15, 100
POLL, PATIENCE = 0.15, 600  # seconds; a browser polls as often
CALLBACK = "/_dash-update-component"


class Analyst(Client):
    def upload(self, contents):
        self.link.request("PUT", "/api/uploads?name=own.csv", contents, self.headers)
        response = self.link.getresponse()
        assert response.status == 200, f"upload: {response.status}"
        return orjson.loads(response.read())["id"]

    def wait_for(self, jobs):
        """As the page does: one background callback, polled until any of the jobs ends."""
        body = {
            "output": "ended.data",
            "outputs": {"id": "ended", "property": "data"},
            "inputs": [{"id": "wanted", "property": "data", "value": jobs}],
        }
        ticket = orjson.loads(self.ask(CALLBACK, body))
        polled = f"{CALLBACK}?{urlencode({key: ticket[key] for key in ('cacheKey', 'job')})}"
        while "response" not in (answer := orjson.loads(self.ask(polled, body))):
            time.sleep(POLL)
        assert not (failed := answer["response"]["ended"]["data"]["failed"]), next(iter(failed.values()))[0]

    def see(self, search):
        """Until the page is whole, with its UMAP."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            drawn = orjson.loads(self.ask(CALLBACK, drawing({"search": search})))["response"]["drawn"]["data"]
            texts = "".join(text for _, text in drawn["slots"].values())
            assert '"failure"' not in texts and '"retry"' not in texts, "a panel failed"
            if not drawn["jobs"]:
                assert "drawn with UMAP" in texts, "no map"
                return
            self.wait_for(drawn["jobs"])
        raise TimeoutError("no picture")


def student(port, number):
    client, dice, waits = Client(port, number), np.random.default_rng(number), []
    client.open()
    for eps in dice.choice(RADII, CHANGES):
        time.sleep(2 * PAUSE * dice.random())
        start = time.perf_counter()
        client.ours(eps)
        waits.append(time.perf_counter() - start)
    return waits


def analyst(port, number):
    client, start = Analyst(port, STUDENTS + number), time.perf_counter()
    table = pd.DataFrame(groups(1000, 8, 4, number)).add_prefix("x")
    client.open()
    client.see(f"data={client.upload(table.to_csv(index=False).encode())}")
    return [time.perf_counter() - start]


def together(visit, port, count, what):
    with ThreadPoolExecutor(count) as pool:
        visits = [pool.submit(visit, port, number) for number in range(count)]
    failures = Counter(repr(one.exception())[:100] for one in visits if one.exception())
    waits = [wait for one in visits if not one.exception() for wait in one.result()] or [np.nan]
    median, slow = np.percentile(waits, [50, 95])
    print(f"{count} clients: {failures.total()} failed {dict(failures) or ''}")
    print(f"  {what}: median {median:.3g} s, 95th percentile {slow:.3g} s", flush=True)
    return not failures


if __name__ == "__main__":
    with Redis() as redis:
        os.environ["CLUSTERDECK_REDIS_URL"] = redis.url
        with Worker(()), Worker(()), Server("--public") as server:
            for search in ("", *(LESSON + eps for eps in RADII)):
                drawn_when(server, {"path": "/dbscan", "search": search})
            passed = [
                together(student, server.port, STUDENTS, "a change"),
                together(analyst, server.port, ANALYSTS, "from opening to their own clusters on UMAP"),
            ]
    raise SystemExit(not all(passed))
