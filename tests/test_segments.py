"""The segment table, outcomes, comparisons, the workbook and the report, against pandas by hand."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import drawn, link, stored

import clusterdeck
from clusterdeck.components.export import exports
from clusterdeck.components.export.report import report
from clusterdeck.components.panels.segments import order_menu
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.evaluate import contrasts
from clusterdeck.compute.export import workbook
from clusterdeck.compute.export.script import script
from clusterdeck.compute.export.segments import segment_table
from clusterdeck.pages.clusters import PAGE

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

GROUP = np.repeat([0, 1, 2, -1], [60, 40, 30, 10])
OUTCOMES = ["bought", "renewed", "plan", "revenue"]
SCALE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def customers():
    rng, n = np.random.default_rng(0), len(GROUP)
    return pd.DataFrame(
        {
            "mine": GROUP,
            "age": rng.normal(40 + 9 * GROUP, 3).round(1),
            "spend": np.where(np.arange(n) % 20, rng.gamma(9, 20 + 10 * GROUP).round(2), np.nan),
            "happy": rng.choice(SCALE, n),
            "bought": (rng.random(n) < 0.3 + 0.2 * GROUP).astype(int),
            "renewed": rng.choice(["Yes", "no", None], n),
            "plan": rng.choice(["=basic()", "plus", "<b>pro"], n),
            "revenue": rng.gamma(9, 10, n).round(2),
        }
    )


def analysed(search=""):
    return link(f"data={stored(customers())}&column.name=mine&outcomes={','.join(OUTCOMES)}&map=pca&{search}")


def merged(analysis):
    rows = analysis.data.prepared.rows
    edits = Edits.begun(
        analysis.data.source, links.of_the_fit(analysis), rows, analysis.clustering.fit.labels
    )
    edits = edits.then("merged 1 and 2", rows[analysis.clustering.fit.labels == 2], 1)
    return link(str(links.pinned(analysis).changed({"edits": edits.portable})))


def test_the_figures_are_those_of_pandas():
    frame = customers()
    result = clusterdeck.cluster(frame, column__name="mine", outcomes=OUTCOMES)
    table, groups = result.segments(["age", "spend", "happy"]), frame.groupby("mine")
    expected = {
        "rows": groups.size(),
        "share": groups.size() / 140,
        "bought (rate)": groups["bought"].mean(),
        "renewed (rate)": frame["renewed"].map({"Yes": 1, "no": 0}).groupby(GROUP).mean(),
        "plan = plus (share)": (frame["plan"] == "plus").groupby(GROUP).mean(),
        "revenue (mean)": groups["revenue"].mean(),
        "revenue (share of total)": groups["revenue"].sum() / frame["revenue"].sum(),
        "spend (share of total)": groups["spend"].sum() / frame["spend"].sum(),
        "spend (mean)": groups["spend"].mean(),
        "happy (mean)": (frame["happy"].map(SCALE.index) + 1).groupby(GROUP).mean(),
    }
    assert list(table.index) == [0, 1, 2, -1, "all"] and "age (share of total)" not in table
    for name, values in expected.items():
        assert table[name].iloc[:4].tolist() == pytest.approx(values[[0, 1, 2, -1]].tolist()), name
    assert table.at["all", "spend (mean)"] == pytest.approx(frame["spend"].mean())
    reported = json.loads(json.dumps(result.summary["outcomes"], allow_nan=False))
    assert reported["bought"]["clusters"][1] == {
        "known": 40,
        "rate": pytest.approx(expected["bought (rate)"][1]),
    }
    assert reported["plan"]["noise"]["shares"]["plus"] == pytest.approx(expected["plan = plus (share)"][-1])


def test_an_outcome_is_never_clustered_on_and_travels():
    data = f"data={stored(customers())}&kmeans.k=3"
    analysis = link(f"{data}&features=age,spend,bought&include=revenue&outcomes=bought,revenue")
    assert analysis.data.roles.features == ("age", "spend")
    assert (analysis.clustering.fit.labels == link(f"{data}&features=age,spend").clustering.fit.labels).all()
    assert link(str(links.pinned(analysis))).data.roles.outcomes == ("bought", "revenue")
    assert "outcomes=['bought', 'revenue']" in script(analysis)
    back = analysis.changed(analysis.data.roles.reassigned(["bought"], "feature")).data.roles
    assert (back.of("bought"), back.of("revenue")) == ("feature", "outcome")


def test_edits_of_a_fit_that_used_an_outcome_are_set_aside():
    edited = merged(link(f"data={stored(customers())}&kmeans.k=3&features=age,bought"))
    assert edited.changed({"outcomes": "plan"}).clustering.edits
    assert not edited.changed({"outcomes": "bought"}).clustering.edits


@pytest.mark.parametrize(
    ("search", "words"),
    [("outcomes=bougth", "Did you mean “bought”"), ("segments.totals=plan", "plan cannot be shared out")],
)
def test_mistakes_are_named(search, words):
    with pytest.raises(clusterdeck.Problem, match=words):
        segment_table(Segments(analysed(search)))


@pytest.mark.parametrize(
    ("name", "shift", "shared"),
    [("MntWines", 9, True), ("num_orders", 9, True), ("sales", 0, False)]
    + [(name, 9, False) for name in ("Income", "Spending Score", "avg_spend", "total phenols")],
)
def test_only_amounts_get_a_share_of_the_total(name, shift, shared):
    frame = pd.DataFrame(np.random.default_rng(0).normal(shift, size=(40, 2)), columns=["x", name])
    assert bool(Segments(link(f"data={stored(frame)}&kmeans.k=2")).totals) == shared


def test_two_clusters_against_each_other():
    frame, sides = customers(), np.select([GROUP == 2, GROUP == 0], [0, 1], -1).astype(np.int8)
    found = contrasts.versus(Segments(analysed()).ranked, sides.tobytes())[0].set_index("column")
    a, b = frame["age"][GROUP == 2], frame["age"][GROUP == 0]
    d = (a.mean() - b.mean()) / np.sqrt((29 * a.var() + 59 * b.var()) / 88)
    assert found.index[0] == "age"
    assert found.loc["age", ["here", "elsewhere", "effect"]].tolist() == pytest.approx(
        [a.mean(), b.mean(), d]
    )
    assert found.at["plan", "here"] == pytest.approx(
        (frame["plan"] == found.at["plan", "value"])[GROUP == 2].mean()
    )


@pytest.mark.parametrize("column", ["spend", "happy", "renewed", "plan"])
def test_the_page_draws_each_kind_of_column_and_the_selection(column, caplog):
    slots = drawn(PAGE, analysed(f"distribution={column}&versus.a=selection&versus.b=0").settings.query)
    assert not caplog.records and not [name for name, text in slots.items() if '"failure"' in text]
    traces = json.loads(slots["graph:distribution"])["data"]
    if column == "spend":
        assert traces[1]["median"] == [pytest.approx(customers()["spend"][GROUP == 1].median())]
    elif column != "renewed":
        assert np.sum([trace["x"] for trace in traces], axis=0) == pytest.approx(1)
    assert '"children":"56"' in slots["panel-versus-bottom"]  # cluster 0 less the four selected rows


def test_the_workbook_follows_names_and_edits_and_holds_no_formula(tmp_path):
    exports.write(path := tmp_path / "out.xlsx", merged(analysed("name=0.1.2:=SUM(A1)")))
    sheets = pd.read_excel(path, sheet_name=None, engine="calamine")
    assert list(sheets) == ["Clusters", "Segments", "Feature ranking", "Settings"]
    assert sheets["Segments"][["name", "rows"]][:2].to_numpy().tolist() == [
        ["mine 1", 70],
        ["=SUM(A1)", 60],
    ]
    assert "merged 1 and 2" in sheets["Settings"].set_index("setting").at["edited", "value"]
    best = sheets["Feature ranking"].query("cluster == 0 and column == 'age'").iloc[0]
    assert best["here"] == pytest.approx(customers()["age"][GROUP > 0].mean())
    with zipfile.ZipFile(path) as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())


def test_a_wide_table_gets_a_shortened_ranking_and_opens_on_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "RANKED", 1500)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 700))).add_prefix("a long name " * 4)
    exports.write(path := tmp_path / "out.xlsx", link(f"data={stored(frame)}&kmeans.k=3&scale=standard"))
    ranking = pd.read_excel(path, sheet_name="Feature ranking", engine="calamine")
    assert ranking["rank"].count() == 1500 and "too long" in ranking["cluster"].iloc[-1]
    assert link(f"data={stored(path.read_bytes(), 'out.xlsx')}").data.table.how.sheet == "Clusters"


def test_the_report_leads_with_findings_and_keeps_its_terms_for_the_method():
    findings, method = report(merged(analysed())).rpartition("<main>")[2].split('<h2 class="method">')
    assert "edited by hand" in findings and "Can the clusters be believed?" in findings
    assert findings.index('class="segmented"') < findings.index('class="figure"') and "<b>pro" not in findings
    assert not [term for term in ("silhouette", "Cohen", "recall", "PCA") if term in findings]
    assert "silhouette" in method


def test_columns_whose_long_names_start_alike_can_each_order_the_table():
    start = "Minutes spent in the last four weeks in the part of the shop with "
    frame = customers().rename(columns={"age": f"{start}toys", "spend": f"{start}books"})
    analysis = link(f"data={stored(frame)}&column.name=mine&segments.columns={start}toys,{start}books")
    offered = [json.loads(option.value) for option in order_menu(Segments(analysis)).children]
    assert {"segments.sort": f"{start}toys"} in offered and {"segments.sort": f"{start}books"} in offered
