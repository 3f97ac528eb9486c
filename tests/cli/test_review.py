import csv
import re
from pathlib import Path

import pandas as pd
import pytest

from skthreat.pipelines import DetectorPipeline

TRAIN = ["-o", "model", "--profile", "fast"]
AWKWARD = [
    "=HYPERLINK(evil)",
    "'=its own apostrophe",
    "''@twice over",
    "'tis the season",
    "@ann look at this",
    "  - a dash after spaces",
    "\ttab first",
    'two\r\nlines; "quoted", and more',
    "007",
    "+1",
    "1/2",
    "naïve 攻击 🙂",
    "NaN",
]


@pytest.fixture
def fits(monkeypatch):
    seen, fit = [], DetectorPipeline.fit
    monkeypatch.setattr(
        DetectorPipeline,
        "fit",
        lambda s, X, y: seen.append(dict(zip(X, y, strict=True))) or fit(s, X, y),
    )
    return seen


def fill(path, labels, **dialect):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(row["label"] or row["text"].lstrip().startswith(tuple("=+-@")) for row in rows)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(row | {"label": labels[int(row["source_row"]) - 1]} for row in rows)


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_train_reads_back_the_very_posts_beside_a_file_of_other_columns(
    run, sample, model_file, fits, delimiter
):
    pd.DataFrame({"text": [*AWKWARD, "left blank", "hard to say"]}).to_parquet("new.parquet")
    assert "Picked 15 of 15" in run("review", model_file, "new.parquet", "-o", "todo.csv").err
    fill("todo.csv", ["Threat"] * len(AWKWARD) + ["", "?"], delimiter=delimiter)
    sample.set_axis(["words", "verdict"], axis=1).to_csv("first.csv", index=False, sep="|")
    flags = ["--text-column", "words", "--label-column", "verdict", "--separator", "|"]
    status, out, err = run("train", "first.csv", "todo.csv", *TRAIN, *flags)
    assert status == 0, err
    tested, final = fits
    assert final == dict(sample.to_numpy()) | dict.fromkeys(AWKWARD, "threat")
    assert set(AWKWARD) <= set(tested)
    assert "never tested: 13" in out


@pytest.mark.parametrize("name", ["todo.csv", "todo.jsonl", "todo.parquet"])
def test_an_unfilled_file_gives_no_labels(run, model_file, name):
    assert run("review", model_file, "posts.csv", "-n", 5, "-o", name).status == 0
    assert "no row with both a text and a label" in run("train", "posts.csv", name, *TRAIN).err


def test_labelled_posts_are_not_offered_again_and_each_pick_names_its_row(run, sample, model_file):
    sample[:200].to_csv("a.csv", index=False)
    sample[200:].to_json("b.jsonl", orient="records", lines=True)
    run("review", model_file, "posts.csv", "-n", 30, "-o", "first.csv")
    fill("first.csv", sample["label"])
    flags = ["--labelled", "first.csv", "-n", 100, "-o", "second.csv"]
    assert run("review", model_file, "a.csv", "b.jsonl", *flags).status == 0
    second = pd.read_csv("second.csv")
    rows = second["source_row"] - 1 + 200 * (second["source_file"] == "b.jsonl")
    assert second["text"].str.lstrip("'").tolist() == sample["text"][rows].tolist()
    assert len(set(rows) - set(pd.read_csv("first.csv")["source_row"] - 1)) == 100


def test_a_mistyped_label_is_pointed_out(run, model_file):
    run("review", model_file, "posts.csv", "-n", 3, "-o", "todo.csv")
    fill("todo.csv", ["thraet"] * 400)
    err = run("train", "posts.csv", "todo.csv", *TRAIN, "--positive", "threat").err
    assert "Only reviewed posts have the labels thraet" in err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-n", 0], "-n is from 1"),
        (["-o", "posts.csv", "-f"], "also an input"),
        (["-o", "done.csv", "--labelled", "done.csv", "-f"], "also an input"),
        (["-o", "todo.xlsx"], "End it in one of"),
        (["--labelled", "done.csv"], "done.csv has no labels"),
        (["--labelled", "posts.csv", "-o", "todo.csv"], "No post is left"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, model_file, flags, message):
    Path("done.csv").write_text("text\nhello there\n")
    status, out, err = run("review", model_file, "posts.csv", *flags)
    assert (status, out, bool(re.search(f"error: .*{message}", err))) == (1, "", True)
    assert sorted(path.name for path in Path().iterdir()) == ["done.csv", "posts.csv"]


@pytest.mark.parametrize(("first", "n_before"), [("utf-8-sig", 9000), ("cp1252", 0)])
def test_a_file_in_a_spreadsheets_encoding_trains_beside_the_first(
    run, sample, fits, first, n_before
):
    sample.loc[399, "text"] = "déjà vu"
    sample.to_csv("posts.csv", index=False, encoding=first, errors="replace")
    rows = [(1, "", "not looked at, " * 10)] * n_before + [(2, "threat", "naïve café")]
    picks = pd.DataFrame(rows, columns=["review_rank", "label", "text"])
    picks.to_csv("todo.csv", index=False, sep=";", encoding="cp1252")
    flags = ["--encoding", "cp1252", "--test-fraction", 0]
    status, _, err = run("train", "posts.csv", "todo.csv", *TRAIN, *flags)
    assert status == 0, err
    assert {"déjà vu", "naïve café"} <= set(fits[0])


def test_scores_on_reviewed_posts_come_with_a_warning(run, sample, model_file):
    run("review", model_file, "posts.csv", "-n", 10, "-o", "todo.csv")
    fill("todo.csv", sample["label"])
    assert "harder than most" in run("evaluate", model_file, "todo.csv").err
    assert "harder than most" not in run("evaluate", model_file, "posts.csv").err
