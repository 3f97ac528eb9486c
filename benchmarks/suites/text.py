"""The text steps: time and memory on posts seen for the first time, and the scores they keep."""

from sklearn.pipeline import make_pipeline

from benchmarks.common import load, macro_f1, tfidf_baseline
from benchmarks.text_disguises import DISGUISES, disguise_posts
from benchmarks.text_speed import STEPS, WARM_UP
from skthreat import TweetCleaner, find_indicators


class Steps:
    params = [["default", "stemmed", "6 keywords", "10,000 keywords"], ["offensive", "german"]]
    param_names = ["step", "data"]
    # One call in each process, or the memo tables would answer in place of the steps.
    number, repeat, rounds, warmup_time = 1, 1, 3, 0

    def setup(self, step, data):
        self.posts = load(data, "train")[0]
        self.transform = STEPS[step]()
        self.transform(WARM_UP)

    def time_transform(self, step, data):
        self.transform(self.posts)

    def peakmem_transform(self, step, data):
        self.transform(self.posts)


class Indicators:
    def setup(self):
        self.posts = load("exchange", "train")[0]

    def time_find(self):
        for post in self.posts:
            find_indicators(post)

    def track_found(self):
        return sum(len(find_indicators(post)) for post in self.posts)

    track_found.unit = "indicators"


class Scores:
    timeout = 300

    def setup_cache(self):
        return make_pipeline(TweetCleaner(), tfidf_baseline()).fit(*load("insults", "train"))

    def track_macro_f1(self, model):
        posts, labels = load("insults", "test")
        return macro_f1(labels, model.predict(posts))

    def track_recall_under_the_worst_disguise(self, model):
        posts, labels = load("insults", "test")
        disguised = (disguise_posts(posts[labels == 1], way) for way in DISGUISES.values())
        return min(100 * model.predict(abusive).mean() for abusive in disguised)

    track_macro_f1.unit = track_recall_under_the_worst_disguise.unit = "%"
