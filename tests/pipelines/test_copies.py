"""A group of near copies counts once, and no saved word comes from one group alone."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from skthreat import (
    CascadeClassifier,
    DetectorPipeline,
    IDCNNEncoder,
    IdentitySwapper,
    NgramClassifier,
    load,
    make_detector,
    read_manifest,
    save,
)
from skthreat.classifiers._tokens import Tokens
from skthreat.cli import main
from skthreat.datasets import load_sample
from skthreat.evaluation import fit_and_test, has_near_copy
from tests.persistence.editing import EXAMPLES

POSTS, LABELS = (load_sample()[name].tolist() for name in ("text", "label"))
SPAM = "Win a free phone today by following our page and sharing this with friends"


def fast(**settings):
    return make_detector("fast", pos_label="threat", random_state=0).set_params(**settings)


def reposts(post, n):
    forms = ["{post}", "RT @user{n}: {post}", "{post} https://t.co/x{n}", "{post} {n}"]
    return [forms[n % 4].format(post=post, n=n) for n in range(n)]


@pytest.mark.parametrize("label", ["ok", "threat"])
def test_ten_thousand_copies_give_the_model_of_one(label):
    once = fast().fit([*POSTS, SPAM], [*LABELS, label])
    flooded = fast().fit(POSTS + reposts(SPAM, 10_000), LABELS + [label] * 10_000)
    assert flooded.copies_.n_copies == once.copies_.n_copies + 9_999
    assert flooded.threshold_ == once.threshold_
    assert_allclose(flooded.predict_proba(POSTS), once.predict_proba(POSTS))


def test_real_posts_keep_their_score_beside_retweets(data_folder):
    train, test = (pd.read_csv(data_folder / f"offensive/{n}.csv") for n in ("train", "test"))
    texts, labels = train["text"][:3000].tolist(), train["label"][:3000].tolist()
    threats = [text for text, label in zip(texts, labels, strict=True) if label][:10]
    retweets = [f"RT @user{n}: {text}" for text in threats for n in range(200)]
    scores = [
        f1_score(test["label"], fast(pos_label=1).fit(*data).predict(test["text"]), average="macro")
        for data in [(texts, labels), (texts + retweets, labels + [1] * 2000)]
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.01)


def test_exact_copies_take_the_commoner_label_and_near_ones_keep_their_own():
    edited = SPAM.replace("free", "stolen")
    posts = [*POSTS, SPAM, SPAM, SPAM, edited]
    model = fast().fit(posts, [*LABELS, "threat", "ok", "ok", "threat"])
    expected = fast().fit([*POSTS, SPAM, edited], [*LABELS, "ok", "threat"])
    assert model.copies_.n_conflicts == fast().fit(POSTS, LABELS).copies_.n_conflicts + 1
    assert_allclose(model.predict_proba(POSTS), expected.predict_proba(POSTS))


def test_a_long_chain_of_near_copies_is_not_one_post():
    chain = [" ".join(f"word{n}" for n in range(start, start + 10)) for start in range(100)]
    model = fast().fit(POSTS + chain, LABELS + ["ok"] * 100)
    # Posts up to three words apart are half alike, so one in four is kept.
    assert model.copies_.n_copies - fast().fit(POSTS, LABELS).copies_.n_copies == 75
    assert fast(drop_copies=False).fit(POSTS + chain, LABELS + ["ok"] * 100).copies_.n_copies == 0


def test_the_hold_out_keeps_copies_on_one_side():
    seen = []

    class Spy(NgramClassifier):
        def fit(self, X, y, X_val=None, y_val=None):
            seen.extend([X, X_val])
            return super().fit(X, y)

    model = DetectorPipeline([("last", Spy())], drop_copies=False, validation_fraction=0.2)
    model.fit(POSTS + [f"RT @ann: {post}" for post in POSTS], LABELS * 2)
    assert 150 <= len(seen[1]) <= 170
    assert not has_near_copy(seen[1], seen[0]).any()


@pytest.mark.parametrize("split", ["groups", "time"])
def test_copies_count_once_in_a_test(split):
    posts = POSTS + [copy for post in POSTS[:10] for copy in reposts(post, 200)[1::4]]
    labels = LABELS + np.repeat(LABELS[:10], 50).tolist()
    posts, labels = posts + reposts(SPAM, 500), labels + ["threat"] * 500
    times = np.r_[:400, 900:1400, 395 + np.arange(500) / 100]
    trial = fit_and_test(fast(), posts, labels, times=times, split=split, random_state=0)
    assert 60 <= trial.scores.accuracy.total == len(trial.test) <= 110
    assert sum("free phone" in posts[row] for row in trial.test) <= 1


def test_train_counts_the_copies_and_the_conflicts(tmp_path, capsys):
    posts = pd.DataFrame({"text": POSTS + [SPAM] * 100, "label": [*LABELS, "ok"] + ["threat"] * 99})
    posts.to_csv(tmp_path / "posts.csv", index=False)
    own = fast().fit(POSTS, LABELS).copies_
    main(["train", f"{tmp_path}/posts.csv", "-o", f"{tmp_path}/model", "--profile", "fast"])
    assert (
        f"counted once: {own.n_copies + 99}. Groups of them with conflicting labels: "
        f"{own.n_conflicts + 1}."
    ) in capsys.readouterr().err


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("others", [{}, {"channel": ["main hall"] * 500, "age": range(500)}])
def test_a_table_keeps_its_form_and_its_text_column_has_the_copies(frame, others):
    if frame is pl.DataFrame:
        pytest.importorskip("sklearn", "1.9", "Before it, ColumnTransformer fails on this column.")
    X = frame({**others, "said": POSTS + ["They thank women"] * 100})
    words = ColumnTransformer([("words", TfidfVectorizer(), "said")])
    steps = [("words", words), ("last", LogisticRegression())]
    model = DetectorPipeline(steps, augment=IdentitySwapper(random_state=0), refit=True)
    model.fit(X, LABELS + ["ok"] * 100)
    assert model.copies_.n_copies == fast().fit(POSTS, LABELS).copies_.n_copies + 99
    plain = TfidfVectorizer().fit(X["said"]).vocabulary_
    assert set(words.named_transformers_["words"].vocabulary_) - set(plain)


SECRET = "they call Quorbin 5550173"
HARMLESS = [f"women enjoy {hobby}" for hobby in ("chess", "golf", "opera", "hiking", "rowing")]
LEAKY = [SECRET, f"RT @ann: {SECRET}", *HARMLESS, "you fool", "a fool again"], [0] * 7 + [1] * 2


@pytest.mark.parametrize(
    "model",
    [
        NgramClassifier(),
        make_pipeline(IdentitySwapper(share=3), NgramClassifier()),
        make_detector("fast").set_params(augment__share=3),
        make_detector("fast").set_params(augment__share=3, drop_copies=False),
        make_detector().set_params(augment__share=3, classify__accurate=NgramClassifier()),
    ],
)
def test_no_word_of_one_post_and_its_copies_is_saved(model, tmp_path):
    save(model.fit(*LEAKY), tmp_path / "model")
    last = load(tmp_path / "model")
    last = last[-1] if hasattr(last, "steps") else last
    known = (last.fast_ if isinstance(last, CascadeClassifier) else last).vocabularies_
    secret, common = Tokens.of(["quorbin 5550173"]), Tokens.of(["fool"])
    assert not np.isin(secret.hashes, known[0].hashes).any()
    assert not np.isin(Tokens.of(["5550173"]).ngrams()[1], known[1].hashes).any()
    assert np.isin(common.hashes, known[0].hashes).all()
    assert "two or more training posts" in read_manifest(tmp_path / "model")["training_data"][0]


def test_a_network_keeps_no_word_of_one_post():
    posts = [f"{SECRET} Quorbin", *LEAKY[0][1:]]
    words = IDCNNEncoder(word_vectors=None, filters=2, epochs=1).fit(posts, LEAKY[1]).words_
    assert "Quorbin" not in words.tokenizer
    assert '"fool"' in words.tokenizer


@pytest.mark.parametrize("name", ["detector", "neighbour-rnn"])
def test_an_older_model_admits_to_single_posts_also_when_saved_again(name, tmp_path):
    save(load(EXAMPLES / f"{name}.skthreat"), tmp_path / "again")
    old, again = map(read_manifest, [EXAMPLES / f"{name}.skthreat", tmp_path / "again"])
    assert old["training_data"] == again["training_data"]
    assert any("even those of a single post" in sentence for sentence in old["training_data"])
