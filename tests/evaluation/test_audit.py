import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from skthreat import make_detector
from skthreat.cli._scores import describe_audit
from skthreat.evaluation import audit, audit_model
from tests.posts import make_posts


def test_each_group_has_the_counts_and_intervals_of_its_own_rows():
    rng = np.random.RandomState(0)
    threats, flagged = rng.rand(2, 300) < 0.3
    groups = pd.Series(rng.randint(8, size=300), index=rng.permutation(300), name="source")
    table = audit(threats, flagged, groups)
    assert (table.index.name, table.index.tolist()) == ("source", list(range(8)))
    for group, row in table.iterrows():
        real, given = threats[groups.to_numpy() == group], flagged[groups.to_numpy() == group]
        for name, errors in [
            ("miss", ~given[real]),
            ("false_alarm", given[~real]),
            ("error", given != real),
        ]:
            interval = binomtest(errors.sum(), len(errors)).proportion_ci(method="wilson")
            found = row[[f"{name}_rate", f"{name}_low", f"{name}_high"]].tolist()
            assert found == pytest.approx([errors.mean(), *interval])


@pytest.mark.parametrize(
    ("groups", "posts"),
    [
        (["b", None, np.nan, " ", "b "], {"b": 2, "(none)": 3}),
        (pd.array([2, None, 10, 2, 2], dtype="Int64"), {2: 3, 10: 1, "(none)": 1}),
        (pd.Categorical(["x"] * 5, ["unused", "x"]), {"x": 5}),
        ([1, "a", ["en", "de"], 1, "(none)"], {1: 2, "['en', 'de']": 1, "a": 1, "(none)": 1}),
        ([None] * 5, {"(none)": 5}),
    ],
)
def test_no_post_is_lost_whatever_the_column_holds(groups, posts):
    table = audit([False] * 5, [True] * 5, groups)
    assert list(table["posts"].items()) == list(posts.items())
    assert table["miss_rate"].isna().all()
    assert describe_audit(table).count("100.0") == len(posts)


def test_labels_are_not_taken_for_booleans():
    with pytest.raises(ValueError, match="use audit_model"):
        audit(["ok", "abuse"], [True, False], ["a", "b"])
    with pytest.raises(ValueError, match="one of each"):
        audit([True, False], [True, False], ["a"])


def test_a_model_is_audited_by_its_own_threat():
    posts, codes = make_posts(60)
    labels = np.array(["ok", "abuse"])[codes]
    model = make_detector("fast", pos_label="abuse").fit(posts, labels)
    asked, groups = ["you fool", "nice lunch", "idiot"], ["a", "a", "b"]
    for truth in (["abuse", "abuse", "ok"], [True, True, False]):
        table = audit_model(model, asked, truth, groups)
        assert table[["missed", "false_alarms"]].to_numpy().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="model's classes are"):
        audit_model(model, asked, [1, 1, 0], groups)
