from typing import NamedTuple

import pytest

from skthreat import make_detector, save
from skthreat.cli import main
from skthreat.datasets import load_sample


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    path, sample = tmp_path_factory.mktemp("model") / "threats.skthreat", load_sample()
    model = make_detector("fast", pos_label="threat", random_state=0)
    save(model.fit(sample["text"], sample["label"]), path)
    return str(path)


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    """The sample, also as posts.csv in an empty working folder."""
    monkeypatch.chdir(tmp_path)
    sample = load_sample()
    sample.to_csv("posts.csv", index=False)
    return sample


@pytest.fixture
def run(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
