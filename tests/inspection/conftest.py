import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skthreat import make_detector
from skthreat.datasets import load_sample


@pytest.fixture(scope="session")
def sample():
    return load_sample()


@pytest.fixture(scope="session")
def detector(sample):
    model = make_detector("fast", pos_label="threat", random_state=0)
    return model.fit(sample["text"], sample["label"])


@pytest.fixture(scope="session")
def linear(sample):
    """Its log-odds are a sum over the words that a post holds, so its true weights are known."""
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(C=10))
    return model.fit(sample["text"], sample["label"])
