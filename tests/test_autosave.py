"""Work on an upload saves itself, for each visitor apart, and no slip destroys it."""

import io
import itertools
import json
import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from flask import Flask
from helpers import ROOT, among_strangers, link, same_partition

from clusterdeck.components.server import routes, saving
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config, store
from clusterdeck.compute.saved import editing
from clusterdeck.compute.settings.query import Query

# Four groups of three, at the corners of a wide box.
TABLE = "a,b\n" + "".join(f"{x + i}.5,{y + i % 2}.25\n" for x in (0, 90) for y in (0, 30) for i in range(3))
NAMED = "kmeans.k=4&name=0.1.2:Near&name=9.10.11:Far"
lines = itertools.count()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    among_strangers(monkeypatch)


class Person:
    def __init__(self, cookie):
        app = Flask(__name__)
        app.register_blueprint(routes.api)
        app.register_blueprint(saving.api)
        self.client = app.test_client()
        self.client.set_cookie("clusterdeck", cookie)

    def upload(self, name="box.csv"):
        return self.client.put(f"/api/uploads?name={name}", data=TABLE).json["id"]

    def ask(self, what, body=None):
        return self.client.post(f"/api/work/{what}", json=body).json

    def latest(self, id):
        work = self.ask(f"latest/{id}")["work"]
        return work and work["search"].removeprefix(f"data={id}").removeprefix("&")

    def recent(self):
        return [work["search"].partition("&")[2] for work in self.ask("recent")["work"]]

    def chooses(self, id):
        tab = Tab(self, id, self.latest(id) or "", own=True)
        tab.sends(tab.settings, ["data"])
        return tab


class Tab:
    def __init__(self, person, id, settings="", own=False):
        self.person, self.id, self.settings, self.number = person, id, settings, 0
        self.visit = {"line": f"t{next(lines)}", "own": own, "began": f"data={id}&{settings}"}

    def sends(self, settings, changed=(), **more):
        self.number += 1
        search = f"data={self.id}&{settings}"
        visit = self.visit | {"search": search, "changed": list(changed), "number": self.number} | more
        answer = self.person.ask("follow", visit)
        if answer.get("saved"):
            self.visit |= {"own": answer["own"], "began": search}
        self.settings = settings
        return answer

    def changes(self, settings):
        before, after = (Query.parse(text).texts() for text in (self.settings, settings))
        self.sends(settings, [key for key in before | after if before.get(key) != after.get(key)])
        return self

    def is_drawn(self):
        analysis = link(f"data={self.id}&{self.settings}")
        return analysis.clustering.plain.labels, self.sends(self.settings, drawn=True)


def files():
    return {path.name: path.read_bytes() for path in config.folder("work").glob("*/*")}


def worked(cookie="me", settings=NAMED):
    person = Person(cookie)
    person.chooses(id := person.upload()).changes(settings)
    return person, id


def test_the_same_bytes_bring_back_the_work_and_no_copy():
    me, id = worked(settings=f"read.header=yes&ignore=b&{NAMED}&row=3&present=1")
    assert me.upload() == id and len(os.listdir(config.folder("uploads"))) == 1
    assert me.latest(id) == me.latest(me.upload("renamed.csv")) == f"read.header=yes&ignore=b&{NAMED}"
    assert me.ask("recent")["work"][0]["holds"] == "“Near”, “Far”"


def test_choosing_a_file_again_renews_it(monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "7")
    (me, id), start = worked(), time.time()
    for day in (6, 12):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * uploads.DAY)
        uploads.tidy()
        assert me.upload() == id and me.recent() == [NAMED]
    monkeypatch.setattr(time, "time", lambda: start + 20 * uploads.DAY)
    assert me.recent() == []
    uploads.tidy()
    assert not files()


def test_a_fresh_start_a_bare_address_and_a_second_tab_leave_the_work():
    me, id = worked()
    stray = Tab(me, id)
    assert stray.sends("")["other"]["search"] == f"data={id}&{NAMED}"
    stray.changes("kmeans.k=2")
    assert me.latest(id) == NAMED
    one, two = me.chooses(id), me.chooses(id)
    one.changes(f"{NAMED}&name=3.4.5:Up")
    two.changes(f"{NAMED}&color=a")
    assert me.recent() == [f"{NAMED}&color=a", f"{NAMED}&name=3.4.5:Up", "kmeans.k=2"]
    Tab(me, id, own=True).sends("", ["data"])
    assert me.latest(id) == "" and len(me.recent()) == 3
    for k in range(3, 12):
        Tab(me, id, own=True).changes(f"kmeans.k={k}")
    assert me.recent()[5:7] == [f"{NAMED}&color=a", f"{NAMED}&name=3.4.5:Up"]


def test_a_rename_replaces_but_losing_the_names_keeps_them():
    me, id = worked()
    tab = me.chooses(id).changes(renamed := NAMED.replace("Far", "Away"))
    assert me.recent() == [renamed]
    tab.changes("read.transpose=yes")
    assert me.recent() == ["read.transpose=yes", renamed]
    tab.changes(renamed)
    tab.sends("kmeans.k=9", ["kmeans.k"], number=1)  # overtaken on its way
    assert me.recent() == [renamed]


def test_looking_at_a_link_writes_nothing():
    (_, id), student = worked(), Person("student")
    before, tab = files(), Tab(student, id, NAMED)
    assert tab.is_drawn()[1] == {}
    tab.changes(f"{NAMED}&row=2").sends(NAMED, path="/dbscan")
    assert files() == before and student.recent() == [] and student.latest(id) is None


@pytest.mark.parametrize("own_upload", [True, False])
def test_clicking_around_in_a_link_changes_the_work_of_neither(own_upload):
    theirs = "kmeans.k=2&name=0.1.2:Left"
    (me, mine), (colleague, id) = worked(), worked("colleague", theirs)
    tab = Tab(me, mine if own_upload else id, theirs).changes(f"{theirs}&color=b")
    assert (me.latest(mine), colleague.recent()) == (NAMED, [theirs])
    tab.changes(both := f"{theirs}&name=9.10.11:Right")
    assert me.recent() == [both, NAMED] and colleague.recent() == [theirs]
    assert me.latest(mine) == (both if own_upload else NAMED)


def test_a_link_to_the_same_bytes_leaves_an_untouched_upload_as_it_is():
    (_, theirs), me = worked("colleague"), Person("me")
    me.chooses(mine := me.upload())
    Tab(me, theirs, NAMED).changes(f"{NAMED}&color=b")
    assert me.latest(mine) == "" and me.recent() == [f"{NAMED}&color=b"]


def test_deleting_removes_ones_work_though_another_holds_the_bytes():
    (colleague, theirs), (me, id) = worked("colleague"), worked()
    before = {name: text for name, text in files().items() if theirs.encode() in text}
    changes, _ = editing.edit(link(f"data={id}&{NAMED}"), editing.Wanted(kind="merge", clusters=(0, 1)))
    me.chooses(id).changes(f"{NAMED}&edits={changes['edits']}").is_drawn()
    Tab(Person("student"), id, NAMED).changes("kmeans.k=3")
    assert me.ask("recent")["work"][0]["holds"] == "3 clusters · “Near”, “Far” · 1 edit"
    assert me.client.delete(f"/api/uploads/{id}").status_code == 200
    assert files() == before and me.latest(me.upload()) is None and colleague.recent() == [NAMED]


def test_the_clusters_come_back_as_they_were_after_a_default_changes(monkeypatch):
    me, id = worked(settings="color=a")
    before, answer = me.chooses(id).is_drawn()
    assert "as_they_were" not in answer | me.chooses(id).is_drawn()[1]
    assert me.latest(id) == "color=a"
    monkeypatch.setitem(SETTINGS, "groups", replace(SETTINGS["groups"], default="7"))
    now, answer = me.chooses(id).is_drawn()
    assert not same_partition(now, before)
    assert np.array_equal(link(answer["as_they_were"]).clustering.plain.labels, before)


def test_on_ones_own_machine_work_follows_the_file_and_show_keeps_nothing(monkeypatch):
    monkeypatch.setattr(config, "current", lambda: replace(config.from_environment(), embedded=True))
    me, id = worked()
    assert not files() and me.recent() == []
    monkeypatch.setattr(config, "current", config.from_environment)
    uploads.delete(uploads.find(id))
    me, id = worked()
    other = Person("another browser")
    assert other.recent() == []  # it may be another account's
    assert other.upload() != id and other.recent() == [NAMED]


def test_a_failed_save_is_told_and_loses_nothing(monkeypatch):
    me, id = worked()
    tab = me.chooses(id)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "could not be saved" in tab.sends("kmeans.k=2", ["kmeans.k"])["message"]
    assert "malformed" in tab.sends("", line="../x")["message"]
    assert me.recent() == [NAMED]


def test_a_journal_in_format_1_opens_and_a_later_one_is_left_alone(monkeypatch):
    monkeypatch.setattr(config, "current", config.from_environment)
    monkeypatch.setattr(uploads.secrets, "token_hex", lambda size: "ab" * size)
    upload = uploads.save(io.BytesIO(TABLE.encode()), "box.csv", "", len(TABLE))
    folder = config.folder("work") / store.tag(upload.digest)
    shutil.copytree(ROOT / "tests" / "samples" / "journal-1", folder)
    me = Person("me")
    assert me.latest(upload.id) == NAMED
    assert me.ask("recent")["work"][0]["holds"] == "4 clusters · “Near”, “Far”"
    answer = me.chooses(upload.id).is_drawn()[1]
    names = link(answer.get("as_they_were", f"data={upload.id}&{NAMED}")).names
    assert [names.of(c) for c in names.clustering.plain.labels[[0, 11]]] == ["Near", "Far"]
    (folder / "local.journal").write_text(later := json.dumps({"format": 2}))
    assert "newer Clusterdeck" in Tab(me, upload.id).sends("seed=1", ["seed"])["message"]
    assert (folder / "local.journal").read_text() == later and me.recent() == []
