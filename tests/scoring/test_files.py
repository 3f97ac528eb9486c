import io
import json
import os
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


LATE = [{"text": "Patch now"}] * 300 + [{"text": "Lunch", "late": "kept"}]


@pytest.fixture
def printed(detector, tmp_path, capsys, monkeypatch):
    """Score to a pipe, with LATE as a file and on a pipe whose writer may have ended."""

    def printed(inputs, has_ended=True):
        (tmp_path / "posts.jsonl").write_text(lines := "".join(json.dumps(r) + "\n" for r in LATE))
        monkeypatch.setattr("skthreat.scoring._files.is_redirected", lambda: False)
        reading, writing = os.pipe()
        with os.fdopen(reading) as pipe, os.fdopen(writing, "w") as writer:
            print(lines, end="", file=writer, flush=True)
            monkeypatch.setattr("sys.stdin", pipe)
            if has_ended:
                writer.close()
            call = PostScorer.__call__  # At the latest, it ends once the first rows are scored.
            monkeypatch.setattr(PostScorer, "__call__", lambda s, t: writer.close() or call(s, t))
            score_files(detector, inputs)
        return capsys.readouterr().out

    return printed


@pytest.mark.parametrize("inputs", [["posts.jsonl"], ["-"], ["a.json"], ["-", "posts.jsonl"]])
def test_json_that_ends_is_printed_as_its_csv_twin(printed, monkeypatch, inputs):
    monkeypatch.setattr("skthreat.io._formats._json.AHEAD_ROWS", len(LATE))
    pd.DataFrame(LATE).to_csv("twin.csv", index=False)
    pd.Series(LATE).to_json("a.json", orient="values")
    twin = pd.read_csv(io.StringIO(printed(["twin.csv"] * len(inputs))))
    assert list(twin) == ["text", "late", "prediction", "score"]
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed(inputs))), twin)


@pytest.mark.parametrize(
    ("inputs", "bound"),
    [
        (["-"], None),
        (["posts.csv", "-"], None),
        (["-", "posts.csv"], None),
        (["posts.jsonl"], "io._formats._json.AHEAD_ROWS"),
        (["posts.jsonl"], "io._formats._json.AHEAD_CHARACTERS"),
        (["short.jsonl", "posts.jsonl"], "scoring._files.AHEAD_CHARACTERS"),
    ],
)
def test_a_stream_keeps_the_fields_that_come_late(printed, tmp_path, monkeypatch, inputs, bound):
    (tmp_path / "short.jsonl").write_text('{"text": "Hello"}')
    monkeypatch.setattr("skthreat.io._formats._pipes._PATIENCE", 0.01)
    if bound:
        monkeypatch.setattr(f"skthreat.{bound}", 9)
    scored = pd.read_csv(io.StringIO(printed(inputs, has_ended=False)))
    assert len(scored) == 301 + 700 * ("posts.csv" in inputs) + ("short.jsonl" in inputs)
    (late,) = scored["late_fields"][scored["late_fields"].str.contains('"late"', na=False)]
    assert json.loads(late)["late"] == "kept"


def test_a_pipe_gets_the_columns_of_all_files_of_a_folder(detector, tmp_path, capsys, monkeypatch):
    (tmp_path / "z.jsonl").write_text('{"body": "you fool", "votes": 12}\n')
    monkeypatch.setattr("skthreat.scoring._files.is_redirected", lambda: False)
    score_files(detector, ".")
    out = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert list(out) == ["id", "body", "votes", "prediction", "score"]
    assert out["votes"].dropna().to_dict() == {700: 12}
