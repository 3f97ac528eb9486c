import csv
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from skthreat import datasets
from skthreat.datasets import DownloadError, _catalogue
from skthreat.io import ReadWarning

pytestmark = pytest.mark.filterwarnings("ignore::skthreat.io.ReadWarning")

TWEETS = (
    b"\ttimestamp\tclean_tweet\trelevant\tentities\n"
    b"0\t2016-12-01 10:00:00+00:00\trce in examplevpn\t1\tO O B-PRO\n"
    b"1\t2017-03-31 23:59:59+00:00\tsee you at the talk\t0\t\n"
    b"2\t2017-04-01 00:00:00+00:00\tnew job today\t0\t\n"
    b"3\t2018-06-01 00:00:00+00:00\tflaw in a router\t1\tO O O O\n"
    b"4\t2018-09-01 12:00:00+00:00\tnice weather\t0\t\n"
)


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            if (content := server.files.get(self.path.rsplit("/", 1)[1])) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + server.missing_bytes))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.missing_bytes = {}, [], 0
        server.cache = tmp_path / "datasets"
        monkeypatch.setenv("SKTHREAT_DATA_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SKTHREAT_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def published(publisher, data_folder):
    publisher.files = {p.name: p.read_bytes() for p in (data_folder / "published").iterdir()}
    return data_folder / "published"


@pytest.fixture
def stand_in(publisher, monkeypatch):
    """Serves invented tweets in Dionísio's layout, under the checksum that git gives them."""
    if not shutil.which("git"):
        pytest.skip("needs git, as the reference for a blob's id")
    blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=TWEETS).decode().strip()
    monkeypatch.setitem(
        _catalogue.DIONISIO.parts, "tweets", ("datasets/all_data.csv", f"git:{blob}")
    )
    publisher.files["all_data.csv"] = TWEETS
    return publisher


def test_dionisio_is_split_by_the_authors_dates_and_downloaded_once(stand_in):
    texts, labels = datasets.fetch_dionisio(subset="train", return_X_y=True)
    assert (list(texts), list(labels)) == (["rce in examplevpn", "see you at the talk"], [1, 0])
    test = datasets.fetch_dionisio(subset="test", download_if_missing=False)
    assert (list(test.data), test.pos_label) == (["flaw in a router", "nice weather"], [1])
    assert "Dionísio" in test.DESCR
    assert len(datasets.fetch_dionisio().frame) == 5
    assert stand_in.requests == [
        "/ndionysus/multitask-cyberthreat-detection/c11ade47aabae459338989c08ff0ab4153e51f98"
        "/datasets/all_data.csv"
    ]


def test_a_damaged_copy_in_the_cache_is_replaced(stand_in):
    datasets.fetch_dionisio()
    (copy,) = stand_in.cache.iterdir()
    copy.write_bytes(TWEETS[:-20])
    assert len(datasets.fetch_dionisio().data) == 5
    assert copy.read_bytes() == TWEETS


@pytest.mark.parametrize(
    ("content", "missing_bytes", "message"),
    [
        (TWEETS.replace(b"nice", b"fine"), 0, "checksum"),
        (TWEETS[:90], 9, "short"),
        (None, 0, "404"),
    ],
    ids=["changed", "cut", "gone"],
)
def test_a_bad_download_is_refused_and_not_kept(stand_in, content, missing_bytes, message):
    stand_in.files["all_data.csv"], stand_in.missing_bytes = content, missing_bytes
    with pytest.raises(DownloadError, match=message):
        datasets.fetch_dionisio()
    assert list(stand_in.cache.iterdir()) == []


def test_nothing_is_asked_for_offline_or_for_an_unknown_subset(publisher):
    with pytest.raises(DownloadError, match="save it as"):
        datasets.fetch_davidson(download_if_missing=False)
    with pytest.raises(ValueError, match="'train', 'dev', 'test'"):
        datasets.fetch_exchange(subset="validation")
    assert publisher.requests == []


def test_exchange(published):
    names = ["df_train_full.csv", "df_dev_full.csv", "df_test.csv"]
    expected = pd.concat(pd.read_csv(published / name) for name in names)
    loaded = datasets.fetch_exchange()
    assert list(loaded.data) == list(expected["text"])
    assert list(loaded.target) == list(expected["label"])
    assert (loaded.frame["subset"] == "test").sum() == 601


def test_hacker_leaves_out_the_undecided(published):
    expected = pd.concat(
        pd.read_csv(path, keep_default_na=False) for path in sorted(published.glob("D?*.csv"))
    ).query("label != 'Undecided' and content.str.strip() != ''")
    with pytest.warns(ReadWarning, match="Undecided"):
        texts, labels = datasets.fetch_hacker(return_X_y=True)
    assert list(texts) == list(expected["content"])
    assert list(labels) == list(expected["label"] == "YES")


def test_cyberbullying(published):
    names = ["kaggle", "twitter_sexism", "twitter_racism"]
    expected = pd.concat(pd.read_csv(published / f"{name}_parsed_dataset.csv") for name in names)
    expected = expected.dropna(subset="oh_label")
    texts, labels = datasets.fetch_cyberbullying(return_X_y=True)
    assert (list(texts), list(labels)) == (list(expected["Text"]), list(expected["oh_label"]))


def test_davidson_names_each_class_as_most_annotators_voted(published):
    votes = pd.read_csv(published / "labeled_data.csv").iloc[:, 2:5]
    votes.columns = [name.split("_")[0] for name in votes.columns]
    loaded = datasets.fetch_davidson()
    assert list(loaded.target) == list(votes.idxmax(axis=1))
    assert loaded.pos_label == ["hate", "offensive"]


def test_germeval(published):
    expected = pd.read_csv(
        published / "germeval2018.test.txt", sep="\t", header=None, quoting=csv.QUOTE_NONE
    )
    texts, labels = datasets.fetch_germeval(subset="test", return_X_y=True)
    assert (list(texts), list(labels)) == (list(expected[0]), list(expected[1] == "OFFENSE"))
    assert len(datasets.fetch_germeval().data) == 8541
