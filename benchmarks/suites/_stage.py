"""Time, peak memory and a score for a stage, so that speed is not bought with quality unseen."""

from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import DATA, load, macro_f1


class _Stage:
    timeout = 900
    number = 1
    repeat = 1
    rounds = 1
    warmup_time = 0

    def make(self):
        raise NotImplementedError

    def prepare(self, texts, new_texts):
        """Return the stage's inputs for the training and the test posts."""
        return texts, new_texts

    def reader(self):
        """Return the classifier that turns a transformer's output into a score."""
        return make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))

    def setup(self):
        if not DATA.is_dir():
            raise NotImplementedError("needs the benchmark data in SKTHREAT_DATA")
        (texts, labels), (new_texts, new_labels) = load("sexism", "train"), load("sexism", "test")
        self.y, self.new_y = labels[:2000], new_labels[:1000]
        self.X, self.new_X = self.prepare(texts[:2000], new_texts[:1000])
        self.model = self.make().fit(self.X, self.y)
        self.apply = self.model.predict if is_classifier(self.model) else self.model.transform
        self.apply(self.new_X[:10])

    def time_fit(self):
        self.make().fit(self.X, self.y)

    def time_apply(self):
        self.apply(self.new_X)

    def peakmem_fit_and_apply(self):
        self.apply(self.new_X)

    def track_macro_f1(self):
        output = self.apply(self.new_X)
        if not is_classifier(self.model):
            output = self.reader().fit(self.apply(self.X), self.y).predict(output)
        return macro_f1(self.new_y, output)

    track_macro_f1.unit = "macro-F1"
