import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
import warnings
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skthreat.io import ReadError, ReadWarning, read_chunks, read_posts

POSTS = {
    "text": ["RCE in ExampleVPN, patch now", 'She said "café"; see you', "NA"],
    "label": [1, 0, 0],
    "id": ["1790000000000000001", "007", "3"],
}
TABLE = pd.DataFrame(POSTS)
CSV = TABLE.to_csv(index=False, lineterminator="\n")


def columns(path, **options):
    return read_posts(path, **options).to_dict("list")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
SAVED = {
    "plain.csv": CSV,
    "CAPITALS.CSV": CSV.replace("text,label,id", "Text , LABEL,Id"),
    "semicolons.csv": TABLE.to_csv(index=False, sep=";"),
    "bars.csv": TABLE.to_csv(index=False, sep="|"),
    "declared.csv": "sep=^\n" + TABLE.to_csv(index=False, sep="^"),
    "quoted.tsv": TABLE.to_csv(index=False, sep="\t", quoting=csv.QUOTE_ALL),
    "unicode.txt": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "marked.csv": CSV.encode("utf-8-sig"),
    "windows.csv": CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Weekly report,,\n# Exported today\n,,\n" + CSV,
    "gaps.csv": CSV.replace("\n", ",\n\n  \n,,,\n"),
    "index.csv": TABLE.to_csv(),
    "no_ending": CSV,
    "a.csv.gz": gzip.compress(CSV.encode()),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "a.zip": zipped({"data/a.csv": CSV, "__MACOSX/data/._a.csv": ""}),
    "lines.jsonl": TABLE.to_json(orient="records", lines=True),
    "lines.json": TABLE.to_json(orient="records", lines=True),
    "indented.json": TABLE.to_json(orient="records", indent=1),
    "wrapped.json": '{"n": 3, "posts": ' + TABLE.to_json(orient="records") + "}",
    **{f"{way}.json": TABLE.to_json(orient=way) for way in ["columns", "split", "index", "table"]},
    "a.parquet": TABLE.to_parquet(),
    "a.parquet.gz": gzip.compress(TABLE.to_parquet()),
    "a.xlsx": workbook(posts=ROWS),
    "notes.xlsx": workbook(notes=[["Read me"]], none=[], posts=[["Report"], [], *ROWS]),
    "offset.xlsx": workbook(posts=[[], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_posts(save, name):
    assert columns(save(name, SAVED[name])) == POSTS


@pytest.mark.parametrize("name", ["plain.csv", "lines.jsonl", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_standard_input(save, monkeypatch, name):
    with save(name, SAVED[name]).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert columns("-") == POSTS
        assert not file.closed


TEXTS = st.text(st.sampled_from("ab ,;|\t\"'\r\n\\\0é\x85\u2028😀"), min_size=1, max_size=12)


@settings(max_examples=150)
@given(
    st.lists(TEXTS, min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([1, -1]),
    st.integers(1, 4),
)
def test_what_the_csv_module_writes_comes_back(
    tmp_path_factory, texts, separator, quoting, order, size
):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [[text, str(n)][::order] for n, text in enumerate(texts)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=separator, quoting=quoting)
        writer.writerows([["text", "n"][::order], *rows])
    chunks = list(read_chunks(path, chunk_size=size))
    assert [row for chunk in chunks for row in chunk.rows.to_numpy().tolist()] == rows
    assert [text for chunk in chunks for text in chunk.texts] == texts
    assert [n for chunk in chunks for n in chunk.rows.index] == list(range(len(rows)))


@pytest.mark.parametrize("n_before", [0, 300])
@pytest.mark.parametrize(
    "odd", [['"never closed so far', 'and it ends here"'], ['"Quoted" then more', '"all of it"']]
)
def test_quotes_are_text_in_a_tsv_that_was_written_without_quoting(save, n_before, odd):
    texts = ["one two three"] * n_before + odd + ["four five six", "seven eight nine"]
    path = save("a.txt", "".join(f"{text}\tOTHER\n" for text in texts))
    assert columns(path, label_column=2) == {"text": texts, "label": ["OTHER"] * len(texts)}


def test_lines_and_characters_are_whole_across_blocks(save):
    texts = ["é" * (n % 7) + "😀\u2028x" for n in range(30_000)] + ["é" * 100_000]
    assert columns(save("a.txt", "\r\n".join(texts))) == {"text": texts}


@pytest.mark.parametrize(
    "texts",
    [
        ["Well, that is it", "Yes, it is", "No, never"],
        ["[RT] a flaw", '{not json} "either'],
        ["Nice, post"],
        ["hello", "message", "bye"],
    ],
)
def test_plain_lines_are_not_taken_for_something_else(save, texts):
    assert columns(save("a.txt", "\n\n".join(texts))) == {"text": texts}


def test_a_table_of_one_column_keeps_commas_and_empty_posts(save):
    with pytest.warns(ReadWarning, match="no text: 1"):
        posts = columns(save("a.csv", 'text\na, b\n""\n\n"c\nd"\n'))
    assert posts == {"text": ["a, b", "", "c\nd"]}


def test_columns_by_name_number_and_path(save):
    path = save("a.csv", "Was steht da,Urteil\nRCE,ja\nHallo,nein\nTag,nein\nHi,nein\n")
    by_name = columns(path, text_column="was steht da", label_column="Urteil")
    assert by_name["label"] == ["ja", "nein", "nein", "nein"]
    with pytest.warns(ReadWarning, match="for the header"):
        assert columns(path, text_column=1, label_column="2") == by_name
    assert len(read_posts(path, text_column=1, header=False)) == 5
    nested = save("a.jsonl", '{"record": {"text": "hi"}, "user": {"screen_name": "acct_a"}}')
    assert columns(nested, text_column="record.text") == {"text": ["hi"], "author": ["acct_a"]}


def test_json_keeps_long_numbers_and_late_fields(save):
    lines = ['{"id": 123456789012345678901234567890, "text": "cut \\ud83d", "n": NaN}']
    lines += ['{"text": "b"}'] * 300 + ['{"id": 1790000000000000001, "text": 42, "label": "x"}']
    posts = read_posts(save("a.jsonl", "\n".join(lines)))
    assert list(posts["id"].dropna()) == ["123456789012345678901234567890", "1790000000000000001"]
    assert list(posts["text"].iloc[[0, -1]]) == ["cut \ufffd", "42"]
    assert posts["label"].dropna().to_dict() == {301: "x"}


def task(**answers):
    result = [{"from_name": name, "value": {"choices": [a]}} for name, a in answers.items()]
    return {"data": {"text": "a"}, "annotations": [{"result": result}]}


@pytest.mark.parametrize("n_read_ahead", [0, 1000])
@pytest.mark.parametrize(
    ("early", "late", "named", "expected"),
    [
        ({"category": "news"}, {"label": "x"}, None, {"label": {300: "x"}}),
        ({}, {"Verdict": "x"}, "verdict", {"label": {300: "x"}}),
        ({"m": {}}, {"m": {"tag": "x"}}, "m.tag", {"label": {300: "x"}}),
        (
            {"a": 0},
            {"b": 1},
            ["b", "a"],
            {"label_b": {300: 1}, "label_a": dict.fromkeys(range(300), 0)},
        ),
        ({"id": 1}, {"id_str": "07"}, None, {"id": {300: "07"}}),
        (task(mood="sad"), task(label="x"), None, {"label": {300: "x"}}),
        (task(mood="sad"), task(abuse="x"), "abuse", {"label": {300: "x"}}),
        (task(mood="sad"), task(abuse="x"), None, "more than one column"),
        ({"a_label": "y"}, {"b_label": "x"}, None, "more than one column"),
        ({}, {"label": "x"}, "tag", 'no column "tag"'),
    ],
)
def test_a_late_field_is_read_as_if_it_were_there_from_the_start(
    save, monkeypatch, n_read_ahead, early, late, named, expected
):
    monkeypatch.setattr("skthreat.io._formats._json.AHEAD_ROWS", n_read_ahead)
    rows = [{"text": "a"} | row if "data" not in row else row for row in [early] * 300 + [late]]
    path = save("a.jsonl", "\n".join(map(json.dumps, rows)))
    if isinstance(expected, str):
        with pytest.raises(ReadError, match=expected):
            read_posts(path, label_column=named)
    else:
        posts = read_posts(path, label_column=named).drop(columns="text")
        assert [(name, posts[name].dropna().to_dict()) for name in posts] == list(expected.items())


def test_json_whose_layout_changes_is_refused(save):
    rows = [{"text": "a", "label": "x", "answer": a} for a in ["accept"] * 300 + ["Paris"]]
    with pytest.raises(ReadError, match="layout changes"):
        read_posts(save("a.jsonl", "\n".join(map(json.dumps, rows))))


def test_parquet_keeps_long_ids_beside_missing_ones(save):
    table = pd.DataFrame({"text": ["a", "b"], "id": pd.array([1790000000000000001, None])})
    ids = read_posts(save("a.parquet", table.to_parquet()))["id"]
    assert ids.fillna("").tolist() == ["1790000000000000001", ""]


def test_typed_cells_of_a_workbook(save):
    rows = [["id", "text", "label", "date"], [12, 404, True, datetime(2026, 9, 21, 14, 13)]]
    assert columns(save("a.xlsx", workbook(posts=rows))) == {
        "text": ["404"],
        "label": [True],
        "id": ["12"],
        "time": [pd.Timestamp("2026-09-21 14:13Z")],
    }


@pytest.mark.parametrize(
    ("name", "content", "options", "warning", "texts"),
    [
        ("a.csv", "text,n\na,1\nb\n", {}, r"too few cells.*line 3", ["a", "b"]),
        ("a.csv", "text,n\na,1\n,9\n", {}, r"no text: 1 \(first: row 2", ["a", ""]),
        ("a.csv", "Source,web\ntext,id\na,1\n", {}, "above the header", ["a"]),
        ("a.csv", "text,text\na,b\n", {}, "second column", ["a"]),
        ("a.csv", "id,text\n5.7E+017,a\n", {}, "rounded", ["a"]),
        ("a.xlsx", workbook(a=[["id", "text"], [1790000000000000001, "a"]]), {}, "rounded", ["a"]),
        ("a.csv", 'text,n\na,b,1\n"c"d,2\ne,3\n', {"skip_broken": True}, "out: 2.*line 2", ["e"]),
        ("a.csv", 'text,n\na,1\n"b,2\nc,3\n', {"skip_broken": True}, "out: 2.*line 3", ["a"]),
        ("a.jsonl", '{"te\n{"text": "a"}\n7\n', {"skip_broken": True}, "out: 2.*line 1", ["a"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_nothing_is_lost_without_a_warning(save, name, content, options, warning, texts):
    with pytest.warns(ReadWarning, match=warning):
        assert columns(save(name, content), **options)["text"] == texts


REFUSED = {
    "names.csv": ("n,tag\n1,a\n2,b\n", 'columns are "n", "tag".*--text-column'),
    "two.csv": ("body,tweet\na,b\n", 'more than one column.*"body", "tweet"'),
    "commas.csv": ('text,n\n"a\nb",1\nc, d,2\n', "line 4: it has 3 cells"),
    "cut.csv": ('"text","n"\n"a","1"\n"b","2', "line 3: a quote is not closed"),
    "cut.tsv": ('"text"\t"n"\n"a"\t"1"\n"b"\t"2', "line 3: a quote is not closed"),
    "western.csv": (CSV.encode("cp1252"), r"not utf-8 text \(line 3\).*cp1252"),
    "empty.csv": ("\n \n", "is empty"),
    "cut.jsonl": ('{"text": "a"}\n{"text": "b', "line 2.*--skip-broken"),
    "cut.json": ('[\n{"text": "a"},\n{"text": "b', "line 3"),
    "object.jsonl": ('{"text": {"en": "a"}, "n": 1}', "in place of a text"),
    "lists.json": ('{"a": [{"text": "a"}], "b": [{"text": "b"}]}', "more than one list"),
    "cut.parquet": (TABLE.to_parquet()[:-30], "Parquet"),
    "cut.xlsx": (SAVED["a.xlsx"][:-300], "workbook"),
    "sheets.xlsx": (workbook(a=ROWS, b=ROWS), '"a", "b".*--sheet'),
    "two.zip": (zipped({"a.csv": CSV, "b.csv": CSV}), "Unpack"),
    **{name: (SAVED[name][:-20], "cut short") for name in ["a.csv.gz", "a.csv.xz", "a.zip"]},
    "escape.csv": ("\x1b[2Jx,y\n1,2\n", r'"\\u001b\[2Jx"'),
    "post.txt": ("x" * 1_000_001, "limit is 1,000,000"),
    "post.csv": ("text,n\n" + "x" * 1_000_001 + ",1", "more than 1,000,000"),
    "line.txt.gz": (gzip.compress(b"x" * 1_000_000) * 2_000, "32,000,000 characters in line 1"),
    "deep.jsonl": ('{"text": "a", "b": ' + "[" * 100 + "]" * 100 + "}", "100 levels"),
    "deeper.json": ("[" * 100_000, "100 levels"),
    "wide.csv": ("text" + ",n" * 2_000, "2,000 columns"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(save, name):
    content, message = REFUSED[name]
    with pytest.raises(ReadError, match=f"{name} .*{message}"):
        read_posts(save(name, content))


def test_the_cures_work(save):
    assert columns(save("a.csv", CSV.encode("cp1252")), encoding="cp1252") == POSTS
    assert columns(save("a.xlsx", workbook(a=ROWS[:2], b=ROWS)), sheet="b") == POSTS
    assert columns(save("a.csv", "text,n\na,1"), format="lines") == {"text": ["text,n", "a,1"]}
    assert columns(save("a", TABLE.to_csv(index=False, sep="^")), separator="^") == POSTS


def test_what_is_just_within_the_limits_is_read(save):
    before = csv.field_size_limit()
    assert columns(save("a.csv", f"text,n\n{'x' * 1_000_000},1")) == {"text": ["x" * 1_000_000]}
    assert csv.field_size_limit() == before
    deep = '{"text": "a", "b": ' + "[" * 99 + "]" * 99 + "}"
    assert columns(save("a.jsonl", deep)) == {"text": ["a"]}


@settings(max_examples=200)
@given(
    st.sampled_from(list(SAVED)), st.integers(0, 9_999), st.integers(0, 30), st.binary(max_size=3)
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, name, place, n_cut, added):
    content = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    warnings.simplefilter("ignore", ReadWarning)
    place %= len(content)
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:place] + added + content[place + n_cut :])
    try:
        posts = read_posts(path)
    except ReadError as error:
        assert name in str(error)
    else:
        assert all(isinstance(text, str) for text in posts["text"])


def test_the_first_chunk_comes_before_a_pipe_ends_and_without_heavy_imports():
    code = (
        "import sys; from skthreat.io import read_chunks; chunk = next(read_chunks('-')); "
        "print(len(chunk.texts), {'tensorflow', 'keras', 'sklearn'} & set(sys.modules))"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], stdin=pipe, stdout=pipe) as process:
        process.stdin.write(b"text,n\n" + b"a post,1\n" * 300)
        process.stdin.flush()
        assert process.wait(timeout=600) == 0
        assert process.stdout.read().split() == [b"256", b"set()"]


def test_paths_reach_into_lists(save):
    record = (
        '{"parts": [{"say": "a"}, {"say": "b"}], "votes": [{"for": ["insult"]}, {"for": "hate"}]}'
    )
    path = save("a.jsonl", f"{record}\n{record}")
    assert columns(path, text_column="parts.1.say", label_column="votes.for") == {
        "text": ["b", "b"],
        "label_hate": [1, 1],
        "label_insult": [1, 1],
    }
    assert columns(save("a.json", record), text_column="parts.1.say") == {"text": ["b"]}


@pytest.mark.parametrize("start", ["", "comments."])
def test_paths_reach_into_a_wrapped_list(save, start):
    comment = '{"message": {"body": "a"}, "by": "acct_a"}'
    path = save("a.json", f'{{"emotes": [{{"id": 1}}], "comments": [{comment}, {comment}]}}')
    assert columns(path, text_column=f"{start}message.body", author_column=f"{start}by") == {
        "text": ["a", "a"],
        "author": ["acct_a", "acct_a"],
    }


def test_the_list_with_the_best_name_for_a_text_holds_the_posts(save):
    path = save("a.json", '{"chapters": [{"title": "Intro"}], "comments": [{"text": "a"}]}')
    assert columns(path) == {"text": ["a"]}
    assert columns(path, text_column="title") == {"text": ["Intro"]}


@pytest.mark.parametrize("n_before", [1, 300])
def test_each_row_keeps_the_text_that_it_has(save, n_before):
    lines = ['{"text": "a"}'] * n_before + ['{"body": "b"}', '{"text": "c…", "full_text": "cd"}']
    assert columns(save("a.jsonl", "\n".join(lines)))["text"][-3:] == ["a", "b", "cd"]


def test_a_note_is_not_taken_for_a_missing_text(save):
    path = save("a.jsonl", '{"text": "a", "comment": "fine"}\n{"comment": "deleted"}')
    with pytest.warns(ReadWarning, match="no text: 1"):
        assert columns(path) == {"text": ["a", ""]}


def test_a_spaced_table_needs_a_column_of_numbers_or_classes(save):
    assert columns(save("a.txt", "n, message\n1, a\n2, b\n")) == {"text": ["a", "b"]}
    lines = ["Hi, message", "one more, for you", "bye, all"]
    assert columns(save("a.txt", "\n".join(lines))) == {"text": lines}
