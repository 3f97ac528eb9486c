"""A fast detector and unseen tweets, for the suites of what is done with a fitted model."""

from benchmarks.common import DATA, load
from skthreat import make_detector


class _WithDetector:
    # One call in each process, or the cleaner's tables would answer in its place.
    number, repeat, rounds, warmup_time, timeout = 1, 1, 3, 0, 300

    def setup(self):
        if not DATA.is_dir():
            raise NotImplementedError("needs the benchmark data in SKTHREAT_DATA")
        self.old_texts, labels = (column[:3000] for column in load("sexism", "train"))
        self.texts, self.labels = load("sexism", "test")
        self.model = make_detector("fast", random_state=0).fit(self.old_texts, labels)
