import pytest
from flask import Flask
from helpers import among_strangers, drawn, link, same_partition

from clusterdeck import app
from clusterdeck.components.frame import lesson
from clusterdeck.components.server import warming
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.analysis import links
from clusterdeck.compute.engine import steps, store
from clusterdeck.compute.teaching import animations, lessons
from clusterdeck.pages import PAGES

# What each answer's words rest on. Its numbers are filled in from the same results.
CLAIMS = {
    ("nearest-centre", 2): "90 and 90 points, with an ARI of 1.00 against 0.21",
    ("nearest-centre", 3): "k-means scores -0.01, no better than chance. DBSCAN scores 1.00",
    ("nearest-centre", 4): "k-means scores 0.58. DBSCAN scores 0.96",
    ("core-border-noise", 3): "counts 2 points",
    ("core-border-noise", 4): "5 core points, 1 border, 0 noise",
    ("predict", 1): "from 17 clusters and 41 noise points to 2 and 4",
    ("predict", 2): "leaving 1 cluster. The 4 far",
    ("predict", 3): "8 clusters and 20 noise",
    ("one-density", 2): "8 points, but everything joins into 1 cluster",
    ("one-density", 3): "all 3 groups",
    ("one-density", 4): "Just 1, holding 153 of the 155",
    ("one-density", 5): "yes: 2 clusters",
    ("dendrogram", 1): "0 and 2 at 0.201, then 5 and 9 at 0.369",
    ("dendrogram", 3): "7: one for each",
    ("linkage", 3): "connected (25 and 10); Ward (19 and 16)",
    ("soft-assignments", 2): "from 0.62 to 1.00",
    ("soft-assignments", 3): "tied (970) beats full (991)",
    ("soft-assignments", 5): "until 0 tumours are ambiguous although ARI is only 0.77",
    ("maps", 3): "The data gives 0 clusters",
    ("maps", 4): "Arbitrary cuts: no gap parts these clusters",
    ("maps", 5): "falls from 0.90 to 0.37",
    ("useful", 1): "calling 49% of the points noise",
}


@pytest.mark.parametrize(("name", "number"), CLAIMS)
def test_the_answers_hold(name, number):
    assert CLAIMS[name, number] in lessons.all_lessons()[name].steps[number - 1].filled()


def test_umap_invents_clusters():
    found = lessons.all_lessons()
    assert link(str(found["maps"].steps[2].query(True))).clustering.fit.clusters > 1


def test_after_warming_no_lesson_waits_on_a_job(monkeypatch):
    # All examples are warmed by the same line, and the largest alone would take half a minute.
    monkeypatch.setattr(warming, "BUILTINS", [name for name in warming.BUILTINS if name != "cells"])
    store.clear_memory()  # as in a new process: an earlier test may have deleted from disk what is remembered
    assert app.main(["warm", "http://127.0.0.1:8050/deck/kmeans?data=chain"]) == 0
    store.clear_memory()
    found, pages = lessons.all_lessons(), {page.path: page for page in PAGES}
    assert len(found) == 10
    addresses = [
        lesson.address(name, one, number + 1, shown)
        for name, one in found.items()
        for number in range(len(one.steps))
        for shown in (False, True)
    ]
    for address in ["/lessons?", "/kmeans?data=chain", "/?data=iris", *addresses]:
        path, _, search = address.partition("?")
        with Flask(__name__).test_request_context(), steps.quick(0):
            shown = draw(pages[path], Request(search=search), lambda call: None)
        assert shown["jobs"] == [] and not shown["extras"], address


def test_the_largest_example_opens():
    analysis = link("data=cells&sample=500")
    assert analysis.data.roles.truth and analysis.clustering.fit.clusters > 1


@pytest.mark.parametrize(
    ("second", "mistake"),
    [
        ('link = "/dbscan?dbscan.eps=wide"\nanswer = ""', "step 2: “wide” is not a valid dbscan.eps"),
        ('link = "/"\nanswer = "{clustres}"', "step 2: The answer's {clustres} is not known"),
        ('link = "/"', "step 2, answer: Field required"),
        ('link = "/nowhere"\nanswer = ""', "step 2: there is no page /nowhere"),
        ('link = "/"\nanswer = ""\npanels = ["tree"]', "step 2: / has no panel tree"),
        ("link = /", "line 8"),
        ('link = "/"\nanswer = ""\nthen = "kmeans.kk=2"', "step 2: There is no setting “kmeans.kk”"),
        ('link = "/"\nanswer = "{group_noise}"', "step 2: The answer's {group_noise} needs a group"),
    ],
)
def test_a_mistake_in_a_lecturers_lesson_is_reported_with_its_step(tmp_path, monkeypatch, second, mistake):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    first = 'title = "Mine"\n[[step]]\nquestion = "?"\nlink = "/"\nanswer = "!"\n[[step]]\nquestion = "?"\n'
    (lessons.own_folder() / "mine.toml").write_text(first + second)
    found = lessons.all_lessons()["mine"]
    assert mistake in str(
        lesson.mistake("mine", found, PAGES) if isinstance(found, lessons.Lesson) else found
    )


BY_PATH = {page.path: page for page in PAGES}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a lesson of one step into a lecturer's folder, with its file's name as its title."""
    monkeypatch.setattr(lessons, "own_folder", lambda: tmp_path)

    def write(stem, link="/kmeans?data=moons&kmeans.k=2", answer="!", more=""):
        step = f'[[step]]\nquestion = "?"\nlink = "{link}"\nanswer = "{answer}"\n{more}'
        (tmp_path / f"{stem}.toml").write_text(f'title = "{stem}"\n{step}')
        return lessons.find(stem)

    return write


def gallery():
    with steps.quick(float("inf")):
        shown = drawn(BY_PATH["/lessons"], "")
    return shown["panel-gallery-top"] + shown["panel-gallery-bottom"]


@pytest.mark.parametrize(
    ("shared", "path"),
    [
        ("https://example.org/teach/deck/dbscan", "/dbscan"),
        ("https://example.org/clusters/", "/"),
        ("https://example.org/clusters/clusters", "/clusters"),
        ("http://127.0.0.1:8050", "/"),
        ("/deck/kmeans", "/kmeans"),
        ("/kmeans/", "/kmeans"),
    ],
)
def test_a_link_from_share_may_carry_a_prefix(write, shared, path):
    found = write("mine", f"{shared}?data=moons")
    assert lesson.mistake("mine", found, PAGES) is None
    assert lesson.address("mine", found, 1).startswith(f"{path}?data=moons")


def test_files_that_differ_only_by_number_all_open(write):
    for stem in ("1-week", "2-week", "10-week", "3-exam", "maps"):
        write(stem)
    found = lessons.all_lessons()
    assert list(found)[10:] == ["1-week", "2-week", "exam", "10-week"]
    assert all(lessons.find(name) is one for name, one in found.items())
    assert lessons.find("week").title == "2-week" and lessons.find("3-exam") is found["exam"]
    assert "maps.toml replaces the built-in lesson" in gallery() and found["maps"].title == "maps"


def test_a_file_that_cannot_be_read_stops_nothing_else(write, tmp_path):
    write("mine")
    (tmp_path / ".#mine.toml").symlink_to("lecturer@laptop.1234")
    (tmp_path / "._mine.toml").write_bytes(b"\x00\x05\x16\x07\xff")
    (tmp_path / "moved.toml").symlink_to("elsewhere.toml")
    (tmp_path / "folder.toml").mkdir()
    (tmp_path / "notepad.toml").write_text('title = "Mine"', "utf-16")
    shown = gallery()
    assert all(text in shown for text in ("11. mine", "moved.toml: ", "folder.toml: ", "not in UTF-8"))
    assert "mine.toml" not in shown


@pytest.mark.parametrize(
    ("search", "more", "mistake"),
    [
        ("data=mons", "", "There is no data set “mons”"),
        ("data=moons", 'then = "data=ring"', "There is no data set “ring”"),
        ("data=moons&features=x,z", "", "“z”"),
        ("data=moons", 'group = "left"', "There is no group “left”"),
    ],
)
def test_wrong_data_is_reported_on_the_page(write, search, more, mistake):
    write("mine", f"/kmeans?kmeans.k=2&{search}", more=more)
    shown = gallery()
    assert "mine, step 1: " in shown and mistake in shown and "11. mine" in shown


def test_strangers_are_not_told_the_folder(write, tmp_path, monkeypatch):
    among_strangers(monkeypatch)
    assert "the folder that the server names" in (shown := gallery()) and tmp_path.name not in shown


def test_a_count_takes_the_place_of_a_height(write):
    cut = "/dendrogram?data=eleven-points&hierarchical.height=0.7"
    more = 'then = "hierarchical.k=3"\nvariants = { high = "hierarchical.height=4.5" }'
    found = write("mine", cut, "{before.clusters}, {clusters}, {high.clusters}", more)
    assert found.steps[0].filled() == "7, 3, 2"


def bar(name, number, change=lambda query: query):
    found = lessons.find(name)
    path, _, search = lesson.address(name, found, number, revealed=True).partition("?")
    with steps.quick(float("inf")):
        return drawn(BY_PATH[path], change(link(search).settings.query))["lesson"]


@pytest.mark.parametrize(
    ("name", "number", "changes", "stays"),
    [
        ("predict", 1, {"dbscan.eps": 0.3}, False),
        ("predict", 1, {"dbscan.eps": None}, False),
        ("predict", 1, {"scale": "standard"}, False),
        ("predict", 1, {"dbscan.eps": "0.220", "row": 3, "present": 1}, True),
        ("core-border-noise", 1, {"row": 5}, False),
        ("maps", 2, {"map": "pca"}, False),
    ],
)
def test_an_answer_stays_only_with_its_picture(name, number, changes, stays):
    shown = bar(name, number, lambda query: query.changed(changes))
    assert ('"answer"' in shown) == stays and ("Bring it back" in shown) != stays


def test_a_link_from_share_keeps_its_answer():
    for name, found in lessons.all_lessons().items():
        for number in range(1, len(found.steps) + 1):
            shown = bar(name, number, lambda query: links.pinned(link(str(query))))
            assert '"answer"' in shown, (name, number)


@pytest.mark.parametrize("data", ["eleven-points", "chain", "stretched", "moons-outliers"])
@pytest.mark.parametrize("method", ["dbscan", "kmeans&kmeans.k=4", "gmm&gmm.k=3", "hierarchical&sample=40"])
def test_each_walk_ends_in_the_real_fit(data, method):
    analysis = link(f"data={data}&method={method}")
    frames = frames_of(analysis)
    assert same_partition(frames[-1].labels, analysis.clustering.fit.labels) and len(frames) > 1


def test_a_point_marked_noise_is_claimed_later():
    frames = frames_of(link("data=eleven-points&dbscan.eps=0.8&dbscan.min_samples=3"))
    claimed = [
        row for row in range(11) if frames[-1].labels[row] >= 0 and any(f.labels[row] == -1 for f in frames)
    ]
    assert claimed and frames[-1].hollow[claimed].all() and any("claims" in frame.text for frame in frames)


def frames_of(analysis):
    clustering = analysis.clustering
    return animations.frames(
        clustering.space, clustering.method.name, (*clustering.resolved.items(), ("seed", 42))
    )
