import socket

import pytest

from skthreat import make_detector, save
from skthreat.datasets import load_sample


@pytest.fixture(scope="session")
def model():
    sample = load_sample()
    detector = make_detector("fast", pos_label="threat", random_state=0)
    return detector.fit(sample["text"], sample["label"])


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "threats.skthreat"
    save(model, path)
    return str(path)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, tmp_path):
    """No test reaches another host, even through a proxy, or sees the user's own secrets."""
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for scheme in ("http", "https", "ws", "wss", "all", "socks", "no"):
        monkeypatch.delenv(f"{scheme}_proxy", raising=False)
        monkeypatch.delenv(f"{scheme}_proxy".upper(), raising=False)
    for name in ("X_TOKEN", "MASTODON_TOKEN", "WEBHOOK_URL"):
        monkeypatch.delenv(f"SKTHREAT_{name}", raising=False)
    monkeypatch.chdir(tmp_path)
