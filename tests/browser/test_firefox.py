"""The main path in Firefox. Playwright drives only its own build of it, so this goes through Selenium."""

import shutil

import pandas as pd
import pytest
from helpers import two_blobs, until
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait
from visitor import Visitor


@pytest.fixture
def firefox(tmp_path):
    if not (driver := shutil.which("geckodriver")):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)  # the folder named next
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1366, 860)
        yield browser


def test_from_a_file_to_named_clusters_a_link_and_labels(firefox, server, tmp_path):
    def find(selector, text=""):
        """The first visible element with this text, once the page is drawn."""
        script = """const [selector, text] = arguments;
            return document.body.dataset.state === "ready" && [...document.querySelectorAll(selector)]
                .find((one) => one.checkVisibility() && one.textContent.includes(text))"""
        waiting = WebDriverWait(firefox, Visitor.patience / 1000, 0.2)
        return waiting.until(lambda _: firefox.execute_script(script, selector, text), f"{selector}: {text}")

    pd.DataFrame(two_blobs(), columns=["a", "b"]).to_csv(tmp_path / "blobs.csv", index=False)
    firefox.get(f"{server.url}/?data=six-points")
    find(".headline")
    firefox.find_element("id", "file").send_keys(str(tmp_path / "blobs.csv"))
    find("#panel-map .source", "200 rows")

    find("#tune summary").click()
    find("#tune a", "k-means").click()
    find('[id="input-kmeans.k"]').send_keys(Keys.BACKSPACE, "3", Keys.ENTER)
    find(".page-kmeans .headline", "3 clusters")
    find("#panel-map .annotation-text", "2")
    plot = find("#panel-map .nsewdrag")
    across, up = plot.size["width"] // 2 - 3, plot.size["height"] // 2 - 3
    lasso = ActionChains(firefox, 50).move_to_element_with_offset(plot, -across, up).click_and_hold()
    for corner in ((0, up), (0, -up), (-across, -up), (-across, up)):  # the left half
        lasso.move_to_element_with_offset(plot, *corner)
    lasso.release().perform()
    find("#answer", "100 rows selected")

    find("nav a", "Clusters").click()
    find(".rename input").send_keys("Großkunden", Keys.ENTER)
    find(".chip", "Großkunden")
    find("header button", "Share").click()
    firefox.get(find("dialog input").get_property("value"))
    find("#panel-selection", "100 rows selected")

    find("#export summary").click()
    find("#export button", "Labels as CSV").click()
    labels = tmp_path / "blobs-clusters.csv"
    assert until(lambda: labels.exists() and len(labels.read_bytes().splitlines()) == 201)
    assert "Großkunden" in set(pd.read_csv(labels)["cluster_name"])
