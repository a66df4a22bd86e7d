from drawings import album, written
from playwright.sync_api import expect


def test_a_chosen_folder_is_clustered_and_its_pictures_are_shown(visit, tmp_path):
    folder = written(tmp_path / "patterns", album(30) | {"discs/brökén.jpg": b"no", "notes.txt": b"private"})
    visitor = visit().open("/data?data=iris")
    page = visitor.page
    # So that the page does not start on the model meanwhile.
    page.evaluate(
        "() => { const go = deck.go; deck.go = (changes, how) => go({ ...changes, encoder: 'pixels' }, how); }"
    )
    visitor.changes(lambda: page.set_input_files("#folder", folder))
    expect(page.locator("#panel-preview")).to_contain_text("1 file could not be read: discs/brökén.jpg.")
    expect(page.locator("#data-name")).to_have_text("patterns")

    visitor.open(f"/clusters?data={visitor.setting('data')}&encoder=pixels&method=kmeans&kmeans.k=2&map=pca")
    expect(page.locator(".card .sheet")).to_have_count(2)
    expect(page.locator(".map-pictures img")).to_have_count(0)
    x, y = visitor.plot("map", "(plot) => [plot._fullData[0].x[0], plot._fullData[0].y[0]]")
    page.mouse.move(*visitor.pixel("map", x, y), steps=3)
    expect(page.locator("#tooltip img")).to_have_js_property("naturalWidth", 160)
    ranges = {"xaxis.range": [x - 0.1, x + 0.1], "yaxis.range": [y - 0.1, y + 0.1]}
    visitor.plot("map", "(plot, ranges) => void Plotly.relayout(plot, ranges)", ranges)
    expect(page.locator(".map-pictures img").first).to_have_js_property("naturalWidth", 96)
