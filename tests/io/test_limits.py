"""Files past the limits, under a cap on memory and time; and what fuzzing the readers found."""

import gzip
import random
import re
import tracemalloc
import warnings
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skthreat import make_detector
from skthreat import save as save_model
from skthreat.io import ReadError, read_chunks, read_posts, write_rows
from tests.capped import run_capped
from tests.io.bombs import bombs, ods, parquet, repeated, zipped

PRINT_REFUSALS = """
import sys
from skthreat import load, read_posts
for path in sys.argv[1:]:
    try:
        print((load if path.endswith(".skthreat") else read_posts)(path))
    except ValueError as error:
        print(error)
"""
PRINT_PEAKS = """
import os, re
from pathlib import Path
from skthreat.io._formats._parquet import _idle
for process in ("self", _idle[os.getpid()].process.pid):
    print(re.search(r"VmHWM:\\s*(\\d+)", Path(f"/proc/{process}/status").read_text())[1])
"""
PRINT_COMMANDS = """
import sys
from skthreat.cli import main
sys.stderr = sys.stdout
for model, posts in zip(sys.argv[1::2], sys.argv[2::2]):
    assert main(["predict", model, posts, "-o", posts + ".csv"]) != 0
"""


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """Each file past a limit, with what its refusal says."""
    folder, messages = tmp_path_factory.mktemp("bombs"), {}
    for name, (content, message) in bombs().items():
        (folder / name).write_bytes(content)
        messages[folder / name] = message
    with (folder / "huge.skthreat").open("wb") as file:
        file.truncate(8_000_000_001)  # A hole, which takes no room on disk.
    (folder / "packed.skthreat").write_bytes(zipped({"manifest.json": bytes(20_000_000)}))
    yield messages | {
        folder / "huge.skthreat": "the limit is 8,000,000,000",
        folder / "packed.skthreat": "would unpack to",
    }
    (folder / "huge.skthreat").unlink()


def assert_each_is_refused(paths, lines, refused):
    for path, line in zip(paths, lines, strict=True):
        assert re.search(f"{path.name}.* .*{refused[path]}", line)


def test_the_library_refuses_each_file(refused):
    assert_each_is_refused(refused, run_capped(PRINT_REFUSALS, *refused), refused)


def test_the_command_line_refuses_each_kind(refused, save, tmp_path):
    model, posts = tmp_path / "model", save("posts.txt", "a post")
    save_model(make_detector("fast").fit(["a fool", "a day"] * 5, [1, 0] * 5), model)
    names = ["line.txt.gz", "rows.parquet", "far.xlsx", "deep.jsonl", "post.csv"]
    paths = [path for path in refused if path.name in names or path.suffix == ".skthreat"]
    pairs = [(path, posts) if path.suffix == ".skthreat" else (model, path) for path in paths]
    lines = run_capped(PRINT_COMMANDS, *(path for pair in pairs for path in pair))
    assert_each_is_refused(paths, lines, refused)
    assert not list(paths[0].parent.glob("*.*.csv"))


def test_parquet_is_refused_in_bounded_memory_with_no_cap_of_the_users(refused):
    code = PRINT_REFUSALS + PRINT_PEAKS
    paths = [path for path in refused if path.stem in ("list", "category", "nested")]
    *lines, own, workers = run_capped(code, *paths)
    assert_each_is_refused(paths, lines, refused)
    # The cap of this test is far higher, and each file asks for 2.7 GB.
    assert int(own) < 600_000
    assert int(workers) < 450_000


def test_parquet_files_are_read_side_by_side_and_after_one_is_left_half_read(save):
    posts = [[f"{name} {number}" for number in range(9)] for name in "ab"]
    paths = [save(f"{own[0]}.parquet", parquet({"text": own})) for own in posts]
    assert list(next(read_chunks(paths[0], chunk_size=2)).texts) == posts[0][:2]
    pairs = zip(*(read_chunks(path, chunk_size=1) for path in paths), strict=True)
    assert [(a.texts[0], b.texts[0]) for a, b in pairs] == list(zip(*posts, strict=True))


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_parquet_of_every_kind_of_column_is_read_as_arrow_reads_it(save, monkeypatch, platform):
    if platform != "linux":
        monkeypatch.setattr("skthreat.io._formats._parquet.sys", SimpleNamespace(platform=platform))
    words = pa.array(["a", None, "bc"] * 100)
    columns = {
        "text": ["a post"] * 300,
        "kind": words.dictionary_encode(),
        "numbers": pa.array(range(300)).dictionary_encode(),
        "tags": pa.ListArray.from_arrays(range(301), words.dictionary_encode()),
        "counts": pa.array([{"a": 1}, None, {}] * 100, pa.map_(pa.string(), pa.int8())),
        "user": [{"name": "a", "ids": [1]}, None, {}] * 100,
        "vector": pa.array([[1, 2]] * 300, pa.list_(pa.float32(), 2)),
        "id": pa.array([b"a" * 16] * 300, pa.uuid()),
        "nothing": pa.nulls(300),
    }
    path = save("a.parquet", parquet(columns, row_group_size=110))
    tables = [pa.Table.from_pandas(chunk.rows) for chunk in read_chunks(path)]
    assert pa.concat_tables(tables).to_pylist() == pq.read_table(path).to_pylist()


def peak_memory(function, *arguments):
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_line_just_within_the_limit_takes_linear_memory(save):
    def line(length):
        return save("a.jsonl", f'{{"text": "a", "b": "{"b" * (length - 30)}"}}\n')

    assert peak_memory(read_posts, line(32_000_000)) < 5 * peak_memory(read_posts, line(8_000_000))


def test_parquet_with_long_rows_comes_in_small_chunks(save):
    path = save("a.parquet", repeated("a" * 100_000, 1_000))
    sizes = [len(chunk.texts) for chunk in read_chunks(path)]
    assert sum(sizes) == 1_000
    assert max(sizes) < 250


@pytest.mark.parametrize("size", [1, 7, 100, 8192])
def test_parquet_keeps_every_row_in_order_whatever_the_chunk_size(save, size):
    posts = [f"post {number}" for number in range(333)]
    path = save("a.parquet", parquet({"text": posts}, row_group_size=150))
    chunks = [list(chunk.texts) for chunk in read_chunks(path, chunk_size=size)]
    assert [post for chunk in chunks for post in chunk] == posts
    assert len(chunks[0]) == min(size, 256)
    assert max(map(len, chunks)) <= size


def test_an_ods_file_is_read(save):
    assert read_posts(save("a.ods", ods("a post", 2)))["text"].tolist() == ["a post"] * 2


def test_a_date_past_the_year_9999(save, tmp_path):
    late = pa.array([2**60], pa.timestamp("us"))
    with pytest.raises(ReadError, match="past the year 9999"):
        read_posts(save("a.parquet", parquet({"text": ["a"], "time": late})))
    path = save(
        "b.parquet", parquet({"text": ["a"], "edits": pa.ListArray.from_arrays([0, 1], late)})
    )
    with (
        pytest.raises(ReadError, match="past the year 9999"),
        write_rows(tmp_path / "a.csv") as out,
    ):
        out.write(next(read_chunks(path)).rows, {"score": [0]})


def test_utf_16_with_no_byte_order_mark(save):
    with pytest.raises(ReadError, match="is not utf-16 text"):
        read_posts(save("a.csv", "text\nab\n"), encoding="utf-16")


def test_a_name_or_label_of_stacked_marks(save):
    marks = "\u0301\u0316" * 400_000
    path = save("a.csv", f"text,label,{marks}\na,{marks},b\n")
    code = "import sys, skthreat; print(len(skthreat.read_posts(sys.argv[1])['label'][0]))"
    assert run_capped(code, path) == ["800000"]


CSV = b'id,text,label,time\n1,"a ""b"" c",1,2026-01-02\n2,d,0,31/01/2026\n'
WHOLE = {
    "a.csv": CSV,
    "a.csv.gz": gzip.compress(CSV, mtime=0),
    "a.zip": zipped({"a.csv": CSV}),
    "a.jsonl": b'{"text": "a", "time": 1700000000, "author": {"name": "b"}}\n' * 2,
    "a.parquet": parquet({"text": ["a", None], "time": pa.array([1, 2], pa.timestamp("s"))}),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_changed_byte_gives_posts_or_a_refusal_that_names_the_file(save, name):
    rng, content = random.Random(0), WHOLE[name]
    for place in rng.sample(range(len(content)), min(len(content), 160)):
        path = save(
            name, content[:place] + bytes([rng.choice([0, 128, 255])]) + content[place + 1 :]
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                assert "text" in read_posts(path)
        except ReadError as error:
            assert name in str(error) or "year 9999" in str(error)
            assert str(error).isprintable()


def test_a_zip_that_needs_a_later_version(save):
    content = bytearray(WHOLE["a.zip"])
    content[content.index(b"PK\x01\x02") + 6] = 128
    for name in ("a.zip", "a.xlsx"):
        with pytest.raises(ReadError, match="damaged"):
            read_posts(save(name, bytes(content)))
