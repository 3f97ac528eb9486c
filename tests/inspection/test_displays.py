import sys

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skthreat import BTGSelector, CascadeClassifier
from skthreat.inspection import (
    ConvergenceDisplay,
    ExplanationDisplay,
    SelectionDisplay,
    TrainingCurveDisplay,
    WordCloudDisplay,
)

X = np.random.RandomState(0).normal(size=(80, 60))
Y = np.arange(80) % 2
X[:, :2] += 3 * Y[:, np.newaxis]
NOT_MATHEMATICS = r"_$\nosuch$"
SMALL = {"width": 120, "height": 80, "scale": 1}


class Network(LogisticRegression):
    def fit(self, X, y):
        self.history_ = {"loss": [0.9, 0.5, 0.3], "val_loss": [0.8, 0.6, 0.7]}
        return super().fit(X, y)


@pytest.fixture(autouse=True)
def drawn_off_screen():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_selectors_share_one_axes():
    first, second = (BTGSelector(n_rounds=4, random_state=seed).fit(X, Y) for seed in (0, 1))
    nested = make_pipeline(StandardScaler(), BTGSelector(n_rounds=2), Network()).fit(X, Y)
    display = ConvergenceDisplay.from_estimators([first, second])
    more = ConvergenceDisplay.from_estimator(nested, name=NOT_MATHEMATICS, ax=display.ax_)
    more.figure_.canvas.draw()
    assert legend(display.ax_) == ["BTGSelector 1", "BTGSelector 2", r"_\$\nosuch\$"]
    for line, selector in zip(display.ax_.lines, [first, second, nested[1]], strict=True):
        np.testing.assert_array_equal(line.get_ydata(), selector.history_)


def test_each_network_in_a_model_is_drawn_once():
    frozen = FrozenEstimator(Network().fit(X, Y))
    display = TrainingCurveDisplay.from_estimator(CascadeClassifier(Network(), frozen).fit(X, Y))
    names = [f"Network {n}, {rows}" for n in (1, 2) for rows in ("training", "held out")]
    assert legend(display.ax_) == names
    assert display.lines_[1].get_xydata().tolist() == [[1, 0.8], [2, 0.6], [3, 0.7]]
    assert len(TrainingCurveDisplay({"a": {"loss": [1], "val_loss": []}}).plot().lines_) == 1


def test_classes_lie_further_apart_after_a_good_selection():
    model = make_pipeline(StandardScaler(), SelectKBest(k=2), LogisticRegression()).fit(X, Y)
    labels = np.array(["ok", NOT_MATHEMATICS])[Y]
    display = SelectionDisplay.from_estimator(model, X, labels, max_samples=60)
    display.figure_.canvas.draw()
    before, after = (silhouette_score(m, display.labels) for m in (display.before, display.after))
    assert (display.n_features, len(display.labels)) == ((60, 2), 60)
    assert after > before + 0.2
    assert len(legend(display.ax_[1])) == 2


def test_sparse_features_of_raw_posts_and_a_single_kept_one(sample):
    posts, labels = sample["text"][:60], sample["label"][:60]
    model = make_pipeline(TfidfVectorizer(), SelectKBest(k=1)).fit(posts, labels)
    display = SelectionDisplay.from_estimator(model, posts, labels)
    assert display.ax_[1].get_title() == "After selection: 1 feature"
    assert np.isfinite([display.before, display.after]).all()


def test_a_cloud_for_each_class_even_one_with_no_words():
    posts = ["Flaw flaw FLAW http://a.example @ann", "the flaw again, patched", "the", "unused"]
    display = WordCloudDisplay.from_texts(posts, [*[NOT_MATHEMATICS] * 2, "ok", None], **SMALL)
    display.figure_.canvas.draw()
    assert display.frequencies == {NOT_MATHEMATICS: {"flaw": 2, "patched": 1}, "ok": {}}
    assert [len(ax.images) for ax in display.ax_] == [1, 0]


def test_clouds_by_a_models_predictions(detector):
    display = WordCloudDisplay.from_estimator(detector, ["ransomware", "lunch"], **SMALL)
    assert display.frequencies == {"ok": {"lunch": 1}, "threat": {"ransomware": 1}}


def test_bars_show_words_as_they_are(detector):
    display = ExplanationDisplay.from_estimator(detector, "malware $x$ $a_$ http://$\\nosuch$")
    display.figure_.canvas.draw()
    assert display.bars_.datavalues.tolist() == display.explanation.strongest().tolist()
    assert r"\$x\$" in [label.get_text() for label in display.ax_.get_yticklabels()]


def test_a_model_without_the_stage_is_named(detector):
    with pytest.raises(ValueError, match="has no feature selector"):
        ConvergenceDisplay.from_estimator(detector)
    with pytest.raises(ValueError, match="SelectKBest does not search in rounds"):
        ConvergenceDisplay.from_estimator(SelectKBest().fit(X, Y))
    with pytest.raises(ValueError, match="holds no network"):
        TrainingCurveDisplay.from_estimator(detector)
    with pytest.raises(ValueError, match="needs 2 axes, not 1"):
        WordCloudDisplay({"a": {}, "b": {}}).plot(pyplot.gca())


@pytest.mark.parametrize("missing", ["matplotlib", "wordcloud"])
def test_a_missing_extra_is_named(monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ImportError, match=r"skthreat\[plots\]"):
        WordCloudDisplay.from_texts(["flaw"], [1])
