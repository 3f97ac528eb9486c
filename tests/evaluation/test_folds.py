import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from skthreat import DetectorPipeline, make_detector
from skthreat.evaluation import Rate, UnreachableTargetError, fit_and_test, scores_of
from skthreat.evaluation._rates import mean_f1_interval
from tests.evaluation.test_splits import random_posts
from tests.posts import make_labelled_posts

POSTS, LABELS = random_posts(1200), np.arange(1200) % 2
# A word tells the label of four posts in five.
HINTED = [f"{post} hint{(n + (n % 5 == 0)) % 2}" for n, post in enumerate(POSTS[:100])]


def linear():
    steps = [("words", CountVectorizer()), ("classify", LogisticRegression())]
    return DetectorPipeline(steps, validation_fraction=0)


@pytest.fixture
def fits(monkeypatch):
    """Each fitted detector, with the posts that it got."""
    seen, fit = [], DetectorPipeline.fit
    monkeypatch.setattr(
        DetectorPipeline, "fit", lambda s, X, y, **k: seen.append((s, set(X))) or fit(s, X, y, **k)
    )
    return seen


@pytest.mark.parametrize(("seed", "split"), [(0, "groups"), (1, "groups"), (2, "folds")])
def test_no_author_and_no_copy_is_on_both_sides(fits, seed, split):
    originals = np.r_[:200, :20]
    posts = np.array([*POSTS[:200], *(f"RT {post}!" for post in POSTS[:20])], dtype=object)
    authors = [
        f"a{n}" if n < 80 else None for n in np.random.RandomState(seed).randint(90, size=220)
    ]
    trial = fit_and_test(
        linear(), posts, LABELS[originals], authors=authors, split=split, random_state=seed
    )
    assert trial.split.by_author and len(trial.test) >= 35
    table = pd.DataFrame({"author": authors, "original": originals})
    for _, seen in fits[split == "folds" :]:
        is_seen = np.isin(posts, list(seen))
        for _, column in table.items():
            assert not set(column[is_seen].dropna()) & set(column[~is_seen])


def test_a_class_by_two_authors_is_still_tested():
    authors = np.where(LABELS[:200], np.arange(200) % 4, np.arange(200) + 10)
    trial = fit_and_test(linear(), POSTS[:200], LABELS[:200], authors=authors, random_state=0)
    assert (trial.split.by_author, LABELS[trial.test].sum()) == (False, 20)
    with pytest.raises(ValueError, match="200 posts but 3 authors"):
        fit_and_test(linear(), POSTS[:200], LABELS[:200], authors=authors[:3])


def test_each_fair_post_is_scored_once_by_a_model_that_saw_no_copy_of_it(fits):
    # Copies of 20 fair posts, and fair copies of 10 picked ones.
    originals = np.r_[:100, :20, 90:100]
    posts = np.array(HINTED + [f"RT {HINTED[n]}!" for n in originals[100:]], dtype=object)
    picked = np.isin(np.arange(130), range(60, 100))
    trial = fit_and_test(
        linear(), posts, LABELS[originals], train_only=picked, when_few="folds", random_state=0
    )
    (final, everything), *folds = fits
    assert (final, everything, trial.test.tolist()) == (trial.model, set(posts), [*range(60)])
    predicted = []
    for row in trial.test:
        (model,) = (model for model, seen in folds if posts[row] not in seen)
        assert not dict(folds)[model] & set(posts[originals == row])
        predicted += model.predict([posts[row]]).tolist()
    assert all(seen >= set(posts[picked]) for _, seen in folds)
    wanted = metrics.f1_score(LABELS[:60], predicted, average="macro")
    assert trial.scores.macro_f1 == pytest.approx(wanted)
    (low, high), plain = trial.scores.recall.interval, Rate(*trial.scores.recall).interval
    assert low < plain[0] < plain[1] < high


@pytest.mark.parametrize(
    ("n_posts", "settings", "kind", "n_tested"),
    [
        (1200, {}, "groups", 240),
        (1200, {"labels": np.arange(1200) < 50}, "folds", 1200),
        (1200, {"train_only": np.arange(1200) >= 300}, "folds", 300),
        (1200, {"train_only": np.arange(1200) >= 300, "when_few": "skip"}, "groups", 240),
        (200, {"test_fraction": 0.2}, "groups", 40),
        (200, {"times": range(200)}, "folds", 200),
        (300, {"times": range(300)}, "time", 60),
    ],
)
def test_folds_replace_only_a_small_hold_out(n_posts, settings, kind, n_tested):
    settings = {"labels": LABELS[:n_posts], "when_few": "folds"} | settings
    trial = fit_and_test(DummyClassifier(), POSTS[:n_posts], **settings)
    assert (trial.split.kind, trial.scores.accuracy.total) == (kind, n_tested)


@pytest.mark.parametrize(("n_picked", "is_tested"), [(0, False), (1, True)])
def test_the_one_fair_post_of_a_class_is_tested_if_another_teaches_that_class(n_picked, is_tested):
    rows = np.arange(100)
    labels, picked = np.where(rows <= n_picked, 2, LABELS[:100]), rows < n_picked
    model = linear().set_params(pos_label=[1, 2])
    trial = fit_and_test(model, HINTED, labels, train_only=picked, split="folds")
    assert (len(trial.test), n_picked in trial.test) == (99, is_tested)


def test_four_threats_are_too_few_however_many_the_harmless_posts():
    with pytest.warns(UserWarning, match="too few posts to judge.* 4 to flag and 296 harmless"):
        trial = fit_and_test(DummyClassifier(), POSTS[:300], np.arange(300) < 4, when_few="folds")
    assert trial.scores is None


def test_several_labels_are_cross_validated_on_their_judged_cells():
    posts, labels, _ = make_labelled_posts(120)
    labels = labels.astype(float).assign(spam=labels["spam"].mask(labels.index < 40))
    model = make_detector("fast", random_state=0).set_params(validation_fraction=0)
    trial = fit_and_test(model, posts, labels, split="folds", random_state=0)
    judged = {name: own.accuracy.total for name, own in trial.scores.by_label.items()}
    assert judged == labels.count().to_dict()
    low, high = trial.scores.macro_f1_interval
    assert low < trial.scores.macro_f1 < high


def test_a_fold_that_misses_the_target_takes_the_saved_threshold(monkeypatch, fits):
    fit = DetectorPipeline.fit

    def harder_on_fewer(self, X, y):
        fit(self, X, y)
        if len(X) < 100:
            raise UnreachableTargetError
        return self.set_params(threshold=0.3)

    monkeypatch.setattr(DetectorPipeline, "fit", harder_on_fewer)
    trial = fit_and_test(linear(), HINTED, LABELS[:100], split="folds")
    assert (len(trial.test), {model.threshold_ for model, _ in fits}) == (100, {0.3})


def test_a_fold_that_fails_does_not_cost_the_model():
    model = linear().set_params(words__min_df=45)  # Only all the posts have so common a word.
    with pytest.warns(UserWarning, match="a fold's fit failed"):
        trial = fit_and_test(model, HINTED, LABELS[:100], split="folds", random_state=0)
    assert (trial.scores, trial.model.score(HINTED, LABELS[:100])) == (None, 0.8)


def test_a_test_without_errors_still_has_a_wide_interval():
    low, high = scores_of(LABELS[:30], LABELS[:30], LABELS[:30], 1).macro_f1_interval
    share = 15 / (15 + 1.96**2)
    assert (low, high) == pytest.approx((2 * share / (1 + share), 1), abs=1e-4)


@pytest.mark.parametrize("n_posts", [30, 300])
@pytest.mark.parametrize(
    "shares",
    [[[0.42, 0.08], [0.08, 0.42]], [[0.8, 0.05], [0.06, 0.09]], [[0.6, 0.01], [0.01, 0.38]]],
)
def test_the_interval_of_macro_f1_holds_the_truth(shares, n_posts):
    def hits_and_errors(confusion):
        hits = np.diag(confusion)
        return hits, confusion.sum(axis=0) + confusion.sum(axis=1) - 2 * hits

    hits, errors = hits_and_errors(np.array(shares))
    true = np.mean(2 * hits / (2 * hits + errors))
    samples = np.random.default_rng(0).multinomial(n_posts, np.ravel(shares), 1000)
    ends = [mean_f1_interval(*hits_and_errors(counts.reshape(2, 2))) for counts in samples]
    ends = pd.DataFrame(ends, columns=["low", "high"])
    assert 0.93 <= ((ends["low"] <= true) & (true <= ends["high"])).mean() < 0.995
