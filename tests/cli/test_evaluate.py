import sys
from pathlib import Path

import pytest

from skthreat import load
from tests.inspection.pages import Page


@pytest.fixture
def posts(sample):
    """Some of the sample as test.csv, with 0/1 labels of which the first ten are wrong."""
    posts = sample[:60].assign(label=(sample["label"] == "threat").astype(int), lang="en")
    posts.loc[:9, "label"] = 1 - posts["label"][:10]
    posts.loc[:9, "lang"] = "de\x1b[2J"
    posts.to_csv("test.csv", index=False)
    return posts


def test_it_prints_scores_duplicates_and_groups(run, model_file, posts):
    posts[:20].drop(columns="label").to_csv("train.csv", index=False)
    flags = ["--train", "train.csv", "--group-by", "LANG", "--prevalence", 0.01]
    status, out, err = run("evaluate", model_file, "test.csv", *flags)
    assert (status, err) == (0, "")
    flagged = load(model_file).predict(posts["text"]) == "threat"
    assert f"{posts['label'][flagged].sum()} of {flagged.sum()} flagged posts are threats" in out
    for expected in ['"1" as "threat"', "Where 1 % of posts", "training post: 20.", r"de\x1b[2J"]:
        assert expected in out


def test_a_pipe_a_folder_and_nested_json_give_the_same(run, model_file, posts, monkeypatch):
    wanted = run("evaluate", model_file, "test.csv", "--group-by", "lang")
    with Path("test.csv").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert run("evaluate", model_file, "-", "--group-by", "lang") == wanted
    Path("parts").mkdir()
    posts[:30].to_parquet("parts/0.parquet")
    posts[30:].to_parquet("parts/1.parquet")
    assert run("evaluate", model_file, "parts", "--group-by", "lang") == wanted
    nested = posts.assign(m=[{"l": lang} for lang in posts["lang"]])
    nested.to_json("test.jsonl", orient="records", lines=True)
    out = run("evaluate", model_file, "test.jsonl", "--group-by", "m.l").out
    assert out.replace("m.l ", "lang") == wanted.out


def test_the_report_replaces_nothing_unasked(run, model_file, posts):
    command = ["evaluate", model_file, "test.csv", "--mistakes", 1, "--report"]
    assert run(*command, "report.html").err == "Wrote report.html.\n"
    source = Path("report.html").read_text("utf-8")
    page = Page(source)
    page.check_inert()
    assert any(post in page.text for post in posts["text"][:10])
    assert str(Path(model_file).parent) not in source
    assert run(*command, "-").out == source
    assert "exists" in run(*command, "report.html").err
    assert "also an input" in run(*command, "test.csv", "-f").err
    assert "also an input" in run(*command, "posts.csv", "-f", "--train", "posts.csv").err


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (
            "text,label\na b,1\n",
            ["--group-by", "lang"],
            '"text", "label"; choose one with --group-by.',
        ),
        ("text,id\na b,1\n", [], "choose one by its name or number with --label-column."),
        ("text,label\n", [], "holds no posts"),
        ("text,label\na b,P\nc d,Q\n", [], "are the threat with --threat-label."),
        ("text,label\na b,1\n", ["--prevalence", 5], "--prevalence is a share"),
        ("text,label\na b,1\n", ["--mistakes", -1], "--mistakes is 0 or more"),
        ("text,label\na b,1\n", ["--train", "gone.csv"], "gone.csv"),
    ],
)
def test_mistakes_are_named_and_leave_no_page(run, model_file, content, flags, message):
    Path("bad.csv").write_text(content)
    status, out, err = run("evaluate", model_file, "bad.csv", "--report", "report.html", *flags)
    assert (status, out) == (1, "")
    assert message in err
    assert not Path("report.html").exists()
