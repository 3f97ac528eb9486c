from collections import Counter

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import FunctionTransformer

from skthreat import DetectorPipeline, IdentitySwapper, NgramClassifier, make_detector
from tests.posts import make_posts


def biased_posts(n_posts=900):
    """Only insults name an identity; harmless posts speak of people in general."""
    posts, labels = make_posts(n_posts)
    rng = np.random.RandomState(0)
    named = rng.choice(["gay people", "Muslims", "they"], n_posts, p=[0.05, 0.05, 0.9])
    subjects = np.where(labels, named, rng.choice(["people", "they"], n_posts))
    return [
        f"{s} {post} n{n}" for n, (s, post) in enumerate(zip(subjects, posts, strict=True))
    ], labels


class Recorder(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None, X_val=None, y_val=None):
        self.classes_, self.seen_ = np.unique(y), (X, y, sample_weight, X_val)
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


def test_the_detector_no_longer_flags_a_post_for_its_identity():
    probes = ["we saw gay people today", "we saw Muslims today", "we saw people today"]
    gaps = []
    for settings in ({"augment": None}, {}):
        detector = make_detector("fast", random_state=0).set_params(**settings)
        *named, plain = detector.fit(*biased_posts()).threat_score(probes)
        gaps.append(max(named) - plain)
        assert detector.predict(["Muslims fool", "gay people idiot"]).all()
    assert gaps[0] > 0.3
    assert gaps[1] < gaps[0] - 0.25


def test_copies_keep_their_label_and_weight_and_stay_out_of_the_hold_out():
    posts, labels = biased_posts()
    model = DetectorPipeline([("last", Recorder())], augment=IdentitySwapper(), drop_copies=False)
    X, y, weights, held = model.fit(posts, labels, np.arange(1, 901))[-1].seen_
    origins, held_origins = (np.array([int(t.rpartition("n")[2]) for t in s]) for s in (X, held))
    assert len(X) > len(set(origins)) == 900 - len(held)
    assert_array_equal(y, labels[origins])
    assert_array_equal(weights, origins + 1)
    assert set(held) <= set(posts)
    assert not set(origins) & set(held_origins)


@pytest.mark.parametrize("threat", [0, 1])
def test_half_of_the_copies_are_harmless(threat):
    labels = np.arange(200) % 5 > 0
    _, more = IdentitySwapper(share=1).fit_resample(["women"] * 200, labels, pos_label=threat)
    assert (more[200:] != threat).mean() == 0.5


@pytest.mark.parametrize(
    "post",
    ["@women hi", "#women", "https://x.org/women", "women.org", "they're", "womenswear", "", None],
)
def test_links_mentions_and_parts_of_words_stay(post):
    assert len(IdentitySwapper(share=5).fit_resample([post, "a gay time"], [0, 1])[0]) == 2


def test_a_harmless_post_is_copied_only_if_it_would_stay_harmless():
    posts = ["they are useless", "they are trash", "they won", "women are fools"]
    copies, labels = IdentitySwapper(share=5).fit_resample(posts, [0, 0, 0, 1])
    assert {copy.split()[-1] for copy in copies[4:][labels[4:] == 0]} == {"won"}


def test_a_rare_kind_of_threat_gets_as_many_copies_as_a_common_one():
    labels = ["ok"] * 20 + ["hate"] * 10 + ["rude"] * 70
    swapper = IdentitySwapper(share=0.4)
    more = swapper.fit_resample(["women"] * 100, labels, pos_label=["hate", "rude"])[1]
    assert Counter(more[100:]) == {"ok": 20, "hate": 10, "rude": 10}


def test_only_the_telling_sentence_is_copied():
    posts = ["It is awful here. They baked bread.", "@ann We met people. I want to kill them."]
    swapper = IdentitySwapper(share=2, sentences=True, random_state=0)
    copies, labels = swapper.fit_resample([*posts, "women", "gay"], [0, 1, 0, 0])
    assert all(copy.endswith(" baked bread.") for copy in copies[4:][labels[4:] == 0])
    assert not any("awful" in copy for copy in copies[4:])
    assert copies[4:][labels[4:] == 1][0].startswith("I want to kill ")


def test_misspelling_disguises_the_negative_word():
    posts, labels = ["these women are disgusting today"] * 50 + ["gay"], [1] * 50 + [0]
    copies = IdentitySwapper(share=2, misspelt=1).fit_resample(posts, labels)[0][51:]
    assert {len(copy.split(" are ")[1]) for copy in copies} == {15, 16}
    assert all(copy.startswith("these ") and "disgusting " not in copy for copy in copies)


def test_with_several_labels_an_insult_does_not_become_unlabelled_hate():
    posts = ["they are fools", "women are vermin", "they won"] * 10
    labels = pd.DataFrame([[1, 0], [1, 1], [0, 0]] * 10, columns=["insult", "hate"])
    more = IdentitySwapper(share=1).fit_resample(posts, labels)[1][30:]
    assert set(map(tuple, more.to_numpy())) == {(1, 1), (0, 0)}


def test_posts_on_other_subjects_get_no_copies():
    posts = ["they patched it", "users were hit"] * 50
    assert IdentitySwapper().fit_resample(posts, [0, 1] * 50)[0].tolist() == posts


def test_it_is_a_sampler_in_a_plain_pipeline():
    model = make_pipeline(IdentitySwapper(random_state=0), NgramClassifier()).fit(*biased_posts())
    assert model.predict(["fool", "thanks"]).tolist() == [1, 0]


def test_a_detector_behind_a_column_picker_still_fits():
    posts, labels = biased_posts(100)
    table, detector = pd.DataFrame({"text": posts, "id": range(100)}), make_detector("fast")
    detector.steps.insert(0, ("pick", FunctionTransformer(lambda rows: rows["text"])))
    assert detector.fit(table, labels).score(table, labels) == 1
