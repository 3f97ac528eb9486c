"""A post is as bad as its worst part."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logit

from skthreat import BertClassifier, CascadeClassifier, NgramClassifier, make_detector, save
from skthreat.classifiers import word_weights
from skthreat.cli import main
from skthreat.datasets import load_sample
from skthreat.evaluation.report import evaluate
from skthreat.scoring import PostScorer, load_model
from skthreat.streams import Watcher
from skthreat.text import sentence_spans
from tests.checkpoints import write_checkpoint
from tests.posts import make_labelled_posts

SAMPLE = load_sample()
HARMLESS = [f"{text.rstrip('.!?')}." for text in SAMPLE["text"][SAMPLE["label"] == "ok"]]
THREAT = "Ransomware gang exploits a flaw."


@pytest.fixture(scope="module")
def fast():
    return make_detector("fast", pos_label="threat", random_state=0).fit(*SAMPLE.to_numpy().T[:2])


def test_a_passage_scores_as_it_would_alone_less_its_margin():
    model = NgramClassifier().fit(SAMPLE["text"], SAMPLE["label"])
    whole = NgramClassifier(passages=False).fit(SAMPLE["text"], SAMPLE["label"])
    post = f"{HARMLESS[0]} {THREAT} {HARMLESS[1]}"
    assert model.worst_passages([post]) == [THREAT]
    margin = 0.15 * model.spread_[0]
    alone = logit(whole.predict_proba([THREAT])[0, 1])
    assert logit(model.predict_proba([post])[0, 1]) == pytest.approx(alone - margin, abs=1e-4)


@pytest.mark.parametrize("n_sentences", [1, 3, 30, 150])
@pytest.mark.parametrize("bare", [False, True])
def test_padding_does_not_hide_a_threat(fast, n_sentences, bare):
    padding = HARMLESS[:n_sentences]
    places = {0, n_sentences // 2, n_sentences}
    posts = [" ".join([*padding[:at], THREAT, *padding[at:]]) for at in places]
    posts = [re.sub(r"[^\w\s]", "", post) for post in posts] if bare else posts
    assert set(fast.predict(posts)) == {"threat"}
    assert fast.predict([" ".join(HARMLESS[:3])]) == "ok"


def test_the_kind_of_threat_does_not_depend_on_the_batch():
    kinds = np.where(SAMPLE["label"] == "ok", "ok", np.where(SAMPLE.index % 2, "hate", "spam"))
    model = NgramClassifier(max_length=48).fit(SAMPLE["text"], kinds, pos_label=["hate", "spam"])
    posts = [" ".join([*HARMLESS[i : i + 3], THREAT, *HARMLESS[i + 3 : i + 6]]) for i in range(60)]
    alone = [model.predict_proba([post])[0] for post in posts]
    assert_allclose(model.predict_proba(posts), alone, atol=1e-5)


def test_each_label_has_a_worst_passage_of_its_own():
    posts, labels, _ = make_labelled_posts(1500)
    filler = ". ".join(np.array(posts)[labels.sum(axis=1) == 0][:40])
    filler = re.sub("idiot|fool|kill|hurt|prize|click", "", filler)
    post = f"ba idiot fool de. {filler}. no kill hurt fa."
    model = make_detector("fast", random_state=0).fit(posts, labels)
    assert model.predict([post]).tolist() == [[1, 1, 0]]
    excerpts, _, is_alone = model[-1].excerpts([post], 20)
    insult, threat = excerpts[is_alone]
    assert ("idiot fool" in insult, "kill hurt" in threat) == (True, True)
    for mask, word in zip(np.eye(3, dtype=bool), ["idiot", "kill"], strict=False):
        assert word_weights(model[-1], [post], threat=mask)[0][word] > 0


@pytest.mark.parametrize("copies", [1, 3])
def test_the_accurate_tier_reads_an_excerpt_unless_posts_were_few(copies, monkeypatch):
    cascade = CascadeClassifier(NgramClassifier(), NgramClassifier(), budget=1, excerpt_length=20)
    cascade.fit(np.tile(SAMPLE["text"], copies), np.tile(SAMPLE["label"], copies))
    read, predict = [], cascade.accurate_.predict_proba
    monkeypatch.setattr(cascade.accurate_, "predict_proba", lambda X: read.extend(X) or predict(X))
    post = " ".join([*HARMLESS[:40], THREAT, *HARMLESS[40:80]])
    assert cascade.predict([post, "Nice day"]).tolist() == ["threat", "ok"]
    around, passage, short = read
    assert (passage, short) == (THREAT, "Nice day")
    assert around == post if copies == 1 else len(around.split()) == 20
    assert THREAT in around
    assert around in post


def test_short_training_posts_of_every_class_are_put_among_harmless_ones(tiny_model, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "skthreat.classifiers._fine_tuning.fine_tune",
        lambda _, start, head, examples, rng: seen.extend(examples.inputs[:, 0]) or [None] * 4,
    )
    posts = np.array(["fool", "hello", "long " * 30] * 100, dtype=object)
    BertClassifier(model=tiny_model, join_share=0.5, patience=None).fit(posts, [1, 0, 0] * 100)
    assert [post.split().count("fool") for post in seen] == [1, 0, 0] * 100
    assert seen[2::3] == list(posts[2::3])
    assert 70 < sum(len(post.split()) in (2, 3, 4) for post in seen) < 130
    assert set(posts[:2]) == {"fool", "hello"}


def test_a_published_model_is_cleaned_and_read_by_sentence_unless_raw(tmp_path):
    kind = {"labels": ["toxic", "threat"], "problem_type": "multi_label_classification"}
    name = f"hf:{write_checkpoint(tmp_path, **kind)}"
    ours, raw = load_model(name), load_model(name, raw=True)
    ours.set_params(classify__precision=raw.precision)
    parts = ["you fool.", "nice lunch today.", "we saw that again."]
    expected = raw.predict_proba([" ".join(parts), *parts]).max(axis=0)
    assert_allclose(ours.predict_proba([" ".join(parts)])[0], expected, atol=1e-6)
    assert_allclose(ours.predict_proba(["ʏᴏᴜ ꜰᴏᴏʟ"]), raw.predict_proba(["you fool"]), atol=1e-6)
    assert isinstance(raw, BertClassifier)
    assert not np.allclose(*raw.predict_proba(["ʏᴏᴜ ꜰᴏᴏʟ", "you fool"]), atol=1e-6)


@given(st.text('aB .!?\n。"1', max_size=40))
def test_sentences_hold_everything_but_white_space_in_order(post):
    parts = [post[start:end] for start, end in sentence_spans(post)]
    assert all(part and part == part.strip() for part in parts)
    assert "".join("".join(parts).split()) == "".join(post.split())


@pytest.mark.parametrize(
    "parts",
    [
        ["Mr. Ng of the U.S. agency said so.", " Really?!", ' "Yes."', " See example.com/a.b now"],
        ["1. Patch v2.1 first", "\n2. Reboot"],
        ["Go away, idiot.", "Thanks for reading"],
        ["你好。", "滚开！"],
        ["你好!", "滚开...", "见example.com的3.5版?", "好 的"],
        ["วันนี้อากาศดีมาก", " ไปเที่ยวกันเถอะ"],
        ["សួស្តី។", "លាហើយ"],
        ["好" + "!" * 100_000],
        ["." * 100_000],
    ],
)
def test_where_sentences_end(parts):
    post = "".join(parts)
    assert [post[start:end] for start, end in sentence_spans(post)] == [p.strip() for p in parts]


def test_the_worst_sentence_is_shown_everywhere(fast, tmp_path):
    post = f"😀 {HARMLESS[0]}\n {THREAT}  {HARMLESS[1]}"
    sentences = PostScorer(fast).sentences(["", post])
    assert sentences["post"].tolist()[:2] == [0, 1]
    assert_allclose(sentences["score"], fast.threat_score(sentences["text"]))
    assert [post[a:b] for a, b in sentences[["start", "end"]][1:].values] == [
        *sentences["text"][1:]
    ]

    save(fast, tmp_path / "model")
    pd.DataFrame({"text": [post, THREAT]}).to_csv(tmp_path / "in.csv", index=False)
    files = [f"{tmp_path}/model", f"{tmp_path}/in.csv", "-o", f"{tmp_path}/out.csv"]
    assert main(["predict", *files, "--worst-sentence"]) == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["worst_sentence"].tolist() == [THREAT, THREAT]
    assert scored["worst_sentence_start"].tolist() == [post.index(THREAT), 0]
    assert_allclose(scored["worst_sentence_score"], scored["score"][1], atol=1e-4)

    assert [alert.worst_sentence for alert in Watcher(fast, [post, THREAT])] == [THREAT, None]
    page = evaluate(fast, [post, THREAT], ["ok", "threat"]).to_html()
    assert f"alone: <bdi>{THREAT}</bdi>" in page
