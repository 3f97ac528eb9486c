import io
import json
from contextlib import redirect_stdout

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skthreat.io import ReadError, ReadWarning
from skthreat.scoring import PostScorer, score_files
from tests.posts import make_posts

POSTS = make_posts(700, seed=2)[0]
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True),
    "parquet": pd.read_parquet,
}


@pytest.fixture(autouse=True)
def posts_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(len(POSTS)), "body": POSTS}).to_csv("posts.csv", index=False)


@pytest.mark.parametrize("ending", READERS)
@pytest.mark.parametrize("batch_size", [37, None])
def test_every_row_gets_the_models_own_result(detector, ending, batch_size):
    tally = score_files(detector, "posts.csv", f"out.{ending}", batch_size=batch_size)
    out = READERS[ending](f"out.{ending}")
    assert list(out) == ["id", "body", "prediction", "score"]
    assert out["body"].tolist() == POSTS
    assert out["prediction"].tolist() == detector.predict(POSTS).tolist()
    assert out["score"].tolist() == pytest.approx(detector.threat_score(POSTS), abs=1e-5)
    assert tally == (700, detector.predict(POSTS).sum())


def test_the_first_batch_is_small_and_small_files_are_gathered(detector, monkeypatch):
    sizes, call = [], PostScorer.__call__
    monkeypatch.setattr(PostScorer, "__call__", lambda s, t: sizes.append(len(t)) or call(s, t))
    score_files(detector, ["posts.csv"] * 3, "out.csv")
    assert sizes == [256, 3 * 700 - 256]


def test_files_with_other_columns_lose_none_on_standard_output(detector, tmp_path, capsys):
    (tmp_path / "more.jsonl").write_text('{"text": "you fool", "score": 12}\n')
    score_files(detector, ["posts.csv", "more.jsonl"])
    out = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(out) == ["id", "body", "text", "input_score", "prediction", "score"]
    assert out.iloc[-1][["text", "input_score", "prediction"]].tolist() == ["you fool", 12, 1]
    assert len(out) == 701


def test_a_later_file_with_no_posts_fails_before_any_result(detector, tmp_path, capsys):
    (tmp_path / "sales.csv").write_text("id,price\n1,2\n")
    with pytest.raises(ReadError, match=r"sales\.csv has no column"):
        score_files(detector, ["posts.csv", "sales.csv"])
    assert capsys.readouterr().out == ""


def test_a_header_with_no_rows_gives_a_header(detector, tmp_path):
    (tmp_path / "none.csv").write_text("id,text\n")
    assert score_files(detector, "none.csv", "out.csv") == (0, 0)
    assert (tmp_path / "out.csv").read_text() == "id,text,prediction,score\n"


def test_partition_keys_become_columns_again(detector, tmp_path):
    table = pa.table({"text": POSTS[:6], "site": ["a/b", "c", None] * 2, "n": range(6)})
    pq.write_to_dataset(table, "parts", partition_cols=["site"])
    (tmp_path / "parts" / "_SUCCESS").touch()
    (tmp_path / "parts" / "empty.jsonl").write_text("\n")
    (tmp_path / "parts" / "README.md").write_text("About these posts")
    with pytest.warns(ReadWarning, match='left out "README.md"'):
        score_files(detector, "parts", "out.parquet")
    out = pq.read_table("out.parquet").sort_by("n").select(table.column_names)
    assert out.to_pydict() == table.to_pydict()


def test_nothing_is_overwritten_unasked_and_an_input_never(detector, tmp_path):
    (tmp_path / "out.csv").write_text("text\nprecious\n")
    with pytest.raises(FileExistsError, match="--overwrite"):
        score_files(detector, "posts.csv", "out.csv")
    with pytest.raises(FileExistsError, match="also an input"):
        score_files(detector, ".", "out.csv", overwrite=True)
    assert (tmp_path / "out.csv").read_text() == "text\nprecious\n"
    score_files(detector, "posts.csv", "out.csv", overwrite=True)
    assert len(pd.read_csv("out.csv")) == 700


def test_redirected_output_keeps_the_fields_that_come_late(detector, tmp_path):
    rows = [{"text": "Patch now"}] * 300 + [{"text": "Lunch", "late": "kept"}]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with (tmp_path / "out.csv").open("w") as output, redirect_stdout(output):
        score_files(detector, tmp_path / "posts.jsonl")
    scored = pd.read_csv(tmp_path / "out.csv")
    assert list(scored) == ["text", "late", "prediction", "score"]
    assert scored["late"].dropna().to_dict() == {300: "kept"}


@pytest.mark.parametrize("inputs", [["-"], ["posts.jsonl"], ["posts.csv", "-"], ["-", "posts.csv"]])
def test_a_stream_keeps_the_fields_that_come_late(detector, tmp_path, capsys, monkeypatch, inputs):
    rows = [{"text": "Patch now"}] * 300 + [{"text": "Lunch", "late": "kept"}]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setattr("skthreat.scoring._files.is_redirected", lambda: False)
    with (tmp_path / "posts.jsonl").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        score_files(detector, inputs)
    scored = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert len(scored) == 301 + 700 * (len(inputs) - 1)
    last = scored.iloc[1000 if inputs[0] == "posts.csv" else 300]
    assert json.loads(last["late_fields"])["late"] == "kept"


def test_a_pipe_gets_the_columns_of_all_files_of_a_folder(detector, tmp_path, capsys, monkeypatch):
    (tmp_path / "z.jsonl").write_text('{"body": "you fool", "votes": 12}\n')
    monkeypatch.setattr("skthreat.scoring._files.is_redirected", lambda: False)
    score_files(detector, ".")
    out = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(out) == ["id", "body", "votes", "prediction", "score"]
    assert out["votes"].dropna().to_dict() == {700: 12}
