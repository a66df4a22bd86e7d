import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

from clusterdeck.compute.engine import config

# Compiled code is kept between runs, since UMAP alone takes over a minute. Everything else starts empty.
os.environ.pop("CLUSTERDECK_HOME", None)
os.environ.pop("CLUSTERDECK_REDIS_URL", None)
os.environ.pop("CLUSTERDECK_URL", None)
config.set_up_libraries()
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


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A test may not be skipped in CI: {report.longrepr[2]}"
    return report
