import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, same_partition, stored
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck
from clusterdeck.compute.analysis import links
from clusterdeck.compute.engine import models, steps
from clusterdeck.compute.features import sentences, terms
from clusterdeck.compute.features.sentences import MODEL, REVISION
from clusterdeck.compute.problem import Problem

VOCABULARIES = {
    "english": (
        " ",
        [
            "refund invoice payment charge bill price",
            "parcel courier delivery shipping box van",
            "password login account reset locked username",
        ],
    ),
    "hindi": (
        " ",
        ["खेल पारी टीम जीत मैच गेंद", "बाज़ार पैसा ब्याज मुनाफ़ा निवेश खाता", "चावल मसाला रोटी सब्ज़ी दाल स्वाद"],
    ),
    "chinese": (
        "",
        ["利率 市场 基金 贷款 银行 存款", "蔬菜 面条 好吃 餐厅 米饭 味道", "比赛 冠军 球队 教练 进球 联赛"],
    ),
    "japanese": (
        "の",
        [
            "電車 駅員 切符 線路 ホーム 改札",
            "寿司 料理 ラーメン 野菜 果物 弁当",
            "野球 サッカー 選手 監督 優勝 試合",
        ],
    ),
}
TOPICS = np.repeat([0, 1, 2], 30)


def texts(language="english"):
    joint, topics = VOCABULARIES[language]
    random = np.random.default_rng(0)
    return [joint.join(random.choice(topics[topic].split(), 8)) for topic in TOPICS]


def test_the_model_gives_the_vectors_of_sentence_transformers():
    x, cut = sentences.embed(
        pd.Series(["This is an example sentence", None, "word " * 300], dtype="str"), MODEL
    )
    # From sentence-transformers' all-MiniLM-L6-v2 on PyTorch.
    assert x[0, :3] == pytest.approx([0.067657, 0.063496, 0.048713], abs=1e-4)
    assert not x[1].any() and cut.tolist() == [False, False, True]


def test_texts_with_no_word_in_common_are_grouped_by_meaning():
    said = ["My dog barks", "The puppy growled", "Shares fell sharply", "Stock market crash"]
    result = clusterdeck.cluster(pd.DataFrame({"said": said}), text="said", kmeans__k=2)
    assert same_partition(result.labels, [0, 0, 1, 1])
    assert result.settings["encoder"] == MODEL
    assert result.transform(pd.DataFrame({"said": said[2:]})).to_numpy() == pytest.approx(
        result.points().to_numpy()[2:], abs=1e-5
    )


def test_a_rating_does_not_displace_the_text_even_as_a_feature():
    frame = pd.DataFrame({"review": texts(), "stars": np.arange(90) % 5 + 1, "shop": list("ab") * 45})
    for settings in ({}, {"include": "stars"}):
        assert same_partition(clusterdeck.cluster(frame, **settings).labels, TOPICS)
    assert clusterdeck.cluster(frame, text="").summary["features"] == ["stars"]


def test_measurements_are_not_displaced_by_an_address_or_a_remark():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"spend": random.normal(size=90)})
    address = [f"{i} North Main Street, Old Town {i % 7}" for i in range(90)]
    remark = [text if i % 3 == 0 else None for i, text in enumerate(texts())]
    wide = pd.DataFrame(random.normal(size=(90, 4)), columns=list("abcd")).assign(note=texts())
    for table in (frame.assign(address=address), frame.assign(remark=remark), wide):
        assert not link(f"data={stored(table)}").data.roles.text


@pytest.mark.parametrize("language", ["hindi", "chinese", "japanese"])
def test_another_script_goes_to_words_and_says_so(language):
    analysis = link(f"data={stored(pd.DataFrame({'text': texts(language)}))}")
    assert same_partition(analysis.clustering.fit.labels, TOPICS)
    assert links.resolved(analysis)["encoder"] == "words"
    assert "cannot read" in analysis.data.content.recognised.text
    own = VOCABULARIES[language][1][0]
    assert analysis.names.of(analysis.clustering.fit.labels[0]).split(", ")[0] in own


def test_topics_are_named_by_phrases_and_never_by_grammar():
    endings = ["by card", "with apple pay", "today", "at the limit", "abroad", "again"]
    said = [f"how do I {topic} {end}" for topic in ("top up", "be given a refund") for end in endings]
    frame = pd.DataFrame({"said": said, "group": np.repeat([0, 1], 6)})
    result = clusterdeck.cluster(frame, text="said", encoder="words", column__name="group")
    assert [text.split(";")[0] for text in result.profiles()["description"]] == ["top up", "given a refund"]
    assert set(clusterdeck.cluster(frame, text="said", kmeans__k=2).table()["cluster_name"]) == {
        "top up",
        "given a refund",
    }


@given(st.text("ab é'.,-1मुनाफ़ा銀行のホ\n😀", max_size=30))
def test_every_word_and_phrase_comes_from_the_text(text):
    squeezed = "".join(text.lower().replace("-", " ").split())
    assert all(term and term.replace(" ", "") in squeezed for term in terms.words(text) + terms.phrases(text))


def test_an_empty_text_is_left_out_with_its_reason():
    table = clusterdeck.cluster(pd.DataFrame({"text": [*texts(), None]})).table()
    assert table["status"].iloc[-1] == "left out: its text is empty"


def test_a_folder_works_in_a_call_and_in_a_link_only_if_the_host_allows_it(tmp_path, monkeypatch):
    (tmp_path / "onnx").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        shutil.copy(models.fetch(MODEL, name, REVISION), tmp_path / name)
    frame = pd.DataFrame({"text": texts()})
    assert same_partition(clusterdeck.cluster(frame, encoder=tmp_path).labels, TOPICS)
    search = f"data={stored(frame)}&encoder={tmp_path}"
    for opening in (
        lambda: link(search).data.content,
        lambda: clusterdeck.cluster(f"http://localhost/?{search}"),
    ):
        with pytest.raises(Problem, match="A link cannot choose"):
            opening()
    monkeypatch.setenv("CLUSTERDECK_MODELS", f"other/model, {tmp_path}")
    assert same_partition(link(search).clustering.fit.labels, TOPICS)


def test_a_model_that_cannot_be_had_is_said_and_words_are_offered(tmp_path):
    with pytest.raises(Problem, match=r"the folder has no tokenizer\.json") as refusal:
        clusterdeck.cluster(pd.DataFrame({"text": texts()}), encoder=tmp_path)
    assert refusal.value.fix == {"encoder": "words"}


def test_fetching_shows_its_size_and_progress():
    heard = []
    with steps.reporting(lambda *report: heard.append(report)):
        models._progress_bar("a/model")(total=90e6, initial=0, unit="B").update(45e6)
    assert heard == [("Fetching a/model, once (90 MB)", 0.5)]


def test_the_script_repeats_the_topics(tmp_path):
    assert_the_script_agrees(
        tmp_path, "said.csv", pd.DataFrame({"text": texts()}).to_csv(index=False).encode()
    )
