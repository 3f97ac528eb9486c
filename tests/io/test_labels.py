import csv
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skthreat.io import ReadError, ReadWarning, read_training_posts, threat_labels, tidy_labels


@pytest.mark.parametrize(
    ("labels", "expected", "dtype"),
    [
        (["Yes", "yes ", "YES", "YES", "ｙｅｓ."], ["YES"] * 5, "str"),
        (["1", 1.0, "1.0", " 0", np.int64(0), "1E+00"], [1, 1, 1, 0, 0, 1], "int64"),
        (["TRUE", False, "true"], [True, False, True], "bool"),
        (["1", "", "NaN", None, "#N/A", np.nan], [1], "Int64"),
        (["none", "sexism", "n/a"], ["none", "sexism"], "str"),
        (["1", "spam", 1.0], ["1", "spam", "1"], "str"),
    ],
)
def test_tidy_labels(labels, expected, dtype):
    tidy = tidy_labels(labels)
    assert (tidy.dropna().tolist(), tidy.dtype, len(tidy)) == (expected, dtype, len(labels))


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["abuse", "ok", "hate speech"]),
            st.sampled_from([str.upper, str.title, str.lower, " {} ".format]),
        )
    )
)
def test_spelling_neither_splits_nor_joins_classes(pairs):
    tidy = tidy_labels([spell(word) for word, spell in pairs])
    assert tidy.str.lower().tolist() == [word for word, _ in pairs]
    assert tidy.nunique() == len({word for word, _ in pairs})


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (np.array([0, 1, 0]), None, [1]),
        ([True, False], None, [True]),
        (["abuse", "ok"], None, ["abuse"]),
        (["NO", "Undecided", "YES"], None, ["YES"]),
        (["noHate", "hate", "not_cyberbullying"], None, ["hate"]),
        (["safe", "not safe"], None, ["not safe"]),
        ([0, 1], "0", [0]),
        ([0, 1], 0, [0]),
        (["A", "B", "C"], ["c ", "a"], ["A", "C"]),
        (["a,b", "a", "b"], "a,b", ["a,b"]),
    ],
)
def test_threat_labels(labels, positive, expected):
    found = threat_labels(labels, positive)
    assert (found, list(map(type, found))) == (expected, list(map(type, expected)))


@pytest.mark.parametrize(
    ("labels", "positive", "message"),
    [
        ([0, 1, 2], None, "not plain"),
        ([-1, 1], None, "not plain"),
        (["positive", "negative"], None, "not plain"),
        (["racism", "sexism"], None, "not plain"),
        (["threat", "thraet", "ok"], None, "not plain"),
        (["a", "b"], "c", 'No post has the label "c"'),
        (["a", "b"], "a,b", "must be harmless"),
    ],
)
def test_the_user_is_asked_when_it_is_not_plain(labels, positive, message):
    with pytest.raises(ReadError, match=f"{message}.*The classes are.*--positive"):
        threat_labels(labels, positive)


def test_training_counts_each_kind_of_row_that_it_leaves_out(save):
    path = save("a.csv", "text,label\na,1\nb,\nc,unsure\n ,0\nd,0\ne,\n")
    with pytest.warns(ReadWarning) as caught:
        posts = read_training_posts(path)
    assert posts.to_dict() == {"text": {0: "a", 4: "d"}, "label": {0: 1, 4: 0}}
    assert [str(warning.message).split(": ", 1)[1] for warning in caught] == [
        "rows with no label left out of training: 2 (first: row 2).",
        'rows with the label "unsure" left out of training: 1 (first: row 3).',
        "rows with no text left out of training: 1 (first: row 4).",
    ]
    with pytest.warns(ReadWarning):
        assert "unsure" in read_training_posts(path, positive="1,Unsure")["label"].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,tag\na,x\n", 'no column "label".*"text", "tag".*--label-column'),
        ("one two three\tA\nfour five six\tA\nso it goes\tA\n", 'first row is "one two three"'),
        ("text,label\na,0.25\nb,3\n", "look like scores"),
        ("text,label\n", "no row with both"),
    ],
)
def test_training_says_what_is_missing(save, content, message):
    with pytest.raises(ReadError, match=message):
        read_training_posts(save("a.csv", content))


@pytest.mark.parametrize(
    ("pattern", "text", "label", "options", "threats"),
    [
        ("D?*.csv", "content", "label", {}, ["YES"]),
        ("df_*.csv", "text", "label", {}, [1]),
        ("*_parsed_dataset.csv", "Text", "oh_label", {}, [1]),
        ("labeled_data.csv", "tweet", "class", {"positive": "0,1"}, [0, 1]),
        ("germeval*.txt", 0, 1, {"label_column": "2"}, ["OFFENSE"]),
    ],
)
def test_published_files_are_ready_to_train(data_folder, pattern, text, label, options, threats):
    paths = list((data_folder / "published").glob(pattern))
    assert paths
    warnings.simplefilter("ignore", ReadWarning)
    for path in paths:
        layout = {"sep": "\t", "header": None, "quoting": csv.QUOTE_NONE} if text == 0 else {}
        table = pd.read_csv(path, keep_default_na=False, na_values=[""], **layout)
        table = table[[text, label]].dropna()
        table = table[(table[label] != "Undecided") & (table[text].str.strip() != "")]
        posts = read_training_posts(path, **options)
        assert posts.to_numpy().tolist() == table.to_numpy().tolist()
        assert threat_labels(posts["label"], options.get("positive")) == threats
