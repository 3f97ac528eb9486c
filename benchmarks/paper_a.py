"""ID-BERT-BiTCN's comparisons of features, selectors and classifiers, on any labelled file.

It resumes where it stopped. Each row changes one thing in `make_id_bert_bitcn()`.

python -m benchmarks.paper_a FILE               # 10 folds
python -m benchmarks.paper_a FILE --test FILE   # a fixed split
"""

from functools import cache, partial

import numpy as np
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from xgboost import XGBClassifier

import skthreat
from benchmarks.comparisons import score_table, verdict_table
from benchmarks.controls import CNNClassifier, RandomSelector
from benchmarks.experiments import baselines, parse_arguments, read_folds, run_all
from skthreat.inspection import (
    ExplanationDisplay,
    SelectionDisplay,
    TrainingCurveDisplay,
    explain_features,
)

WHOLE = "ID-BERT-BiTCN"
COLUMNS = ["Accuracy", "Specificity", "Sensitivity", "MCC", "F1", "Macro-F1"]
CONTRASTS = {
    "Cleaning": (WHOLE, "No cleaning"),
    "ID-CNN, added to BERT": ("Both, no selection", "BERT alone"),
    "BERT, added to ID-CNN": ("Both, no selection", "ID-CNN alone"),
    "BTG at our defaults": (WHOLE, "Both, no selection"),
    "BTG as published": ("BTG, published rule", "Both, no selection"),
    "BTG against random search": ("BTG", "Random search"),
    "SMOTE-ENN": (WHOLE, "No SMOTE-ENN"),
    "BiTCN against a dense network": (WHOLE, "Dense"),
    "BiTCN against an SVM": (WHOLE, "SVM"),
}
_IDCNN_WIDTH = 128


def columns(kept):
    return make_column_transformer(("passthrough", kept))


def feature_rows():
    return {
        "BERT alone": columns(slice(None, -_IDCNN_WIDTH)),
        "ID-CNN alone": columns(slice(-_IDCNN_WIDTH, None)),
        "Both, no selection": "passthrough",
    }


def selector_rows():
    """Each at the paper's budget of 1,310 masks, from half of the features."""
    return {
        "BTG": skthreat.BTGSelector(random_state=0),
        "BTG, published rule": skthreat.BTGSelector(transfer="sigmoid", random_state=0),
        "Particle swarm": skthreat.PSOSelector(random_state=0),
        "Grey wolf": skthreat.GWOSelector(random_state=0),
        "Whale": skthreat.WOASelector(random_state=0),
        "Salp swarm": skthreat.SalpSelector(random_state=0),
        "Random search": RandomSelector(random_state=0),
    }


def classifier_rows():
    return {
        "CNN": CNNClassifier(filters=8, patience=2, random_state=0),
        "Dense": MLPClassifier((128, 64), early_stopping=True, random_state=0),
        "SVM": SVC(),
        "XGBoost": XGBClassifier(max_bin=64, random_state=0),
    }


def run_fold(fold):
    """Every row holds out the same posts, so all can share the first one's fitted features."""

    def system(**steps):
        return skthreat.make_id_bert_bitcn(**fold.settings()).set_params(**steps)

    if not fold.has("fitted"):
        fold.store("fitted", system().fit(*fold.train))
    whole = fold.result("fitted")
    features = cache(whole["features"].transform)
    shared = {"features": FunctionTransformer(lambda texts: features(tuple(texts)))}
    selected = shared | {"select": FrozenEstimator(whole["select"])}

    fold.run(WHOLE, system(**selected, classify=FrozenEstimator(whole["classify"])))
    for row, selector in (feature_rows() | selector_rows()).items():
        fold.run(row, system(**shared, select=selector))
    for row, classifier in classifier_rows().items():
        fold.run(row, system(**selected, classify=classifier))
    fold.run("No SMOTE-ENN", system(**selected, resample="passthrough"))
    fold.run("No cleaning", system(clean="passthrough"))


def print_tables(folds):
    def runs(*rows):
        return {row: [(fold, row) for fold in folds] for row in rows}

    rows = runs(WHOLE, "No cleaning", "No SMOTE-ENN", *baselines(folds[0]))
    print(score_table("System", rows, COLUMNS))
    rows = runs(*feature_rows()) | {"Both, after BTG": rows[WHOLE]}
    print(score_table("Features", rows, COLUMNS))
    print(score_table("Selector", runs(*selector_rows()), [*COLUMNS, "Features"]))
    rows = runs(*classifier_rows()) | {"BiTCN": runs(WHOLE)[WHOLE]}
    print(score_table("Classifier", rows, COLUMNS))
    print(verdict_table(folds, {stage: ([a], [b]) for stage, (a, b) in CONTRASTS.items()}))


def draw_figures(folds, path):
    """Convergence and mistakes are over all folds; the rest is of the first."""
    figure = Figure(figsize=(13, 8), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    first, model = folds[0], folds[0].result("fitted")
    SelectionDisplay.from_estimator(model, *first.train, ax=top[:2])
    threat = first.test[0][np.isin(first.test[1], first.threats)][0]
    ExplanationDisplay(explain_features(model, threat, background=first.train[0][:500])).plot(
        top[2]
    )

    for row in selector_rows():
        history = np.mean([fold.result(row)["history"] for fold in folds], axis=0)
        # By masks, since BTG tries 13 in a round and the others 10.
        bottom[0].plot(np.linspace(10, 1310, len(history) + 1)[1:], history, label=row)
    bottom[0].set(xlabel="Masks tried", ylabel="Best fitness (lower is better)")
    bottom[0].legend(fontsize="x-small", loc="lower left")
    TrainingCurveDisplay.from_estimator(model["classify"], ax=bottom[1])
    truth = np.concatenate([fold.test[1] for fold in folds])
    predicted = np.concatenate([fold.result(WHOLE)["predicted"] for fold in folds])
    ConfusionMatrixDisplay.from_predictions(
        truth, predicted, ax=bottom[2], colorbar=False, cmap="Blues", values_format="d"
    )
    figure.savefig(path, dpi=80)


def main():
    options = parse_arguments(__doc__)
    folds = read_folds("paper-a", options, 10)
    tasks = [partial(run_fold, fold) for fold in folds]
    if options.baselines:
        tasks += [partial(fold.run, *row) for fold in folds for row in baselines(fold).items()]
    run_all(tasks, options)
    print_tables(folds)
    if options.figures:
        draw_figures(folds, options.figures / "paper-a.png")


if __name__ == "__main__":
    main()
