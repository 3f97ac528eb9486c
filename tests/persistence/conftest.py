import pytest

from skthreat import load, save


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skthreat"


@pytest.fixture
def saved(path):
    def saved(estimator, **options):
        save(estimator, path, **options)
        return path

    return saved


@pytest.fixture
def reloaded(saved):
    return lambda estimator, **options: load(saved(estimator, **options))
