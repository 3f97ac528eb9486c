"""A model that reads text beside other columns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skthreat import DetectorPipeline, make_detector
from skthreat.evaluation import audit_model, fit_and_test, measure, pick_for_review
from skthreat.evaluation.report import evaluate
from skthreat.inspection import explain
from skthreat.io import ReadError
from skthreat.scoring import PostScorer, score_files
from skthreat.streams import Watcher
from tests.posts import make_table, make_table_model

TABLE, Y = make_table(500)
NEW, NEW_Y = make_table(300, seed=1)


@pytest.fixture(scope="module", params=[Pipeline, DetectorPipeline])
def model(request):
    return make_table_model(request.param).fit(TABLE, Y)


@pytest.fixture
def scored(tmp_path):
    def scored(model, table, ending="csv", **options):
        path = tmp_path / f"posts.{ending}"
        if ending == "jsonl":
            table.to_json(path, orient="records", lines=True)
        else:
            getattr(table, f"to_{ending}")(path, index=False)
        score_files(model, path, tmp_path / "out.csv", overwrite=True, **options)
        return pd.read_csv(tmp_path / "out.csv")["score"]

    return scored


def test_any_table_with_the_used_columns_is_scored(model):
    wanted, used = model.predict_proba(NEW)[:, 1], NEW.drop(columns="id").iloc[:, ::-1]
    for form in (used, used.astype(str), pl.from_pandas(used), used.set_axis(NEW.index[::-1])):
        assert_allclose(PostScorer(model)(form)["score"], wanted)
    assert list(PostScorer(model)(NEW[:0])["score"]) == []
    with pytest.raises(ValueError, match='"parent" is missing'):
        PostScorer(model)(["a post"])


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_file_gives_what_the_table_does(model, scored, ending):
    # The model's own text column goes before one with a more usual name.
    table = NEW.drop(columns="id").assign(text="other").rename(columns={"age": "Age"})
    assert_allclose(scored(model, table, ending), model.predict_proba(NEW)[:, 1])


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (NEW.drop(columns="age"), ReadError, 'posts.csv: The column "age" is missing'),
        (NEW.assign(age=[1] * 299 + ["old"]), ReadError, '"age" is "old" in row 300'),
        (NEW.assign(age=np.nan), ValueError, '"age" are blank.*SimpleImputer'),
    ],
)
def test_a_column_at_fault_is_named(model, scored, table, error, message):
    with pytest.raises(error, match=message):
        scored(model, table)


def test_blank_cells_reach_imputers_and_encoders_as_they_did_in_fitting(scored):
    def with_gaps(table):
        gaps = table["id"] % 3 == 0
        table = table.assign(age=table["age"].mask(gaps), channel=table["channel"].mask(gaps))
        return table.assign(topic=table["channel"].fillna(""), kind=table["channel"])

    columns = make_column_transformer(
        (TfidfVectorizer(), "message"),
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["kind"]),
        (OneHotEncoder(), ["channel", "topic"]),
        (FunctionTransformer(np.log1p), ["room"]),
        ("passthrough", ["verified"]),
    )
    model = CalibratedClassifierCV(make_pipeline(columns, LogisticRegression()), cv=2)
    model.fit(with_gaps(TABLE), Y)
    assert_allclose(scored(model, with_gaps(NEW)), model.predict_proba(with_gaps(NEW))[:, 1])


def test_a_model_fitted_on_one_column_takes_plain_posts(scored):
    words = make_column_transformer((TfidfVectorizer(), "message"))
    for model in (make_pipeline(words, LogisticRegression(C=30)), make_detector("fast")):
        wanted = model.fit(TABLE[["message"]], Y).predict_proba(NEW[["message"]])[:, 1]
        assert_allclose(PostScorer(model)(NEW["message"].tolist())["score"], wanted)
        assert_allclose(scored(model, pd.DataFrame({"body": NEW["message"]})), wanted, atol=1e-5)
        assert explain(model, "bad idiot").weights.idxmax() == "idiot"
        assert len(list(Watcher(model, ["idiot fool"], threshold=0.1))) == 1


class Joined(BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X["message"] + np.where(X["age"] < 70, " young", " old")


def test_a_step_that_does_not_name_its_columns_gets_them_all(scored):
    steps = [("join", Joined()), ("words", TfidfVectorizer()), ("last", LogisticRegression())]
    model = DetectorPipeline(steps).fit(TABLE, Y)
    assert_allclose(scored(model, NEW), model.predict_proba(NEW)[:, 1])


def test_a_table_with_no_text_is_refused():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(TABLE[["age", "id"]], Y)
    with pytest.raises(ValueError, match="and not posts"):
        PostScorer(model)


def test_the_scores_and_the_report(model):
    wanted = f1_score(NEW_Y, model.predict(NEW))
    assert measure(model, NEW, NEW_Y).f1 == pytest.approx(wanted)
    assert audit_model(model, NEW, NEW_Y, NEW["room"])["threats"].sum() == NEW_Y.sum()
    report = evaluate(model, NEW, NEW_Y, train_texts=NEW[:7].assign(parent="other"))
    assert (report.scores.f1, report.duplicates.n_in_training) == (pytest.approx(wanted), 7)
    assert f"Row {report.mistakes.index[0] + 1}," in report.to_html(n_mistakes=1)


def test_near_copies_are_found_in_the_text_column(model):
    doubled = pd.concat([TABLE, TABLE.assign(age=TABLE["age"] + 1, parent="other")])
    trial = fit_and_test(model, doubled, pd.concat([Y, Y]), random_state=0)
    train, test = (set(doubled["message"].iloc[rows]) for rows in trial.split[1:3])
    assert (len(test), train & test) == (100, set())
    picks = doubled.iloc[pick_for_review(model, doubled, 20, labelled=TABLE[:400])]
    assert picks["id"].nunique() == 20
    assert picks["id"].min() >= 400


def test_an_explanation_varies_the_text_and_holds_the_rest(model):
    row = NEW[:1].assign(message="bad idiot", age=3)
    for form in (row, row.iloc[0], row.iloc[0].to_dict()):
        found = explain(model, form, budget=500)
        assert found.score == pytest.approx(model.predict_proba(row)[0, 1])
        assert (found.text, found.weights.idxmax()) == ("bad idiot", "idiot")
    with pytest.raises(ValueError, match="got a table of 2 rows"):
        explain(model, NEW[:2])


def test_a_stream_cannot_supply_the_columns(model):
    with pytest.raises(ValueError, match=r'"parent", "age".*beside the text'):
        Watcher(model, [])
