"""Fitted models at work. A class's docstring is the caption of its table."""

import skthreat
from benchmarks.common import MINILM, MODERNBERT, ROBERTA
from benchmarks.suites._models import detector, fast_text, network, tfidf, torch_peer
from benchmarks.suites._race import Race as _Race

TOXIC_BERT = "unitary/toxic-bert"


def _profile(name):
    return lambda case: detector(name, case).predict_proba


def _embedder(model):
    def make(case):
        if case.precision == "int8":
            raise NotImplementedError("only classifiers take int8")
        embedder = skthreat.BertEmbedder(model=model, precision=case.precision, cache=False)
        return embedder.fit(["a post"]).transform

    return make


def _plain_keras(name):
    def make(case):
        from benchmarks.peers.plain_keras import OnPosts

        return OnPosts(name).predict

    return make


class _Transformers(_Race):
    inputs = [("tweets", 1000)]
    precisions = ["int8", "bf16", "fp32"]


class Fast(_Race):
    """The fast detector"""

    ours = {"fast": _profile("fast")}
    peers = {"TF-IDF": tfidf, "fastText": fast_text}
    inputs = [("tweets", 10_000), ("forum", 500)]
    repeat = 5


class FastBySize(Fast):
    """The fast detector, and its classifier without the cleaner"""

    ours = Fast.ours | {"NgramClassifier": lambda case: detector("fast", case)[-1].predict_proba}
    inputs = [("tweets", 100), ("tweets", 100_000), ("forum", 10_000), ("german", 1000)]
    repeat = 3


class MiniLM(_Transformers):
    """With MiniLM, on tweets"""

    ours = {
        "balanced": _profile("balanced"),
        "accurate": _profile("accurate"),
        "BertClassifier": lambda case: detector("balanced", case)[-1].accurate_.predict_proba,
        "BertEmbedder": _embedder(MINILM),
    }
    peers = {"sentence-transformers": torch_peer("sentence_encoder", MINILM)}


class MiniLMOnForums(MiniLM):
    """With MiniLM, on forum posts"""

    ours = {name: _profile(name) for name in ("balanced", "accurate")}
    inputs, precisions = [("forum", 100)], ["int8", "fp32"]


class MiniLMBySize(MiniLM):
    """With MiniLM, on few posts and on many"""

    inputs = [("tweets", 100), ("tweets", 10_000), ("forum", 1000)]


class OneAtATime(_Race):
    """One post a call"""

    ours = Fast.ours | MiniLM.ours
    peers = Fast.peers | MiniLM.peers
    inputs, precisions, posts_a_call = [("tweets", 200), ("forum", 50)], ["int8", "fp32"], 1


class Ready(_Transformers):
    """The ready-made abuse detector"""

    ours = {"ready:abuse": _profile("ready:abuse")}
    peers = {"toxic-bert": torch_peer("classifier", TOXIC_BERT)}
    inputs, precisions = [("everyday", 1000), ("sexism", 1000), ("offensive", 1000)], ["int8"]


class ReadyInFloat32(Ready):
    """The ready-made detectors, in float32"""

    ours = Ready.ours | {"ready:threats": _profile("ready:threats")}
    precisions = ["fp32"]


class Roberta(_Transformers):
    """Beside fine-tuned roberta-base"""

    ours = {name: _profile(name) for name in ("balanced", "accurate")}
    peers = {"roberta-base": torch_peer("classifier", ROBERTA)}
    # Small enough to stay within the test splits.
    inputs, precisions = [("sexism", 500), ("offensive", 250), ("insults", 250)], ["int8"]


class RobertaInFloat32(Roberta):
    """Beside fine-tuned roberta-base, in float32"""

    precisions = ["fp32"]


class BaseSize(_Transformers):
    """toxic-bert, as `from_pretrained` and as transformers run it"""

    ours = {
        "BertClassifier": lambda case: (
            (
                skthreat.BertClassifier.from_pretrained(TOXIC_BERT, precision=case.precision)
            ).predict_proba
        )
    }
    peers = {"transformers": torch_peer("classifier", TOXIC_BERT)}
    inputs, precisions = [("tweets", 300)], ["int8", "fp32"]


class ModernBert(_Transformers):
    """ModernBERT-base"""

    ours = {"BertEmbedder": _embedder(MODERNBERT)}
    peers = {"sentence-transformers": torch_peer("sentence_encoder", MODERNBERT)}
    inputs, precisions = [("tweets", 300)], ["bf16", "fp32"]


class Published(_Race):
    """The two published systems"""

    ours = {
        "id-bert-bitcn": lambda case: network("make_id_bert_bitcn").predict_proba,
        "neighbour-rnn": lambda case: network("make_neighbour_rnn").predict_proba,
    }
    inputs = [("tweets", 1000)]


class PublishedOnForums(Published):
    """The two published systems, on forum posts"""

    inputs = [("forum", 200)]


class IDCNN(_Race):
    """ID-CNN, beside the same layers under Keras's `predict`"""

    ours = {"IDCNNEncoder": lambda case: network("IDCNNEncoder").transform}
    peers = {"Keras": _plain_keras("idcnn")}
    inputs = [("tweets", 1000), ("forum", 200)]


class RNN(IDCNN):
    """The hybrid RNN, beside the same layers under Keras's `predict`"""

    ours = {"HybridRNNClassifier": lambda case: network("HybridRNNClassifier").predict_proba}
    peers = {"Keras": _plain_keras("rnn")}
