import json

import numpy as np
import pandas as pd
import pytest

from skthreat.io import ReadError, ReadWarning, labels_of, read_posts, read_training_posts

WANTED = pd.DataFrame({"insult": [1, 1, 0, 0, np.nan], "threat": [1, 0, 1, 0, np.nan]})
LISTS = [["threat", "insult"], ["insult"], ["threat"], [], None]


def column(cells):
    return pd.DataFrame({"text": "a post", "label": cells}).to_csv(index=False)


def lines(cells):
    return "\n".join(json.dumps({"text": "a post", "labels": cell}) for cell in cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["threat#insult", "insult", "threat", "ok", ""],
        ["insult # Threat ", "INSULT", "threat", "None", "?"],
        ["insult, threat", "insult", "threat", "none", "n/a"],
        ["insult|threat", "insult", "threat", "none", "#N/A"],
        LISTS,
        [cell if cell is None else json.dumps(cell) for cell in LISTS],
    ],
)
def test_cells_with_several_labels(save, cells):
    found = labels_of(read_posts(save("a.csv", column(cells))))
    assert found.rename(columns=str.lower).equals(WANTED)


def test_a_label_takes_its_most_common_spelling(save):
    cells = ["Insult.#threat", "insult", "insult", "ok"]
    assert list(labels_of(read_posts(save("a.csv", column(cells))))) == ["insult", "threat"]


def test_lists_in_json_and_parquet(save, tmp_path):
    pd.DataFrame({"text": "a post", "label": LISTS}).to_parquet(tmp_path / "a.parquet")
    for path in (save("a.jsonl", lines(LISTS)), tmp_path / "a.parquet"):
        assert labels_of(read_posts(path)).equals(WANTED)
    with pytest.warns(ReadWarning, match=r"no label left out of training: 1 \(first: row 5"):
        assert labels_of(read_training_posts(path)).equals(WANTED[:4])


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        ([[0, 1], [1, 1]], {"0": [0, 1], "1": [1, 1]}),
        ([[False, True], [True, True]], {"0": [0, 1], "1": [1, 1]}),
        ([[10, 2], [0]], {"0": [0, 1], "2": [1, 0], "10": [1, 0]}),
        ([["none", "spam"], ["ok"]], {"none": [1, 0], "spam": [1, 0]}),
    ],
)
def test_other_lists(save, cells, wanted):
    found = labels_of(read_posts(save("a.jsonl", lines(cells))))
    assert list(found.to_dict("list").items()) == list(wanted.items())


def test_lists_of_one_are_classes(save):
    found = read_posts(save("a.jsonl", lines([["abuse"], ["ok"], []])))["label"]
    assert found.fillna("").tolist() == ["abuse", "ok", ""]


@pytest.mark.parametrize(
    "cells",
    [["C#", "C"], ["#spam", "spam"], ["case#1", "case#2"], ["abuse, mild", "abuse"], ["[x]", "y"]],
)
def test_a_class_is_not_split(save, cells):
    assert read_posts(save("a.csv", column(cells)))["label"].tolist() == cells


def test_a_blank_is_no_label_where_nothing_else_says_so(save):
    with pytest.warns(ReadWarning, match="a blank cell is read as that"):
        posts = read_posts(save("a.csv", column(["insult#threat", "insult", "threat", ""])))
    assert labels_of(posts).equals(WANTED[:4])


def test_a_column_for_each_label(save):
    path = save("a.csv", "text;Id;Time\na;Yes;0,25\nb;FALSE;50 %\nc; x ;\nd;?;1.0\n")
    wanted = pd.DataFrame({"Id": [1, 0, 1, np.nan], "Time": [0.25, 0.5, np.nan, 1]})
    assert labels_of(read_training_posts(path, label_column=["id", 3])).equals(wanted)
    path = save("a.jsonl", lines([{"insult": True, "spam": 0}, {"insult": 0.5}]))
    found = labels_of(read_posts(path, label_column=["labels.insult", "labels.spam"]))
    assert found.equals(pd.DataFrame({"insult": [1, 0.5], "spam": [0, np.nan]}))


def test_columns_that_cannot_mean_what_they_say(save):
    with pytest.raises(ReadError, match='"3" in the label column "b", in row 2'):
        read_posts(save("a.csv", "text,a,b\nx,1,0\ny,0,3\n"), label_column=["a", "b"])
    with pytest.warns(ReadWarning, match="no label cell says no"):
        read_posts(save("a.csv", "text,a,b\nx,x,\ny,,x\n"), label_column=["a", "b"])


@pytest.mark.parametrize("cells", [["0.25", "1", "0"], ["0,25", "1", "0"], ["25%", "100%", "0%"]])
def test_a_single_column_of_shares(save, cells):
    assert read_training_posts(save("a.csv", column(cells)))["label"].tolist() == [0.25, 1, 0]


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_table_as_a_spreadsheet_saves_it(save, separator):
    content = "Report,,\r\n\r\ntext,threat,insult\r\nDie,TRUE,100%\r\nFool,FALSE,75%\r\n,1,1.75\r\n"
    path = save("a.csv", content.replace(",", separator).encode("utf-8-sig"))
    with pytest.warns(ReadWarning, match="left out of training: 1"):
        posts = read_training_posts(path, label_column=["threat", "insult"])
    assert labels_of(posts).to_dict("list") == {"threat": [1, 0], "insult": [1, 0.75]}
