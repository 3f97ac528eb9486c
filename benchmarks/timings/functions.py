"""The public functions. Most that take a model get the fast one, and so show their own cost."""

import io
from datetime import UTC, datetime
from functools import partial
from pkgutil import resolve_name
from uuid import uuid4

from .subject import (
    FIT_SIZES,
    NUMBERS,
    PAPER_SIZE,
    SIZES,
    TWEETS,
    Subject,
    model_path,
    on_labelled,
    on_posts,
    read_batch,
    stored,
)

ONCE = (1,)


def function(path, call, model=None, **fields):
    """Time `call(f, batch)`, where f is the function at `path`, with the stored model bound."""

    def prepare(kind):
        found = resolve_name(f"skthreat.{path}")
        return partial(call, found if model is None else partial(found, stored(model, kind)))

    return Subject(path.rpartition(":")[2], prepare, model=model, **fields)


def of_posts(f, batch):
    return f(batch.X)


def of_each_post(f, batch):
    return [f(text) for text in batch.X]


def of_labelled(f, batch):
    return f(batch.X, batch.y)


def of_file(f, batch):
    return f(f"{batch.stem}.csv")


def groups(batch):
    return [row % 20 for row in range(len(batch.y))]


def copy_file(kind):
    from skthreat.io import read_chunks, write_rows

    def copy(batch):
        with write_rows("copy.csv") as writer:
            for chunk in read_chunks(f"{batch.stem}.csv"):
                writer.write(chunk.rows)

    return copy


def fit_and_test(kind):
    from skthreat import make_detector
    from skthreat.evaluation import fit_and_test

    return on_labelled(partial(fit_and_test, make_detector("fast", random_state=0), random_state=0))


def threat_scorer(kind):
    from skthreat.evaluation import ThreatScorer

    return on_labelled(partial(ThreatScorer(), stored("fast", kind)))


def post_scorer(kind):
    from skthreat.scoring import PostScorer

    return on_posts(PostScorer(stored("fast", kind)))


def alert_formats(kind):
    from skthreat.streams import Alert, defang, misp_event, stix_bundle

    now = datetime.now(UTC)
    fields = {"story": str(uuid4()), "score": 0.9, "label": "1", "source": "stdin"}

    def convert(text):
        alert = Alert(text=text, opened=now, reported=now, **fields)
        return len(defang(text)), len(stix_bundle(alert)), len(misp_event(alert))

    return partial(of_each_post, convert)


def explain_features(kind):
    from skthreat.inspection import explain_features

    model, background = stored("id-bert-bitcn", kind), read_batch(kind, 100).X
    return partial(of_each_post, lambda text: explain_features(model, text, background))


def drawn(display):
    from matplotlib import pyplot

    display.figure_.savefig(io.BytesIO())
    pyplot.close("all")


def display(name, model, arguments, **fields):
    def call(f, batch):
        drawn(f(*arguments(batch)))

    return function(f"inspection:{name}.from_estimator", call, model, **fields)._replace(name=name)


def model_file(name):
    def prepare(kind):
        read = resolve_name(f"skthreat:{name}")
        return lambda batch: read(model_path("balanced", kind))

    return Subject(name, prepare, kinds=TWEETS, sizes=ONCE, model="balanced")


LABELLED = {"kinds": TWEETS, "sizes": FIT_SIZES}
ONE_CALL = {"kinds": TWEETS, "sizes": ONCE}

FUNCTIONS = [
    function("text:find_indicators", of_each_post),
    function("neighbours:near_duplicate_groups", of_posts, sizes=(*SIZES, PAPER_SIZE)),
    function("evaluation:has_near_copy", lambda f, b: f(b.X[::2], b.X[1::2]), sizes=FIT_SIZES),
    function("io:read_posts", of_file, peers=("pandas read_csv",)),
    function("io:read_training_posts", of_file, peers=("pandas read_csv",), **LABELLED),
    Subject("read_chunks+write_rows", copy_file, ("pandas to_csv",)),
    Subject("PostScorer", post_scorer, kinds=TWEETS, model="fast"),
    function(
        "scoring:score_files",
        lambda f, b: f(f"{b.stem}.csv", "scored.csv", overwrite=True),
        "fast",
        kinds=TWEETS,
    ),
    function("evaluation:measure", of_labelled, "fast", **LABELLED),
    Subject("ThreatScorer", threat_scorer, model="fast", **LABELLED),
    function("evaluation:audit_model", lambda f, b: f(b.X, b.y, groups(b)), "fast", **LABELLED),
    function("evaluation.report:evaluate", of_labelled, "fast", **LABELLED),
    function("evaluation:pick_for_review", of_posts, "fast", kinds=TWEETS),
    Subject("fit_and_test", fit_and_test, **LABELLED),
    function("evaluation:split_by_time", lambda f, b: f(b.X, range(len(b.X)), 0.2), **LABELLED),
    function("evaluation:split_by_group", lambda f, b: f(b.y, range(len(b.y)), 0.2), **LABELLED),
    function("streams:Watcher", lambda f, b: list(f(b.X)), "fast", kinds=TWEETS),
    Subject("defang+stix_bundle+misp_event", alert_formats, kinds=TWEETS),
    function("inspection:explain", of_each_post, "balanced", sizes=ONCE),
    Subject("explain_features", explain_features, model="id-bert-bitcn", **ONE_CALL),
    display("WordCloudDisplay", "fast", lambda b: [b.X], **LABELLED),
    display("SelectionDisplay", "selector", lambda b: b[:2], kinds=NUMBERS, sizes=FIT_SIZES),
    display("ExplanationDisplay", "fast", lambda b: b.X, **ONE_CALL),
    display("ConvergenceDisplay", "selector", lambda b: [], **ONE_CALL),
    display("TrainingCurveDisplay", "idcnn", lambda b: [], **ONE_CALL),
    function("persistence:save", lambda f, b: f("saved.skthreat"), "balanced", **ONE_CALL),
    model_file("load"),
    model_file("read_manifest"),
    function("datasets:load_sample", lambda f, b: f(), **ONE_CALL),
]
