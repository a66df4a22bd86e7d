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


def keep_compiled_code() -> None:
    """Call before numba is imported: its default is beside the source, which may be read-only."""
    if not os.environ.get("NUMBA_CACHE_DIR"):
        os.environ["NUMBA_CACHE_DIR"] = str(folder("compiled"))


def time_limit() -> float:
    return float(os.environ.get("CLUSTERDECK_TIME_LIMIT", 1800))


def cache_limit() -> int:
    return int(float(os.environ.get("CLUSTERDECK_CACHE_GB", 8)) * 1e9)
