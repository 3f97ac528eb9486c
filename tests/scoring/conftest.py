import pytest

from skthreat import make_detector
from tests.posts import make_posts


@pytest.fixture(scope="session")
def detector():
    return make_detector("fast", random_state=0).fit(*make_posts(200))
