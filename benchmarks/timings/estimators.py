"""The estimators: applied from a stored model, and fitted."""

from functools import partial

from .subject import FIT_SIZES, NUMBERS, Subject, on_labelled, on_posts, read_batch, stored

SELECTORS = ["BTGSelector", "PSOSelector", "GWOSelector", "WOASelector", "SalpSelector"]
POOL_SIZE = 10_000


def new(name, *args, **settings):
    import skthreat

    return getattr(skthreat, name)(*args, **settings)


def quick_system(name):
    """Return a paper's system with one epoch for each network, and no cache of vectors."""
    if name == "neighbour-rnn":
        return new("make_neighbour_rnn", random_state=0).set_params(classify__epochs=1)
    return new("make_id_bert_bitcn", random_state=0).set_params(
        features__bert__cache=False, features__idcnn__epochs=1, classify__epochs=1
    )


def applied(name, model, method="predict_proba", **fields):
    def prepare(kind):
        return on_posts(getattr(stored(model, kind), method))

    return Subject(name, prepare, model=model, **fields)


def untrained(name, peers=(), **settings):
    def prepare(kind):
        return on_posts(new(name, **settings).fit(["a post"]).transform)

    return Subject(f"{name}.transform", prepare, peers)


def fitting(name, make, method="fit", **fields):
    def prepare(kind):
        return on_labelled(getattr(make(), method))

    return Subject(f"{name}.{method}", prepare, sizes=FIT_SIZES, **fields)


def seeded(name, *args, **settings):
    return partial(new, name, *args, random_state=0, **settings)


def neighbours(kind):
    pool = read_batch(kind, POOL_SIZE).X
    augmenter = new("JaccardNeighbourAugmenter").fit(pool)
    return on_posts(augmenter.transform)


def published(kind):
    from skthreat import BertClassifier

    return on_posts(BertClassifier.from_pretrained("unitary/toxic-bert").predict_proba)


def fine_tuning(kind):
    """With the peer's number of epochs, and every layer trained."""
    model = new("BertClassifier", frozen_layers=0, validation_fraction=0, random_state=0)
    return on_labelled(lambda X, y: model.set_params(epochs=4 if len(X) < 3000 else 2).fit(X, y))


def one_epoch(name):
    return seeded(name, epochs=1, validation_fraction=0)


LINEAR = ("TF-IDF", "fastText")
LINEAR_FITS = ("TF-IDF fit", "fastText fit")
MINILM = ("sentence-transformers",)

APPLYING = [
    applied("detector-fast", "fast", peers=LINEAR),
    applied("detector-balanced", "balanced", peers=MINILM),
    applied("detector-accurate", "accurate", peers=MINILM),
    applied("NgramClassifier.predict_proba", "ngram", peers=LINEAR),
    applied("BertClassifier.predict_proba", "bert", peers=MINILM),
    untrained("BertEmbedder", MINILM, cache=False),
    Subject("toxic-bert", published, ("transformers pipeline",)),
    applied("IDCNNEncoder.transform", "idcnn", "transform", peers=("Keras ID-CNN",)),
    applied("HybridRNNClassifier.predict_proba", "rnn", peers=("Keras RNN",)),
    applied("BiTCNClassifier.predict_proba", "bitcn", peers=("Keras BiTCN",), kinds=NUMBERS),
    applied("id-bert-bitcn", "id-bert-bitcn"),
    applied("neighbour-rnn", "neighbour-rnn"),
    untrained("TweetCleaner"),
    untrained("KeywordMatcher"),
    Subject("JaccardNeighbourAugmenter.transform", neighbours, ("NearestNeighbors",)),
    applied("BTGSelector.transform", "selector", "transform", kinds=NUMBERS),
]

FITTING = [
    fitting("detector-fast", seeded("make_detector", "fast"), peers=LINEAR_FITS),
    fitting("NgramClassifier", partial(new, "NgramClassifier"), peers=LINEAR_FITS),
    fitting("IdentitySwapper", seeded("IdentitySwapper"), "fit_resample"),
    fitting(
        "JaccardNeighbourAugmenter",
        seeded("JaccardNeighbourAugmenter"),
        "fit_transform",
        quadratic=True,
    ),
    fitting(
        "SafeSMOTEENN",
        seeded("SafeSMOTEENN"),
        "fit_resample",
        peers=("SMOTEENN",),
        kinds=NUMBERS,
        quadratic=True,
    ),
    *(fitting(name, seeded(name, n_rounds=10), kinds=NUMBERS) for name in SELECTORS),
]

TRAINING = [
    fitting(
        "BiTCNClassifier", one_epoch("BiTCNClassifier"), peers=("Keras BiTCN fit",), kinds=NUMBERS
    ),
    fitting("IDCNNEncoder", one_epoch("IDCNNEncoder"), peers=("Keras ID-CNN fit",)),
    fitting("HybridRNNClassifier", one_epoch("HybridRNNClassifier"), peers=("Keras RNN fit",)),
    Subject("BertClassifier.fit", fine_tuning, ("torch fine-tuning",), sizes=FIT_SIZES),
    fitting(
        "detector-balanced",
        lambda: seeded("make_detector")().set_params(classify__accurate__epochs=1),
    ),
    fitting("id-bert-bitcn", partial(quick_system, "id-bert-bitcn")),
    fitting("neighbour-rnn", partial(quick_system, "neighbour-rnn")),
]
