import os
import shutil
from contextlib import suppress

import pytest
from helpers import Server
from playwright.sync_api import Error, expect, sync_playwright
from visitor import Visitor

expect.set_options(timeout=120_000)


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CLUSTERDECK_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        found = None
        with suppress(Error):
            found = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
        if not found:
            pytest.skip(
                "needs Chromium: put it on PATH, set CLUSTERDECK_BROWSER, or run `playwright install chromium`"
            )
        yield found


@pytest.fixture(scope="session")
def server(browser):
    with Server() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    visitors = []

    def visit(url=server.url, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield visit
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
