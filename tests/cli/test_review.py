import csv
import gzip
import os
import re
from pathlib import Path

import pandas as pd
import pytest

from skthreat import load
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
        lambda s, X, y, **k: seen.append(dict(zip(X, y, strict=True))) or fit(s, X, y, **k),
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
    err = run("review", model_file, "new.parquet", "-o", "todo.csv", "--random-share", 0).err
    assert "Picked 15 of 15" in err
    fill("todo.csv", ["Threat"] * len(AWKWARD) + ["", "?"], delimiter=delimiter)
    sample.set_axis(["words", "verdict"], axis=1).to_csv("first.csv", index=False, sep="|")
    flags = ["--text-column", "words", "--label-column", "verdict", "--separator", "|"]
    status, out, err = run("train", "first.csv", "todo.csv", *TRAIN, *flags, "--split=groups")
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


def test_rounds_from_no_labels_are_tested_on_the_random_posts_alone(run, sample, model_file, fits):
    run("review", model_file, "posts.csv", "-n", 60, "-o", "first.csv")
    fill("first.csv", sample["label"])
    assert "too few to judge" in run("train", "first.csv", *TRAIN).out
    run("review", "model", "posts.csv", "-n", 80, "-o", "second.csv", "--labelled", "first.csv")
    fill("second.csv", sample["label"])
    # As a spreadsheet may leave it: sorted, and with a row that was not labelled.
    second = pd.read_csv("second.csv").sort_values("review_choice")
    second.assign(label=second["label"].mask(second.index == second.index[0])).to_csv("second.csv")
    fits.clear()
    out = run("train", "first.csv", "second.csv", *TRAIN, "-f").out
    posts = pd.concat([pd.read_csv("first.csv"), second[1:]])
    drawn = sample["text"][posts["source_row"][posts["review_choice"] == "random"] - 1]
    final, *folds = map(set, fits)
    assert (len(final), len(drawn)) == (139, 42)
    assert sorted(text for fold in folds for text in final - fold) == sorted(drawn)
    assert "Cross-validated scores on 42 posts" in out


@pytest.mark.parametrize("columns", [["label"], ["label_threat", "label_long"]])
def test_a_file_from_before_the_random_share_is_never_tested(run, sample, columns):
    labels = {"label": sample["label"], "label_threat": sample["label"].eq("threat") * 1}
    labels["label_long"] = sample["text"].str.len().gt(80) * 1
    old = {"review_rank": sample.index + 1, **{name: labels[name] for name in columns}}
    old |= {"text": sample["text"], "source_file": "posts.csv", "source_row": sample.index + 1}
    pd.DataFrame(old)[:150].to_csv("old.csv", index=False, encoding="utf-8-sig")
    status, out, err = run("train", "old.csv", *TRAIN)
    assert (status, "all 150 posts, and not tested" in out) == (0, True)
    assert "would hold 0 to flag and 0 harmless" in err


def test_a_mistyped_label_is_pointed_out(run, model_file):
    run("review", model_file, "posts.csv", "-n", 3, "-o", "todo.csv")
    fill("todo.csv", ["thraet"] * 400)
    err = run("train", "posts.csv", "todo.csv", *TRAIN, "--positive", "threat").err
    assert "Only reviewed posts have the labels thraet" in err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-n", 0], "-n is from 1"),
        (["--random-share", 30], "--random-share is from 0 to 1"),
        (["--seed", -1], "--seed is from 0"),
        (["--ask"], "Name one with -o"),
        (["--ask", "-o", "todo.csv"], "--ask needs a terminal"),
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


@pytest.fixture
def piped(monkeypatch):
    """Put bytes into a pipe, as standard input or under a name as a shell's <(...) gives it."""
    reader, writer = os.pipe()
    with os.fdopen(reader) as file:

        def piped(content, named=False):
            os.write(writer, content)
            os.close(writer)
            monkeypatch.setattr("sys.stdin", file)
            return f"/dev/fd/{reader}" if named else "-"

        yield piped


@pytest.mark.parametrize(("pack", "named"), [(bytes, False), (gzip.compress, True)])
def test_a_piped_file_trains_as_a_named_one_does(run, sample, model_file, fits, piped, pack, named):
    sample.assign(text="@ann " + sample["text"]).to_csv("posts.csv", index=False)
    run("review", model_file, "posts.csv", "-n", 120, "-o", "todo.csv")
    fill("todo.csv", sample["label"])
    expected = run("train", "todo.csv", *TRAIN, "--split=groups").out
    by_name = fits.copy()
    fits.clear()
    name = piped(pack(Path("todo.csv").read_bytes()), named)
    assert run("train", name, *TRAIN, "--split=groups", "-f").out == expected
    assert fits == by_name
    assert all(text.startswith("@ann") for text in fits[0])


def test_a_target_is_judged_on_the_random_posts_alone(run, sample, model_file):
    run("review", model_file, "posts.csv", "-n", 150, "-o", "todo.csv")
    fill("todo.csv", sample["label"])
    flags = [*TRAIN, "--min-recall", 0.7, "--split=groups", "-f"]
    assert run("train", "todo.csv", *flags).status == 0
    rows = pd.read_csv("todo.csv")
    drawn = rows["label"][rows["review_choice"] == "random"].value_counts()
    counts = load("model").held_out_
    assert [counts.hits[-1], counts.alarms[-1]] == pytest.approx([drawn["threat"], drawn["ok"]])
    rows.assign(review_choice="picked").to_csv("todo.csv", index=False)
    assert "drawn at random" in run("train", "todo.csv", *flags).err.partition("error")[2]


def test_evaluate_scores_the_random_posts_alone(run, sample, model_file, piped):
    run("review", model_file, "posts.csv", "-n", 60, "-o", "todo.csv")
    fill("todo.csv", sample["label"])
    rows = pd.read_csv("todo.csv")
    is_drawn = rows["review_choice"] == "random"
    sample.iloc[rows["source_row"][is_drawn] - 1].to_csv("drawn.csv", index=False)
    expected = run("evaluate", model_file, "drawn.csv").out
    assert "Scores on 18 posts" in expected
    for name in ["todo.csv", piped(Path("todo.csv").read_bytes())]:
        _, out, err = run("evaluate", model_file, name)
        assert (out, "no fair sample" in err) == (expected, True)
    rows[~is_drawn].to_csv("picked.csv", index=False)
    assert "error: picked.csv holds only posts" in run("evaluate", model_file, "picked.csv").err
