"""What a user would run instead, set up as well as we know how."""

import pickle
import subprocess
import sys
from functools import partial

from .estimators import POOL_SIZE
from .subject import (
    FIT_SIZES,
    N_FEATURES,
    NUMBERS,
    TWEETS,
    Subject,
    model_path,
    on_labelled,
    on_posts,
    read_batch,
)

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SCRIPT = """
import pickle, sys, pandas
model = pickle.load(open(sys.argv[1], "rb"))
rows = pandas.read_csv(sys.argv[2], keep_default_na=False)
rows.assign(score=model.predict_proba(rows["text"])[:, 1]).to_csv("scored.csv", index=False)
"""


def tfidf(kind):
    return on_posts(pickle.loads(model_path("tfidf", kind).read_bytes()).predict_proba)


def tfidf_fit(kind):
    from benchmarks.common import tfidf_baseline

    return on_labelled(tfidf_baseline().fit)


def tfidf_script(kind):
    command = [sys.executable, "-c", SCRIPT, model_path("tfidf", kind)]
    return lambda batch: subprocess.run([*command, f"{batch.stem}.csv"], check=True)


def fast_text(kind):
    from benchmarks.peers.fast_text import FastText

    return on_posts(FastText.load(str(model_path("fasttext", kind))).predict_proba)


def fast_text_fit(kind):
    from benchmarks.peers.fast_text import FastText

    return on_labelled(FastText().fit)


def sentence_transformers(kind):
    import torch
    from sentence_transformers import SentenceTransformer

    settings = {"model_kwargs": {"dtype": torch.bfloat16}, "local_files_only": True}
    return on_posts(SentenceTransformer(MINILM, **settings).encode)


def transformers_pipeline(kind):
    """In bfloat16, and in batches of like length: several times its default speed."""
    from transformers import pipeline

    classify = pipeline("text-classification", "unitary/toxic-bert", top_k=None, dtype="bfloat16")
    return on_posts(lambda X: classify(sorted(X, key=len), batch_size=16, truncation=True))


def fine_tuning(kind):
    from benchmarks.peers.fine_tuned import FineTuned

    return on_labelled(FineTuned().fit)


def nearest_neighbours(kind):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.neighbors import NearestNeighbors

    words = CountVectorizer(analyzer=str.split, dtype=bool, binary=True)
    pool = words.fit_transform(read_batch(kind, POOL_SIZE).X).toarray()
    search = NearestNeighbors(n_neighbors=32, metric="jaccard").fit(pool)
    return on_posts(lambda X: search.kneighbors(words.transform(X).toarray()))


def smote_enn(kind):
    from imblearn.combine import SMOTEENN

    return on_labelled(SMOTEENN(random_state=0).fit_resample)


def read_csv(kind, write=False):
    import pandas as pd

    def read(batch):
        rows = pd.read_csv(f"{batch.stem}.csv", keep_default_na=False)
        return rows.to_csv("copy.csv", index=False) if write else rows

    return read


def plain_keras(name, kind, fit=False):
    """The same layers under Keras's own loops, with our batch sizes and our tokens."""
    from benchmarks.peers import plain_keras as plain

    if kind in NUMBERS:
        inputs, build, batch_size = (lambda X: X), partial(plain.bitcn, N_FEATURES), 64
    else:
        build, batch_size, length = {"RNN": (plain.rnn, 64, 128), "ID-CNN": (plain.idcnn, 32, 256)}[
            name
        ]
        inputs, n_words = plain.padded_tokens(MINILM, length)
        build = partial(build, n_words)
    if fit:
        return on_labelled(lambda X, y: build().fit(inputs(X), y, batch_size, verbose=0))
    network = build()

    def predict(X):
        # `predict` spends tens of milliseconds on setting up, so Keras advises against it here.
        if len(X) <= batch_size:
            return network.predict_on_batch(inputs(X))
        return network.predict(inputs(X), batch_size, verbose=0)

    return on_posts(predict)


def keras_pair(name, **fields):
    prepare = partial(plain_keras, name)
    yield Subject(f"Keras {name}", prepare, **fields)
    yield Subject(f"Keras {name} fit", partial(prepare, fit=True), sizes=FIT_SIZES, **fields)


PEERS = [
    Subject("TF-IDF", tfidf, model="tfidf"),
    Subject("TF-IDF fit", tfidf_fit, sizes=FIT_SIZES),
    Subject("pandas and TF-IDF script", tfidf_script, model="tfidf", command=True),
    Subject("fastText", fast_text, model="fasttext", in_peers_environment=True),
    Subject("fastText fit", fast_text_fit, sizes=FIT_SIZES, in_peers_environment=True),
    Subject("sentence-transformers", sentence_transformers, in_peers_environment=True),
    Subject("transformers pipeline", transformers_pipeline, in_peers_environment=True),
    Subject("torch fine-tuning", fine_tuning, sizes=FIT_SIZES, in_peers_environment=True),
    Subject("NearestNeighbors", nearest_neighbours, kinds=TWEETS),
    Subject("SMOTEENN", smote_enn, kinds=NUMBERS, sizes=FIT_SIZES, quadratic=True),
    Subject("pandas read_csv", read_csv),
    Subject("pandas to_csv", partial(read_csv, write=True)),
    *keras_pair("ID-CNN"),
    *keras_pair("RNN"),
    *keras_pair("BiTCN", kinds=NUMBERS),
]
