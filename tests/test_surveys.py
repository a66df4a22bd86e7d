import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, said, stored
from sklearn.metrics import adjusted_rand_score

from clusterdeck.compute.analysis import links
from clusterdeck.compute.data.reading import read_table, table_from_frame
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.export.labels import labelled
from clusterdeck.compute.export.profiles import profile_table
from clusterdeck.compute.problem import Problem

N = 90
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
GROUPS = np.arange(N) % 3
MEANS = np.array([[5, 5, 1, 1, 3, 3], [1, 3, 5, 3, 1, 5], [3, 1, 3, 5, 5, 1]])
R = np.random.default_rng(0)
CODES = pd.DataFrame((MEANS[GROUPS] + R.normal(0, 0.5, (N, 6))).round().clip(1, 5).astype(int)).add_prefix(
    "Q"
)
WORDS = CODES.map(lambda code: AGREE[code - 1])
AGE = R.integers(18, 80, N)
MEASURED = {"a": R.normal(size=N), "b": R.normal(size=N)}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return read_table(path, path.name, ReadOptions(**options))

    return read


def features(table):
    return [name for name, column in table.columns.items() if column.role == "feature"]


def typed(answers, copies=1, name="Q"):
    cells = np.resize(np.array(answers, object), N)
    return table_from_frame(pd.DataFrame({name + "x" * i: cells for i in range(copies)} | MEASURED))


def rows(frame):
    return frame.to_csv(index=False, header=False)


@pytest.mark.parametrize(
    "scale",
    [
        "STRONGLY DISAGREE|DISAGREE|NEITHER AGREE NOR DISAGREE|AGREE|STRONGLY AGREE",
        "Strongly disagree|Disagree|Somewhat disagree|Undecided|Somewhat agree|Agree|Strongly agree",
        "Disagree strongly|Disagree a little|Agree a little|Agree strongly",
        "strongly_disagree|tend_to_disagree|tend_to_agree|strongly_agree",
        "Never|Rarely|Sometimes|Often|Always",
        "Never|Sometimes|About half the time|Most of the time|Always",
        "Not at all|Several days|More than half the days|Nearly every day",
        "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all likely|Not so likely|Somewhat likely|Very likely|Extremely likely",
        "Very unfavourable|Somewhat unfavourable|Somewhat favourable|Very favourable",
        "Not important|Slightly important|Moderately important|Important|Very important",
        "Very poor|Poor|Fair|Good|Very good|Excellent",
        "Very difficult|Difficult|Neither easy nor difficult|Easy|Very easy",
        "Very unfamiliar|Unfamiliar|Familiar|Very familiar",
        "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
        "Definitely not|Probably not|Probably|Definitely",
        "Not at all|A little|Moderately|Quite a bit|Extremely",
        "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
        "1 - Strongly disagree|2 - Disagree|3 - Neutral|4 - Agree|5 - Strongly agree",
        "Strongly agree (1)|Agree (2)|Disagree (3)|Strongly disagree (4)",
        "1 (Never)|2 (Rarely)|3 (Often)",
        "1 = Gar nicht|2|3|4|5 = Sehr",
    ],
)
def test_ratings_are_numbered_in_their_order(scale):
    answers = scale.split("|")
    given = [*answers[::-1], "Don't know", "N/A", None]
    table = typed(given)
    assert (table.columns["Q"].role, table.columns["Q"].order) == ("feature", answers)
    expected = [*range(len(answers), 0, -1), np.nan, np.nan, np.nan]
    np.testing.assert_array_equal(table.frame["Q"][: len(given)], expected)
    assert "Don't know" in " ".join(table.notes)


@pytest.mark.parametrize(
    "answers",
    [
        "Yes|No",
        "Active|Inactive|Pending",
        "Paid|Unpaid|Partially paid|Refunded",
        "Fair|Good|Very Good|Premium|Ideal",
        "1 - Male|2 - Female|3 - Other",
        "Agree|Blue|Green",
        "Zone (1)|Zone (2)|Zone (3)|Zone (4)",
    ],
)
def test_other_categories_have_no_order(answers):
    assert typed(answers.split("|"), 3).columns["Q"].kind == "category"


@pytest.mark.parametrize(
    "scale", ["Low|Medium|High", "Negative|Neutral|Positive", "1. nie|2. selten|3. oft|4. immer"]
)
def test_a_doubtful_scale_needs_a_block_of_questions(scale):
    assert typed(scale.split("|")).columns["Q"].kind == "category"
    assert typed(scale.split("|"), 3).columns["Q"].order == scale.split("|")


def test_known_labels_keep_their_words_but_a_question_is_no_label():
    assert typed(AGREE, name="class").columns["class"].role == "truth"
    assert "I enjoyed the class" in features(typed(AGREE, name="I enjoyed the class"))
    names = ["I feel part of the community", "I can read the code", *CODES.columns[2:]]
    assert features(table_from_frame(CODES.set_axis(names, axis=1))) == names


def test_an_answer_keeps_its_number_where_others_were_never_given():
    frame = pd.DataFrame({"a": AGREE * 20, "b": ["Agree", "strongly agree ", "Strongly Agree", "Agree"] * 25})
    frame["c"] = [*(AGREE[1:] * 25)[:-1], "Agre"]
    table = table_from_frame(frame)
    assert table.frame.iloc[:3, 1:].to_numpy().tolist() == [[4, 2], [5, 3], [5, 4]]
    assert np.isnan(table.frame["c"].iloc[-1]) and "“Agre”" in table.notes[0]


@pytest.mark.parametrize("answers", [WORDS, CODES, CODES.map(lambda code: "Yes" if code > 3 else "No")])
def test_one_number_beside_a_block_of_answers_only_describes(answers):
    table = table_from_frame(answers.assign(Age=AGE))
    assert features(table) == list(answers) and "outweigh" in table.columns["Age"].reason


def test_measurements_stay_beside_a_rating_or_two():
    assert features(table_from_frame(WORDS[["Q0", "Q1"]].assign(**MEASURED))) == ["Q0", "Q1", "a", "b"]


@pytest.fixture
def survey():
    upload = stored(WORDS.assign(Age=AGE).to_csv(index=False).encode(), "survey.csv")
    return f"data={upload}&method=kmeans&kmeans.k=3&map=pca"


def test_a_survey_is_clustered_described_and_exported_in_its_words(survey, tmp_path):
    analysis = link(survey)
    assert (analysis.data.prepared.x == CODES.to_numpy()).all()
    assert adjusted_rand_score(GROUPS, analysis.clustering.fit.labels) == 1
    assert " < ".join(AGREE) in said(analysis)
    assert labelled(analysis)["Q0"].tolist() == WORDS["Q0"].tolist()
    first = profile_table(analysis).loc[analysis.clustering.fit.labels[0]]
    assert f"high Q0 ({CODES['Q0'][::3].mean():.1f} “Strongly agree” against" in first["description"]
    assert "agree”" in first["rule"].lower() and "≤" not in first["rule"]
    for ratings in ("ordered", "categories"):
        assert_the_script_agrees(tmp_path, "s.csv", WORDS.to_csv().encode(), kmeans__k=4, ratings=ratings)


def test_links_from_before_ratings_had_an_order_keep_their_meaning(survey):
    old = f"{survey}&features=Q0,Q1&scale=standard&metric=euclidean&space=features&seed=42"
    hot = [pd.get_dummies(WORDS[name]).to_numpy(float) for name in ("Q0", "Q1")]
    expected = np.hstack([one / np.sqrt(one.var(axis=0).sum()) for one in hot])
    np.testing.assert_allclose(link(old).data.prepared.x, expected)
    assert " is Strongly " in profile_table(link(old))["description"][0]
    assert (link(str(links.pinned(link(survey)))).data.prepared.x == CODES.to_numpy()).all()


def test_new_rows_are_coded_as_the_old_were():
    old = pd.DataFrame({name: np.resize(["Rarely", "Often", "Always"], 30) for name in "abc"})
    fitted = link(f"data={stored(old)}").data.prepared.fitted
    new = pd.DataFrame({"a": ["Always", "always"], "b": ["Often", "Don't know"], "c": ["Never", "Rarely"]})
    assert fitted.transform(table_from_frame(new)).tolist() == [[3, 2, 0], [3, 2, 1]]
    assert fitted.transform(table_from_frame(old.assign(a=["Oftn", *old["a"][1:]])))[0, 0] == 2
    with pytest.raises(Problem, match="“Blue” is not on the scale"):
        fitted.transform(table_from_frame(new.assign(a="Blue")))


@pytest.mark.parametrize("answers", [CODES, WORDS], ids=["numbers", "words"])
@pytest.mark.parametrize("import_ids", [True, False])
def test_qualtrics(read, answers, import_ids):
    own = {"StartDate": "2025-01-02 10:00", "Progress": AGE + 20, "Duration (in seconds)": AGE * 7}
    own |= {"ResponseId": [f"R_{i}x" for i in range(N)], "LocationLatitude": MEASURED["a"]}
    frame = pd.concat([pd.DataFrame(own), answers], axis=1)
    worded = ["Start Date", "Progress", "Duration (in seconds)", "Response ID", "Location Latitude"]
    top = [list(frame), worded + [f"Do you like no. {i}, or not?" for i in range(6)]]
    top += [[f'{{"ImportId":"{name}"}}' for name in frame]] * import_ids
    table = read(rows(pd.DataFrame(top)) + rows(frame))
    assert features(table) == list(CODES) and (table.frame[list(CODES)] == CODES).all(axis=None)
    assert table.columns["Q1"].question == "Do you like no. 1, or not?"
    assert table.columns["ResponseId"].role == "name"


def test_progress_is_data_outside_a_survey():
    frame = pd.DataFrame({"Progress": AGE, "Status": GROUPS, "Finished": AGE * 2, **MEASURED})
    assert features(table_from_frame(frame)) == list(frame)


@pytest.mark.parametrize("answers", [CODES, WORDS], ids=["numbers", "words"])
def test_surveymonkey(read, answers):
    top = "Respondent ID,How do you rate these?,,,How were they before?,,Would you come back?\n"
    top += ",Food,Staff,Price,Food,Rooms,Response\n"
    table = read(top + answers.set_axis(np.arange(N) + 10**9).to_csv(header=False))
    twice = ["Food (How do you rate these?)", "Food (How were they before?)"]
    assert features(table) == [twice[0], "Staff", "Price", twice[1], "Rooms", "Would you come back?"]
    assert (table.frame.iloc[:, 1:].to_numpy() == CODES.to_numpy()).all()
    assert table.columns["Respondent ID"].role == "name"


def test_a_row_of_questions_over_answers_in_words(read):
    table = read(
        "Q0,Q1,Q2,Q3,Q4,Q5\nI like it,It is fast,It is cheap,It works,It lasts,It fits\n" + rows(WORDS)
    )
    assert (table.frame == CODES).all(axis=None)


@pytest.mark.parametrize("parts", [["mean", "max", "min"], [2020, 2021, 2022]])
@pytest.mark.parametrize("index", ["CustomerID", None])
def test_two_levels_from_pandas(read, parts, index):
    columns = pd.MultiIndex.from_product([["spend", "visits"], parts])
    frame = (CODES + 0.5).set_axis(columns, axis=1).set_axis(pd.Index(np.arange(N) * 7, name=index))
    for text in (frame.to_csv(), frame.to_csv().replace("spend,spend,spend", "spend,,")):
        table = read(text)
        assert list(table.frame) == [index or "column 1", *(f"{top} {part}" for top, part in columns)]
        assert (table.frame.iloc[:, 1:].to_numpy() == frame.to_numpy()).all()


def test_a_title_or_an_odd_first_row_is_no_second_header(read):
    body = CODES.set_axis([f"r{i}" for i in range(N)]).to_csv()
    assert features(read("Author:,Jane,,,,,\n" + body)) == list(CODES)
    assert "2020" in read("Sales,by year,,\n,2020,2021,2022\nPeru,1,2,7\nChad,4,1,2\nCuba,3,5,1\n").frame
    assert len(read(",a,b\nPeru,1,2\nChad,,\nCuba,3,5\n").frame) == 3
    assert len(read("a,a,b\n,1,2\n" + rows(CODES.iloc[:, :3])).frame) == N + 1


GENES = pd.DataFrame(R.normal(size=(40, 8)).round(2), [f"G{i}" for i in range(40)]).add_prefix("S")
ABOUT = "Tissue" + ",lung,liver" * 4 + "\nAge,30,47,72,58,34,33,59,52\nNodes,0,1,3,2,0,0,1,2\n"


def below_header(text, more):
    return text.replace("\n", "\n" + more, 1)


def test_rows_that_describe_the_samples_are_no_genes(read):
    table = read(below_header(GENES.to_csv(), ABOUT))
    assert (table.frame[list(GENES)].to_numpy() == GENES.to_numpy()).all()
    assert "“Tissue”, “Age”, “Nodes”" in table.notes[0]
    assert features(read(below_header(GENES.to_csv(), ABOUT), transpose=True)) == list(GENES.index)
    counts = (GENES.abs() * 50).astype(int).to_csv()
    assert len(read(below_header(counts, ABOUT.rpartition("Nodes")[0])).frame) == 40


@pytest.mark.parametrize("first", ["G0x" + ",0" * 8, "Peru,1,2,3,4,5,6,7,8", "Chad" + ",pending" * 8])
def test_an_odd_first_row_of_a_matrix_is_data(read, first):
    assert len(read(below_header(GENES.to_csv(), first + "\n")).frame) == 41


def test_columns_that_describe_genes_or_samples_are_no_features():
    places = {"Chr": "chr1", "Start": AGE[:40] * 1000, "End": AGE[:40] * 1001, "Length": AGE[:40]}
    assert features(table_from_frame(GENES.assign(**places))) == list(GENES)
    assert features(table_from_frame(GENES.T.assign(Age=AGE[:8]))) == list(GENES.index)
    assert features(table_from_frame(GENES.assign(Age=AGE[:40], Length=AGE[40:80])))[-2:] == ["Age", "Length"]


@pytest.mark.parametrize(
    "name", ["InvoiceNo", "invoice_number", "CUSTOMERID", "Invoice", "Order #", "Bill No"]
)
@pytest.mark.parametrize("cancelled", ["", "C"])
def test_an_id_may_repeat(name, cancelled):
    ids = [f"{cancelled * (i == 7)}{536000 + i // 9}" for i in range(N)]
    table = table_from_frame(pd.DataFrame({name: ids, **MEASURED}))
    assert (table.columns[name].reason, table.texts(name).tolist()) == ("it looks like an id", ids)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["35.5 p", "12 ep", ":", ": c", "7.25 "], [35.5, 12, None, None, 7.25]),
        (["1,200*", "950", "12.5†", "7[1]", "-3 (p)"], [1200, 950, 12.5, 7, -3]),
        (["12 kg", "7.5kg", "", "1,200 kg"], [12, 7.5, None, 1200]),
        (["1 year", "2 Years", "10 years"], [1, 2, 10]),
        (["-3,5 °C", "12,25 °C"], [-3.5, 12.25]),
        (["54 m²", "120 m²"], [54, 120]),
        (["34", "Refused", "51", "Don't know", "60"], [34, None, 51, None, 60]),
    ],
)
def test_a_flag_or_one_unit_is_taken_off(read, cells, numbers):
    table = read("k\tv\tw\n" + "".join(f"k{i}\t{cell}\t{cell}\n" for i, cell in enumerate(cells * 3)))
    np.testing.assert_array_equal(table.frame["v"], np.array(numbers * 3, float))
    assert table.notes


@pytest.mark.parametrize(
    "cells",
    [
        "12 kg|300 g",
        "12A|14A|3A",
        "4th|5th",
        "5 Jan|6 Jan",
        "3 PM|4 PM",
        "900|5k|7k",
        "12 Elm Road|7 Elm Road",
    ],
)
def test_other_suffixes_stay(cells):
    assert typed(cells.split("|")).columns["Q"].kind != "number"
