import re
import socket
import sys
from copy import deepcopy

import dask
import distributed
import joblib
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import FunctionTransformer

from skthreat import make_detector, save
from skthreat.cli import main
from skthreat.io import ReadError
from skthreat.scoring import _cluster, score_files
from tests.cluster import Cluster, die_once
from tests.posts import make_posts, make_table, make_table_model

N_ROWS = 3000


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers("first", "second")
        yield cluster


def write_parts(folder, ending):
    posts = [f"{post} {number}" for number, post in enumerate(make_posts(N_ROWS, seed=1)[0])]
    folder.mkdir()
    rows = pd.DataFrame({"id": range(N_ROWS), "text": posts})
    for number, part in rows.groupby(rows["id"] // 250):
        if ending == "parquet":
            part.to_parquet(folder / f"part.{number}.parquet", index=False)
        else:
            part.to_json(folder / f"part.{number}.jsonl", orient="records", lines=True)
    return posts


def models_held(cluster):
    with distributed.Client(cluster.address) as client:
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in plugins.values() for name in names if "skthreat" in name]


def test_other_columns_reach_the_workers(cluster, tmp_path):
    table, labels = make_table(600)
    model = make_table_model().fit(table, labels)
    table.to_csv(tmp_path / "posts.csv", index=False)
    files = tmp_path / "posts.csv", tmp_path / "scored.csv"
    score_files(model, *files, batch_size=200, scheduler=cluster.address)
    assert pd.read_csv(files[1])["score"].tolist() == pytest.approx(
        model.predict_proba(table)[:, 1]
    )


@pytest.mark.parametrize("ending", ["parquet", "jsonl"])
def test_the_output_equals_the_local_one(cluster, detector, tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    write_parts(tmp_path / "parts", ending)
    save(detector, "model")
    before = {name: len(cluster.log(name)) for name in cluster.alive() - {"scheduler"}}
    command = ["predict", "model", "parts", "--batch-size", "200"]
    assert main([*command, "-o", "here.csv"]) == 0
    assert main([*command, "-o", "there.csv", "--scheduler", cluster.address]) == 0

    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert pd.read_csv("there.csv")["id"].tolist() == list(range(N_ROWS))
    logs = [cluster.log(name)[start:] for name, start in before.items()]
    assert [log.count("Starting Worker plugin skthreat") for log in logs] == [1, 1]
    assert models_held(cluster) == []


def test_a_killed_worker_loses_and_doubles_no_row(cluster, detector, tmp_path):
    posts = write_parts(tmp_path / "parts", "jsonl")
    (tmp_path / "fuse").touch()
    deadly = deepcopy(detector)
    settings = {"marked": posts[N_ROWS // 2], "fuse": tmp_path / "fuse"}
    deadly.steps.insert(0, ("die", FunctionTransformer(die_once, kw_args=settings)))
    before = cluster.alive()

    score_files(detector, tmp_path / "parts", tmp_path / "here.csv", batch_size=200)
    there = tmp_path / "there.csv"
    score_files(deadly, tmp_path / "parts", there, batch_size=200, scheduler=cluster.address)

    died = before - cluster.alive()
    cluster.add_workers("third")
    assert len(died) == 1
    assert there.read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_broken_file_leaves_no_output_and_no_model_behind(cluster, detector, tmp_path):
    write_parts(tmp_path / "parts", "jsonl")
    (tmp_path / "parts" / "part.7.jsonl").write_text('{"text": "a"}\n{"text": \n')
    with pytest.raises(ReadError, match=r"part\.7\.jsonl is broken at line 2"):
        score_files(detector, tmp_path / "parts", tmp_path / "out.csv", scheduler=cluster.address)
    assert [path.name for path in tmp_path.iterdir()] == ["parts"]
    assert models_held(cluster) == []


def test_a_worker_of_another_version_is_named(cluster, detector, monkeypatch):
    monkeypatch.setattr(_cluster, "_VERSION", "99.0")
    with pytest.raises(OSError, match=r"worker tcp://127\S+ has skthreat .*\[dask\]==99.0"):
        score_files(detector, __file__, scheduler=cluster.address)


def test_a_grid_search_runs_on_the_workers(cluster):
    def search():
        grid = {"classify__C": [0.01, 2.0]}
        model = make_detector("fast", random_state=0)
        return GridSearchCV(model, grid, scoring="neg_log_loss", cv=2, n_jobs=-1)

    posts, labels = make_posts()
    with (
        distributed.Client(cluster.address) as client,
        distributed.get_task_stream(client) as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        there = search().fit(posts, labels)
    here = search().set_params(n_jobs=1).fit(posts, labels)
    assert any("fit_and_score" in str(task["key"]) for task in tasks.data)
    scores = here.cv_results_["mean_test_score"]
    assert there.cv_results_["mean_test_score"] == pytest.approx(scores)


def test_losing_every_worker_or_the_scheduler_is_an_error(detector, tmp_path, monkeypatch):
    monkeypatch.setattr(_cluster, "_WAIT_FOR_WORKERS_SECONDS", 0.2)
    monkeypatch.setattr(_cluster, "_LOOK_AT_WORKERS_SECONDS", 0.2)
    write_parts(tmp_path / "parts", "jsonl")
    collect = _cluster._collect

    def run_and_kill(victim):
        def kill_and_collect(*arguments):
            cluster.kill(victim)
            return collect(*arguments)

        monkeypatch.setattr(_cluster, "_collect", kill_and_collect)
        output = tmp_path / "out.csv"
        score_files(detector, tmp_path / "parts", output, batch_size=50, scheduler=cluster.address)

    with Cluster(tmp_path) as cluster:
        cluster.add_workers("first")
        with pytest.raises(OSError, match=re.escape(f"`dask worker {cluster.address}`")):
            run_and_kill("first")
        cluster.add_workers("second")
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
            pytest.raises(OSError, match="Lost the cluster"),
        ):
            run_and_kill("scheduler")
    assert not list(tmp_path.glob("*out.csv*"))


def test_an_address_with_no_scheduler_is_an_error(detector):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="No Dask scheduler answers"):
            score_files(detector, __file__, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")


def test_the_missing_extra_is_named(detector, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    for name in ["_dask", "_cluster"]:
        monkeypatch.delitem(sys.modules, f"skthreat.scoring.{name}")
    with pytest.raises(ImportError, match=re.escape("skthreat[dask]")):
        score_files(detector, __file__, scheduler="127.0.0.1:0")
