"""Steps for testing workers. They leave marks in a folder, and wait there for leave to finish."""

import os
import time
from pathlib import Path

from clusterdeck.compute.engine.steps import progress, step
from clusterdeck.compute.problem import Problem


@step("Waiting at the gate", lambda *_: 1)
def gate(folder, number=0):
    Path(folder, f"started-{os.getpid()}-{time.time_ns()}").touch()
    while not Path(folder, "open").exists():
        progress(0.5)
        time.sleep(0.02)
    return "through"


@step("Waiting long at the gate", lambda *_: 60)
def long_gate(folder, number=0):
    return gate.function(folder)


@step("Failing", lambda *_: 1)
def failing(folder, expected):
    raise Problem("As expected.", setting="seed") if expected else ValueError(f"secret {folder}")


@step(
    "Waiting at many gates", lambda folder: 3, parts=lambda folder: [gate.call(folder, i) for i in range(50)]
)
def gates(folder):
    return [gate(folder, i) for i in range(50)]


@step("Taking memory", lambda folder: 1)
def greedy(folder):
    held = b"x" * 1_100_000_000
    return gate(folder), len(held)
