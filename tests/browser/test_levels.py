import re

from helpers import link
from playwright.sync_api import expect


def test_levels_groups_and_the_way_to_leidens_page(visit):
    one, levels = visit().open("/?data=iris&map=pca"), link("data=iris").clustering.levels
    for level in ("fine", "coarse"):
        one.press(f"{level.capitalize()} · {levels[level].clusters}")
        expect(one.headline).to_contain_text(f"{levels[level].clusters} clusters")
    one.type("groups", "6-7")
    assert one.setting("level") is None
    expect(one.headline).to_contain_text(re.compile("[67] clusters"))

    one.open("/leiden?data=wine&map=pca")
    cells = link("data=wine&method=leiden").clustering.grid.table()
    four = next(cell for cell in cells if cell["resolution"] == 4)
    one.changes(lambda: one.click("agreement", 2, 0.5))
    assert one.setting("leiden.resolution") == "4"
    expect(one.headline).to_contain_text(f"{four['clusters']} clusters")
