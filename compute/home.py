"""Where Clusterdeck keeps things, and the limits that the environment can change."""

import math
import os
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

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
    # For UMAP's compiled code: numba's own default is beside the source, which may be read-only.
    if not os.environ.get("NUMBA_CACHE_DIR"):
        os.environ["NUMBA_CACHE_DIR"] = str(folder("compiled"))


def _number(name: str, alone: float, with_others: float) -> float:
    return float(os.environ.get(f"CLUSTERDECK_{name}") or (with_others if shared() else alone))


def shared() -> bool:
    """Whether people at other machines can reach the server. The command sets this for all its processes."""
    return bool(os.environ.get("CLUSTERDECK_SHARED"))


def redis_url() -> str:
    """Empty, or the address of Redis. With TLS it asks for the certificate to be checked, unless it says not to."""
    url = os.environ.get("CLUSTERDECK_REDIS_URL", "")
    if not url.lower().startswith("rediss://"):
        return url
    # Left to themselves, Celery checks nothing, and redis before 6.0 not the host's name.
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(query))
    if options["ssl_cert_reqs"] != "none":
        options.setdefault("ssl_check_hostname", "true")
    return f"{address}?{urlencode(options)}"


def time_limit() -> float:
    """Seconds for one job."""
    return _number("TIME_LIMIT", 3600, 600)


def memory_limit() -> float:
    """Bytes for one job."""
    import psutil

    total = psutil.virtual_memory().total / 1e9
    return _number("MEMORY_GB", 0.7 * total, 0.3 * total) * 1e9


def cache_limit() -> int:
    return int(_number("CACHE_GB", 8, 8) * 1e9)


def upload_quota() -> float:
    """Bytes for all uploads together."""
    return _number("UPLOADS_GB", math.inf, 20) * 1e9


def upload_days() -> float:
    """How long new uploads are kept; 0 is for good."""
    return _number("UPLOAD_DAYS", 0, 0)
