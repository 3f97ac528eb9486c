"""The neighbour-aware Bi-LSTM + GRU's grid of models and neighbourhoods, on any labelled file.

It resumes where it stopped.

python -m benchmarks.paper_b FILE               # an 80/20 split
python -m benchmarks.paper_b FILE --test FILE   # a fixed split
"""

from functools import partial

from matplotlib.figure import Figure
from sklearn.base import clone

from benchmarks.common import markdown
from benchmarks.comparisons import score_table, scores, verdict_table
from benchmarks.experiments import baselines, parse_arguments, read_folds, run_all
from skthreat import BertClassifier, make_neighbour_rnn

SIZES = [0, 2, 4, 8, 16, 32]
SEEDS = [0, 1, 2]
COLUMNS = ["Accuracy", "Precision", "Sensitivity", "F1", "Macro-F1"]
MODELS = {
    "Hybrid": {},
    "BERT": {"classify": BertClassifier(random_state=0)},
    "Bi-LSTM": {"classify__encoders": "bilstm"},
    "LSTM": {"classify__encoders": "lstm"},
    "GRU": {"classify__encoders": "gru"},
    "RNN": {"classify__encoders": "rnn"},
}
# The hybrid's neighbours: how many, and among how many candidates.
POOLS = {
    "None": (0, None),
    "32 nearest of all posts": (32, None),
    "32 nearest of 127, as published": (32, 127),
    "32 at random": (32, 32),
}


def row_name(model, size, candidates=None, seed=0):
    return f"{model}, {size} of {candidates or 'all'}, seed {seed}"


def run_row(fold, model, size, candidates=None, seed=0):
    system = make_neighbour_rnn(size, **fold.settings(seed))
    system.set_params(neighbours__n_candidates=candidates, **MODELS[model])
    fold.run(row_name(model, size, candidates, seed), clone(system))


def print_tables(fold):
    for measure in ("F1", "Accuracy", "Precision", "Sensitivity"):
        grid = [
            [model, *(f"{scores(fold, row_name(model, size))[measure]:.1f}" for size in SIZES)]
            for model in reversed(MODELS)
        ]
        print(markdown([measure, *SIZES], grid))
    hybrids = {
        name: [row_name("Hybrid", *pool, seed) for seed in SEEDS] for name, pool in POOLS.items()
    }
    rows = hybrids | {name: [name] for name in baselines(fold)}
    runs = {label: [(fold, row) for row in names] for label, names in rows.items()}
    print(score_table("Neighbours", runs, COLUMNS))

    none, nearest, published, random = hybrids.values()
    grid = {model: [row_name(model, size) for size in SIZES] for model in MODELS}
    contrasts = {
        "32 neighbours": (nearest, none),
        "32 neighbours, as published": (published, none),
        "Nearest against random neighbours": (nearest, random),
        "GRU, added to Bi-LSTM": (grid["Hybrid"], grid["Bi-LSTM"]),
        "Bi-LSTM, added to GRU": (grid["Hybrid"], grid["GRU"]),
        "The hybrid against BERT": (grid["Hybrid"], grid["BERT"]),
    }
    print(verdict_table([fold], contrasts))


def draw_figure(fold, path):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes, places = figure.subplots(), list(map(str, SIZES))
    for model in MODELS:
        f1 = [scores(fold, row_name(model, size))["F1"] for size in SIZES]
        axes.plot(places, f1, "o-", label=model)
    for row, style in zip(filter(fold.has, baselines(fold)), [":", "--"], strict=False):
        axes.axhline(scores(fold, row)["F1"], color="grey", linestyle=style, label=row)
    axes.set(xlabel="Neighbours", ylabel="F1 of the threat")
    figure.legend(loc="outside right upper")
    figure.savefig(path, dpi=110)


def main():
    options = parse_arguments(__doc__)
    fold = read_folds("paper-b", options, 5)[0]
    rows = [("Hybrid", *pool, seed) for seed in SEEDS for pool in POOLS.values()]
    rows += [(model, size, None, 0) for model in MODELS for size in SIZES]
    tasks = [partial(run_row, fold, *row) for row in dict.fromkeys(rows)]
    if options.baselines:
        tasks += [partial(fold.run, *row) for row in baselines(fold).items()]
    run_all(tasks, options)
    print_tables(fold)
    if options.figures:
        draw_figure(fold, options.figures / "paper-b.png")


if __name__ == "__main__":
    main()
