"""Fitted models and peers to time. Each is made on first use, and stored for later runs."""

import pickle
from pathlib import Path

import skthreat
from benchmarks.common import RESULTS, in_peers_environment, load, tfidf_baseline
from benchmarks.suites._posts import real_posts, sets_of
from benchmarks.suites._race import InPeersEnvironment
from skthreat.encoders import resolve_precision

FOLDER = RESULTS / "speed"
ONE_EPOCH = {
    "make_id_bert_bitcn": {"features__idcnn__epochs": 1, "classify__epochs": 1},
    "make_neighbour_rnn": {"classify__epochs": 1},
    "IDCNNEncoder": {"epochs": 1},
    "HybridRNNClassifier": {"epochs": 1},
}


def stored(name, write):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"unfinished.{name}")
        write(unfinished)
        unfinished.replace(path)
    return path


def detector_file(profile, kind):
    """Return the file of the very detector whose quality is published."""
    name = sets_of(kind)[0]

    def write(path):
        from experiments.quality import fit_profiles, path_of

        if not path_of(name).exists():
            path_of(name).write_bytes(pickle.dumps(fit_profiles(name, "auto")[0]))
        skthreat.save(pickle.loads(path_of(name).read_bytes())[profile], path)

    return stored(f"{profile}.{name}.skthreat", write)


def detector(profile, case):
    """Return a profile of `make_detector`, or a ready-made detector, in the case's precision."""
    is_ready = profile.startswith("ready:")
    model = skthreat.load_model(profile if is_ready else detector_file(profile, case.kind))
    if profile != "fast":
        transformer = model[-1].accurate_
        # `quality` gives the accurate profile the balanced one's transformer, frozen.
        getattr(transformer, "estimator", transformer).set_params(precision=case.precision)
    return model


def unfitted_network(name):
    return getattr(skthreat, name)(random_state=0).set_params(**ONE_EPOCH[name])


def network(name):
    """Return a network after one epoch on 2,000 tweets, since more would not change its speed."""

    def write(path):
        model = unfitted_network(name).fit(*(part[:2000] for part in load("sexism", "train")))
        if name == "make_id_bert_bitcn":
            model.set_params(features__bert__cache=False)
        skthreat.save(model, path)

    return skthreat.load(stored(f"{name}.skthreat", write))


def tfidf_file(kind):
    name = sets_of(kind)[0]

    def write(path):
        path.write_bytes(pickle.dumps(tfidf_baseline().fit(*load(name, "train"))))

    return stored(f"tfidf.{name}.pickle", write)


def tfidf(case):
    return pickle.loads(tfidf_file(case.kind).read_bytes()).predict_proba


def fast_text(case):
    name = sets_of(case.kind)[0]

    def write(path):
        in_peers_environment("fast_text:store", *load(name, "train"), str(path))

    return InPeersEnvironment("fast_text", str(stored(f"fasttext.{name}.bin", write)))


def torch_peer(function, model):
    """Return the maker of a peer that runs at the batch size that is fastest on this machine."""

    def make(case):
        kind, n_posts = ("forum", 48) if case.kind == "forum" else ("tweets", 256)
        # torch's own int8 scales a whole batch at once, so that its posts change each other.
        precision = resolve_precision("auto") if case.precision == "int8" else case.precision
        args = function, model, precision

        def write(path):
            posts = list(real_posts(kind))[-n_posts:]
            path.write_text(str(in_peers_environment("timed:best_batch_size", *args, posts)))

        path = stored(f"batch-size.{Path(model).name}.{precision}.{kind}.txt", write)
        return InPeersEnvironment(*args, int(path.read_text()))

    return make
