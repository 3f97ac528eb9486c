"""Writes the small files of the current format that every later release must open.

Run `python -m tests.persistence.make_examples` once, when a format is new. A released format's
files are never made again: they stand for those that users hold.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from skthreat import CascadeClassifier, DetectorPipeline, NgramClassifier, TweetCleaner, save
from skthreat.persistence._manifest import FORMAT_VERSION
from tests.checkpoints import write_checkpoint
from tests.persistence.systems import NAMES, NEW_POSTS, fit_system, labelled_posts
from tests.posts import make_labelled_posts


def main():
    with TemporaryDirectory() as temporary:
        # One layer keeps the encoder's graph, the largest part of these files, small.
        checkpoint = write_checkpoint(Path(temporary, "tiny-bert"), num_hidden_layers=1)
        models = {name: fit_system(name, str(checkpoint)) for name in NAMES}
    steps = [("clean", TweetCleaner()), ("tfidf", TfidfVectorizer()), ("lr", LogisticRegression())]
    models["scikit-learn"] = DetectorPipeline(steps, pos_label="abuse").fit(*labelled_posts())

    cascade = CascadeClassifier(NgramClassifier(C=0.1), NgramClassifier(), budget=0.5)
    labels = DetectorPipeline([("classify", cascade)], threshold={"spam": 0.3}, random_state=0)
    models["several-labels"] = labels.fit(*make_labelled_posts(400)[:2])

    folder = Path(__file__).with_name(f"format_{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    for name, model in models.items():
        save(model, folder / f"{name}.skthreat")
        expected = {
            "posts": NEW_POSTS,
            "probabilities": model.predict_proba(NEW_POSTS).tolist(),
            "predictions": model.predict(NEW_POSTS).tolist(),
        }
        (folder / f"{name}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
