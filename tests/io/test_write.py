import csv
import io
import json
import os
from contextlib import redirect_stdout
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skthreat.io import ReadWarning, read_chunks, write_rows
from skthreat.utils._atomic import atomic_write

ENDINGS = [".csv", ".jsonl", ".parquet"]


def copy(source, target, chunk_size=1):
    with write_rows(target) as writer:
        for chunk in read_chunks(source, chunk_size=chunk_size):
            writer.write(chunk.rows, {"score": np.full(len(chunk.texts), 0.5, dtype=np.float32)})


def load(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_csv_keeps_its_values_and_its_own_score(save, tmp_path, ending):
    target = tmp_path / f"out{ending}"
    copy(save("a.csv", 'id,text,score\n007,"a\r\n""é""",1.50\n,NA,-3\n'), target)
    score = "0.5" if ending == ".csv" else 0.5
    assert load(target) == [
        {"id": "007", "text": 'a\r\n"é"', "input_score": "1.50", "score": score},
        {"id": "", "text": "NA", "input_score": "-3", "score": score},
    ]


RECORDS = [
    {"text": "a", "id": 1790000000000000001, "n": 1, "edited": False, "gone": None},
    {"text": "b", "id": 0.5, "n": 2.5, "edited": 17, "gone": 3, "late": {"k": [1]}},
]


@pytest.mark.parametrize("chunk_size", [1, 2])
def test_json_whose_fields_change_loses_nothing(save, tmp_path, chunk_size):
    source = save("a.jsonl", "\n".join(map(json.dumps, RECORDS)))
    for ending in ENDINGS:
        copy(source, tmp_path / f"out{ending}", chunk_size)
    for row, record in zip(load(tmp_path / "out.jsonl"), RECORDS, strict=True):
        assert {"late": None} | row == {"late": None, "score": 0.5} | record
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "text": ["a", "b"],
        "id": ["1790000000000000001", "0.5"],
        "n": [1.0, 2.5],
        "edited": ["false", "17"],
        "gone": [None, 3],
        "late": [None, '{"k":[1]}'],
        "score": [0.5, 0.5],
    }
    assert [row["late"] for row in load(tmp_path / "out.csv")] == ["", '{"k":[1]}']


def test_parquet_keeps_its_types(tmp_path):
    table = pa.table(
        {
            "text": pa.array(["a", "=b"]).dictionary_encode(),
            "id": pa.array([2**63 + 1, None], pa.uint64()),
            "at": pa.array([datetime(2026, 9, 21, tzinfo=UTC), None], pa.timestamp("ns", "UTC")),
            "tags": [[{"k": 1}], []],
        }
    )
    pq.write_table(table, tmp_path / "a.parquet")
    for ending in ENDINGS:
        copy(tmp_path / "a.parquet", tmp_path / f"out{ending}")
    written = pq.read_table(tmp_path / "out.parquet").drop_columns("score")
    assert (written.schema, written.to_pylist()) == (table.schema, table.to_pylist())
    first = {"text": "a", "id": 2**63 + 1, "at": "2026-09-21T00:00:00+00:00", "tags": [{"k": 1}]}
    assert load(tmp_path / "out.jsonl")[0] == first | {"score": 0.5}
    one, other = load(tmp_path / "out.csv")
    assert (one["id"], json.loads(one["tags"])) == (str(2**63 + 1), first["tags"])
    assert pd.Timestamp(one["at"]) == pd.Timestamp(first["at"])
    assert (other["text"], other["id"], other["at"]) == ("'=b", "", "")


def test_formulas_are_defused_and_numbers_are_not(capsys):
    formulas = ["=1+1", "+A1", "-2+3", "@acct_a hi", "\t1", "\r1", "  =1", "＝1", "-1\n=2"]
    others = ["-2", "-0.5", "+1e-3", "-1.234,5", "a=b", "'a", ""]
    with write_rows() as writer:
        writer.write(pd.DataFrame({"=name": formulas + others, "n": -7}))
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out, newline=""))
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-7"] for cell in [f"'{text}" for text in formulas] + others]


@given(st.lists(st.text(st.sampled_from("=+-@1a \t\r\n,;\"'é"), max_size=6), min_size=1))
def test_csv_changes_a_cell_by_one_apostrophe_at_most(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with write_rows(path) as writer:
        writer.write(pd.DataFrame({"text": texts, "n": 1}, dtype=object))
    for text, row in zip(texts, load(path), strict=True):
        assert row["text"] in (text, f"'{text}")
        assert not row["text"].strip().startswith(("=", "@"))


def test_standard_output_prints_each_chunk_at_once_and_drops_no_column(capsys):
    with write_rows("-") as writer:
        writer.write(pd.DataFrame({"text": ["a"], "n": [1]}))
        assert capsys.readouterr().out == 'text,n\n"a",1\n'
        with pytest.raises(ValueError, match='"late"'):
            writer.write(pd.DataFrame({"late": [2], "text": ["b"]}))
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("own", ["n", "late_fields"])
def test_standard_output_keeps_the_late_fields_of_json(save, capsys, monkeypatch, own):
    monkeypatch.setattr("skthreat.io._formats._json.AHEAD_ROWS", 0)
    late = [{}, {"a": {"k": [1]}, "b": 2**70}, {}, {"b": "=1"}, {"late_fields_": False}]
    records = [{"text": "a", own: 1} | fields for fields in late]
    copy(save("a.jsonl", "\n".join(map(json.dumps, records))), "-")
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    assert header == ["text", own, "score", "late_fields" + "_" * (own != "n")]
    assert [json.loads(row[-1] or "{}") for row in rows] == late


def test_a_pipe_gets_no_commands_for_a_terminal_and_a_file_gets_the_text_whole(tmp_path):
    texts = ["\x1b]0;title\x07", "\x9b2J", "over\rwritten", "two\r\nlines\t\u202bمرحبا"]

    def written(target, source):
        with open(target, "w") as output, redirect_stdout(output), write_rows() as writer:  # noqa: PTH123
            writer.write(pd.DataFrame({"text": texts}))
        with open(source, encoding="utf-8", newline="") as file:  # noqa: PTH123
            return [row["text"] for row in csv.DictReader(file)]

    assert written(tmp_path / "out.csv", tmp_path / "out.csv") == texts
    with pytest.warns(ReadWarning, match="spelled out"):
        piped = written(*os.pipe()[::-1])
    assert piped == [r"\x1b]0;title\x07", r"\x9b2J", r"over\rwritten", texts[3]]


def test_a_table_with_no_rows_keeps_its_header(save, tmp_path):
    copy(save("a.csv", "id,text\n"), tmp_path / "out.csv")
    copy(tmp_path / "a.csv", tmp_path / "out.parquet")
    assert (tmp_path / "out.csv").read_text() == "id,text,score\n"
    assert pq.read_schema(tmp_path / "out.parquet").names == ["id", "text", "score"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_interrupted_run_leaves_things_as_they_were(save, tmp_path, ending):
    target = save(f"out{ending}", "before")
    with pytest.raises(KeyboardInterrupt), write_rows(target) as writer:
        writer.write(pd.DataFrame({"text": ["a"]}))
        assert list(tmp_path.glob(f"*{ending}")) == [target]
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "before")


def test_a_bad_path_fails_before_any_work(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, error in [("a.doc", ValueError), ("no/a.csv", OSError), ("folder.csv", OSError)]:
        with pytest.raises(error, match=name), write_rows(tmp_path / name):
            pytest.fail("The block ran.")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_atomic_write_keeps_permissions_and_links(save, tmp_path):
    private, link = save("private", "before"), tmp_path / "link"
    private.chmod(0o600)
    link.symlink_to(private)
    for path in (link, tmp_path / "new"):
        with atomic_write(path) as file:
            file.write(b"after")
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("after", 0o600)
    assert (tmp_path / "new").stat().st_mode == save("ordinary", "").stat().st_mode
