import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep tests and doctests out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKTHREAT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
