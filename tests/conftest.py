import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from clusterdeck.compute.engine import config, uncompiled

# Compiled code is kept between runs, since UMAP alone takes most of a minute. Everything else starts empty.
os.environ.pop("CLUSTERDECK_HOME", None)
os.environ.pop("CLUSTERDECK_REDIS_URL", None)
os.environ.pop("CLUSTERDECK_URL", None)
config.set_up_libraries()
uncompiled.leave_unused_uncompiled()
if "PYTEST_XDIST_WORKER" in os.environ:  # the other core is taken, and a fit would wait for its thread there
    for library in ("OMP", "OPENBLAS"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
# Each process that runs tests has a home of its own, so they share no upload, result or lock.
HOME = os.environ["CLUSTERDECK_HOME"] = tempfile.mkdtemp(prefix="clusterdeck-tests-")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# These go first, after the browser's, so that neither process ends on a long file while the other idles.
LONG = ("test_lessons", "test_suggest", "test_gaps", "test_pages", "test_deleting", "test_pool")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (item.path.parent.name != "browser", item.path.stem not in LONG))


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A test may not be skipped in CI: {report.longrepr[2]}"
    return report
