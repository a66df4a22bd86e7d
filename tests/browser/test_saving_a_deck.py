"""Handing an analysis to a colleague."""

from pathlib import Path

from helpers import Server, until
from playwright.sync_api import expect

SAMPLE = Path(__file__).parent.parent / "samples" / "shops.deck"


def test_a_deck_is_opened_by_the_command_saved_from_the_menu_and_chosen_elsewhere(visit, tmp_path, capfd):
    with Server(SAMPLE, CLUSTERDECK_HOME=str(tmp_path)) as first:
        said = []
        until(lambda: said.append(capfd.readouterr().out) or f"{first.url}/?" in "".join(said))
        one = visit(first.url).open("/clusters?" + "".join(said).partition(f"{first.url}/?")[2].split()[0])
        name = one.page.get_by_label("Name of cluster 1")
        name.fill("Large")
        one.changes(lambda: name.press("Enter"))
        saved = one.download("Save analysis (.deck)").read_bytes()
        one.page.goto("about:blank")

    other = visit().open("/dbscan?data=moons")
    other.upload("q1.deck", saved)
    expect(other.headline).to_contain_text("2 clusters")
    expect(other.page.locator("#data-name")).to_have_text("shops.csv")
    expect(other.page.locator("#panel-map .edited")).to_contain_text("merged Small")
    expect(other.page.locator("#panel-map")).to_contain_text("Large")
