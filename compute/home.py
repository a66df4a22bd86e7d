"""Where Clusterdeck keeps things, and the limits that the environment can change."""

import os
from pathlib import Path

import platformdirs


def folder(name: str, durable: bool = False) -> Path:
    """A private folder. Durable ones stay out of the places that systems clean."""
    default = platformdirs.user_data_dir if durable else platformdirs.user_cache_dir
    path = Path(os.environ.get("CLUSTERDECK_HOME") or default("clusterdeck", appauthor=False)) / name
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def set_up_libraries() -> None:
    """Call before the numerical libraries are imported."""
    # Threads that spin while they wait make small fits thirty times slower once other processes want the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    # Numba's own default is beside the source, which may be read-only.
    if not os.environ.get("NUMBA_CACHE_DIR"):
        os.environ["NUMBA_CACHE_DIR"] = str(folder("compiled"))


def time_limit() -> float:
    return float(os.environ.get("CLUSTERDECK_TIME_LIMIT", 1800))


def cache_limit() -> int:
    return int(float(os.environ.get("CLUSTERDECK_CACHE_GB", 8)) * 1e9)
