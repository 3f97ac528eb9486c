"""Builds each ready-made cascade: the adapter's scores, behind a fast tier distilled from them."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skthreat import (
    BertClassifier,
    CascadeClassifier,
    DetectorPipeline,
    NgramClassifier,
    TweetCleaner,
    save,
)
from skthreat.decision import Target
from skthreat.encoders import ADAPTED_MODEL, Encoder, read_checkpoint
from skthreat.encoders._adapter import shipped_adapter
from skthreat.neighbours import find_copies
from skthreat.ready import ready_file
from skthreat.utils import joined_groups

from ._stages import SEED, stage
from .pool import SCORES, pool
from .public_abuse import LABELS

# Posts on other subjects, as a share of those that speak of security.
_OTHER_POSTS = 0.5
# What a fast tier's row counts, by its source. Single words cannot tell a written pair apart.
_ABUSE_WEIGHTS = {"written": 0.1, "threats cysecalert": 3.0}
# Only real tweets say where a threat begins. At full weight, the rest teach that any talk of
# security is one.
_THREAT_WEIGHTS = {"threats cysecalert": 10.0, "threats swapped": 3.0, "threats kev": 0.3}
_HELD_FILLINGS = 3


@stage
def pool_logits() -> pd.DataFrame:
    """Return the adapter's log-odds of each score, for each post of the pool."""
    return _logits(pool()["text"])


def build_abuse() -> None:
    posts, labels = pool(), list(LABELS)
    target = Target(np.array(labels), np.ones(len(labels), bool), multilabel=True)
    cascade = CascadeClassifier(
        NgramClassifier(C=1.0, max_features=50_000, class_weight=None),
        FrozenEstimator(_transformer(target, _head(labels))),
        whole_length=40,  # Or a victim's quotation would be read without its context.
    )
    held = posts[posts["is_held"] & posts[labels].notna().all(axis=1)]
    held = held.groupby("group").head(_HELD_FILLINGS)
    # The pool lacks most words, and a post is not sent on for a word that the fast tier lacks.
    words = _vocabulary().rename(lambda row: len(posts) + row)
    taught = expit(pd.concat([pool_logits(), _logits(words["text"])])[labels])
    train = _weighted(pd.concat([posts[~posts["is_held"]], words]), _ABUSE_WEIGHTS)
    _build("ready:abuse", cascade, train, taught, held["text"], held[labels])


def build_threats() -> None:
    posts = pool()
    on_security = posts["source"].str.startswith("threats")
    others = posts[~on_security].sample(int(_OTHER_POSTS * on_security.sum()), random_state=SEED)
    posts = pd.concat([posts[on_security], others])
    taught = expit(pool_logits()["cyber_threat"])
    # Two classes: the first has the logit 0.
    head = np.pad(_head(["cyber_threat"]), ((0, 0), (1, 0)))
    cascade = CascadeClassifier(
        NgramClassifier(C=10.0, max_features=40_000),
        FrozenEstimator(_transformer(Target(np.arange(2), np.array([False, True])), head)),
        max_loss=0.001,  # Today's posts are less plain to the fast tier than those held out.
        whole_length=40,
    )
    # Only real tweets say how common threats are among talk of security.
    held = posts[posts["is_held"] & (posts["source"] == "threats cysecalert")]
    train = _weighted(posts[~posts["is_held"]], _THREAT_WEIGHTS)
    _build("ready:threats", cascade, train, taught, held["text"], held["cyber_threat"])


def _vocabulary() -> pd.DataFrame:
    """Return the encoder's whole words, each twice, since no word of one source alone is kept."""
    tokens = json.loads(read_checkpoint(ADAPTED_MODEL).tokenizer)["model"]["vocab"]
    words = [token for token in tokens if token.isascii() and token.isalpha() and len(token) > 2]
    table = pd.DataFrame({"text": 2 * words, "source": "vocabulary"})
    return table.assign(group=[f"vocabulary {row}" for row in table.index])


def _logits(texts: pd.Series) -> pd.DataFrame:
    reader = _transformer(Target(np.array(SCORES), multilabel=True), _head(SCORES))
    return pd.DataFrame(reader._logits(TweetCleaner().transform(texts)), texts.index, SCORES)


def _weighted(posts: pd.DataFrame, by_source: dict[str, float]) -> pd.DataFrame:
    return posts.assign(weight=posts["source"].map(by_source).fillna(1.0))


def _head(scores: list[str]) -> Any:
    return shipped_adapter().scores[:, [SCORES.index(name) for name in scores]]


def _transformer(target: Target, head: Any) -> BertClassifier:
    # The layers are for a clone that is fitted. A teacher can afford its full precision.
    model = BertClassifier(model=ADAPTED_MODEL, frozen_layers="auto", precision="auto")
    model.encoder_ = Encoder.from_checkpoint(read_checkpoint(ADAPTED_MODEL), "mean")
    model.head_ = {"output.kernel": head[:-1].copy(), "output.bias": head[-1].copy()}
    model.target_, model.threat_ = target, target.threat
    model.head_activation_ = model.known_ = None
    return model


def _build(
    name: str, cascade: CascadeClassifier, train: pd.DataFrame, taught: Any, X_val: Any, y_val: Any
) -> None:
    # A post's sentences, copies and fillings count as one, so that no word of it alone is kept.
    copies = find_copies(train["text"]).near
    copies = np.where(train["source"] == "vocabulary", len(train) + np.arange(len(train)), copies)
    sources = joined_groups(pd.factorize(train["group"])[0], copies)
    steps = [("clean", TweetCleaner()), ("classify", cascade)]
    detector = DetectorPipeline(steps, drop_copies=False, random_state=SEED)
    detector.fit(
        train["text"],
        taught.loc[train.index],
        train["weight"],
        X_val=X_val,
        y_val=y_val,
        classify__sources=sources,
    )
    cascade.accurate_ = cascade.accurate_.estimator.set_params(precision="int8")
    cascade.accurate = clone(cascade.accurate_)
    if not detector.target_.multilabel:
        _name_classes(detector, ["ok", "threat"])
    del cascade.accurate_.encoder_
    save(detector, ready_file(name))
    print(f"{name} is done; it sends on {cascade.share_sent_:.0%} of its held-out posts")


def _name_classes(detector: DetectorPipeline, names: list[str]) -> None:
    """Shares of votes are learned as the classes 0 and 1."""
    cascade = detector[-1]
    target = Target(np.array(names, dtype=object), detector.threat_)
    for part in (detector, cascade, cascade.fast_, cascade.accurate_):
        part.target_ = target
    for part in (detector, cascade):
        part.rule_ = replace(part.rule_, target=target)
    detector.pos_label = names[1]
