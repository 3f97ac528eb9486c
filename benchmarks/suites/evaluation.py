"""Near copies, the report, review and explanations, on 4,215 test tweets."""

from benchmarks.suites._detector import _WithDetector
from skthreat import explain, near_duplicate_groups
from skthreat.evaluation import has_near_copy, pick_for_review
from skthreat.evaluation.report import evaluate


class NearCopies(_WithDetector):
    def time_groups(self):
        near_duplicate_groups(self.texts)

    def time_has_near_copy(self):
        has_near_copy(self.texts, self.old_texts)

    def track_groups(self):
        return int(near_duplicate_groups(self.texts).max()) + 1

    track_groups.unit = "groups"


class Report(_WithDetector):
    def time_page(self):
        evaluate(self.model, self.texts, self.labels, train_texts=self.old_texts).to_html()

    def peakmem_page(self):
        self.time_page()


class Review(_WithDetector):
    def time_pick(self):
        pick_for_review(self.model, self.texts)

    def track_mistakes_among_picks(self):
        rows = pick_for_review(self.model, self.texts)
        return 100 * (self.model.predict(self.texts[rows]) != self.labels[rows]).mean()

    track_mistakes_among_picks.unit = "%"


class Explanations(_WithDetector):
    def time_explain(self):
        self.track_fidelity()

    def track_fidelity(self):
        return sum(explain(self.model, text).fidelity for text in self.texts[:20]) / 20

    track_fidelity.unit = "R²"
