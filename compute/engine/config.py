"""How this process is set up: its folders, its limits and how it is hosted.

The environment is only where users state it. A process that starts another hands it its `Config`.
"""

import functools
import math
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import platformdirs

from clusterdeck.compute.problem import Problem

ROOT = Path(__file__).parents[2]  # the package's folder


@dataclass(frozen=True)
class Config:
    """docs/hosting.md has the variables. Limits are in seconds and bytes; None leaves them to `shared`."""

    home: Path | None = None  # None for the platform's per-user folders
    shared: bool = False  # whether people at other machines can reach the server
    embedded: bool = False  # whether it serves one `show()`, perhaps inside a notebook's page
    listening: str = ""  # as http://address:port
    public_url: str = ""
    prefix: str = ""  # empty, or the path that the app is served under, as /name
    password: str = ""
    redis_url: str = ""
    takes_uploads: bool = True
    upload_days: float | None = None  # how long new uploads are kept; 0 or None is for good
    # Hub names and folders that a link's `encoder` may name, beside the defaults.
    models: tuple[str, ...] = ()
    cache_limit: int = 8_000_000_000
    job_seconds: float | None = None
    job_bytes: float | None = None
    upload_bytes: float | None = None

    @property
    def time_limit(self) -> float:
        return self.job_seconds or (600 if self.shared else 3600)

    @property
    def memory_limit(self) -> float:
        return self.job_bytes or _machine_memory() * (0.3 if self.shared else 0.7)

    @property
    def upload_quota(self) -> float:
        usual = 20e9 if self.shared else math.inf
        return usual if self.upload_bytes is None else self.upload_bytes


@functools.cache
def _machine_memory() -> int:
    import psutil

    return psutil.virtual_memory().total


def _checking_certificates(url: str) -> str:
    """Left to themselves, Celery checks no certificate, and redis before 6.0 not the host's name."""
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(query))
    if options["ssl_cert_reqs"] != "none":
        options.setdefault("ssl_check_hostname", "true")
    return f"{address}?{urlencode(options)}"


def _text(name: str) -> str:
    return os.environ.get(f"CLUSTERDECK_{name}", "")


def _number(name: str, unit: float = 1) -> float | None:
    try:
        return float(_text(name)) * unit if _text(name) else None
    except ValueError:
        raise Problem(f"CLUSTERDECK_{name} is “{_text(name)}”.", "Set it to a plain number.") from None


def from_environment() -> Config:
    return Config(
        home=Path(_text("HOME")) if _text("HOME") else None,
        public_url=_text("URL"),
        password=_text("PASSWORD"),
        redis_url=_checking_certificates(_text("REDIS_URL")),
        upload_days=_number("UPLOAD_DAYS"),
        models=tuple(filter(None, map(str.strip, _text("MODELS").split(",")))),
        cache_limit=int(_number("CACHE_GB", 1e9) or Config.cache_limit),
        job_seconds=_number("TIME_LIMIT"),
        job_bytes=_number("MEMORY_GB", 1e9),
        upload_bytes=_number("UPLOADS_GB", 1e9),
    )


_chosen: Config | None = None


def use(config: Config) -> None:
    """For the rest of this process. Only processes that are Clusterdeck's own call this."""
    global _chosen
    _chosen = config


def current() -> Config:
    return _chosen or from_environment()


def folder(name: str, durable: bool = False) -> Path:
    """A private folder. Durable ones stay out of the places that systems clean."""
    default = platformdirs.user_data_dir if durable else platformdirs.user_cache_dir
    path = Path(current().home or default("clusterdeck", appauthor=False)) / name
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def set_up_libraries() -> None:
    """Call before the numerical libraries are imported, and never in a user's own process."""
    # Threads that spin while they wait make small fits thirty times slower once other processes want the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "10")
    # For UMAP's compiled code: numba's own default is beside the source, which may be read-only.
    if not os.environ.get("NUMBA_CACHE_DIR"):
        os.environ["NUMBA_CACHE_DIR"] = str(folder("compiled"))
