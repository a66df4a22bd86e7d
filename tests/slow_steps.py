"""Steps for testing workers. They leave marks in a folder, and wait there for leave to finish."""

import os
import time
from pathlib import Path

from compute.problem import Problem
from compute.steps import progress, step


@step("Waiting at the gate", lambda *_: 1)
def gate(folder):
    Path(folder, f"started-{os.getpid()}-{time.time_ns()}").touch()
    while not Path(folder, "open").exists():
        progress(0.5)
        time.sleep(0.02)
    return "through"


@step("Failing", lambda *_: 1)
def failing(folder, expected):
    raise Problem("As expected.", setting="seed") if expected else ValueError(f"secret {folder}")
