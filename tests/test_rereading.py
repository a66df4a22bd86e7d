"""Settings under another reading of the same file."""

import pytest
from helpers import link, stored

from clusterdeck.compute.analysis.rereading import Rereading
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.settings.query import Query

TEXT = "Größe,b,c\n" + "\n".join(f"{i}.5,{i * i},{i % 3}.25" for i in range(20))
WORK = "features=Größe,b&truth=c&missing=Größe%3D-9&color=Größe&name=0.4:Mine&row=4&branch=3&dbscan.eps=2&kmeans.k=3"


def carried(change, work=WORK):
    data = f"data={stored(TEXT.encode(), 't.csv')}"
    query, lost = Rereading(link(data).data.table, link(f"{data}&{change}").data.table).carry(
        Query.parse(work)
    )
    return Settings.of(query).given, lost


def test_renamed_columns_keep_their_roles_even_in_a_pin():
    values, lost = carried("read.encoding=windows-1252", f"{WORK}&pin=ignore%3DGr%25C3%25B6%25C3%259Fe")
    wrong = "GrÃ¶ÃŸe"
    assert (values["features"], values["missing"], values["color"]) == ((wrong, "b"), (f"{wrong}=-9",), wrong)
    assert Settings.of(values["pin"]).given["ignore"] == (wrong,)
    assert (values["name"], values["branch"], lost) == (("0.4:Mine",), 3, [])


@pytest.mark.parametrize(
    ("change", "name", "row"),
    [("read.header=no", "~1.4:Mine", 5), ("read.skip=3&read.header=no", "~2:Mine", 2)],
)
def test_names_stay_on_their_rows_when_the_top_of_the_table_moves(change, name, row):
    values, lost = carried(change)
    assert (values["name"], values["row"], values["truth"]) == ((name,), row, "column 3")
    assert (values["dbscan.eps"], lost) == (2, ["Branch"])


def test_another_table_keeps_only_the_method():
    values, lost = carried("read.transpose=yes")
    assert values == {"kmeans.k": 3} and "Cluster names" in lost
