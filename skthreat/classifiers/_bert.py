"""A classifier that fine-tunes a BERT encoder, or loads a published one."""

from functools import partial
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone

from .._neural import TRAINING_CONSTRAINTS, Examples, index_table, lengths_of, prepare_table
from ..decision import Target, TargetClassifierMixin, threat_mask
from ..encoders import (
    DEFAULT_MODEL,
    ENCODER_CONSTRAINTS,
    Checkpoint,
    Encoder,
    choose_encoder,
    chunks_with_progress,
    head_logits,
    read_checkpoint,
    read_classifier,
)
from ..text import sentence_spans, split_words
from ..utils import (
    Interval,
    Kept,
    Matrix,
    StrOptions,
    TextInputMixin,
    Texts,
    check_neighbour_table,
    check_params,
    count_rows,
    fit_context,
    own_generator,
)
from ._frozen_head import fit_head, frozen_vectors
from ._windows import most_threatening, threat_or_rare, windows_of

_STEPS, _STEPS_IF_ADAPTED = 300, 150
_FEW_POSTS = 1000
_PASSAGE_WORDS, _SHORT_WORDS = 16, 25
_NARROW_WIDTH, _NARROW_RATE = 384, 2e-4


class BertClassifier(TextInputMixin, TargetClassifierMixin, BaseEstimator):
    """Fine-tune an encoder, such as BERT, XLM-R or ModernBERT, under a linear head.

    Keras trains it, on posts packed without padding. OpenVINO predicts, with no TensorFlow. Given
    a neighbour table, the head also sees the max over the neighbours' vectors; those come from
    the encoder as it was at the end of the last epoch, with no gradient through them.

    Parameters
    ----------
    model : str or path, default="sentence-transformers/all-MiniLM-L6-v2"
        A Hugging Face name, a folder or "ready:encoder", as for `BertEmbedder`. "auto" is
        "ready:encoder" for English posts, and else a multilingual MiniLM, a download of 470 MB.
    revision : str, default=None
        A branch, tag or commit on the hub.
    epochs : int or "auto", default="auto"
        Passes over the training posts. "auto" is as many as make 300 steps, up to 10;
        "ready:encoder" needs only 150.
    batch_size : int, default=32
        Posts in a batch, on average.
    learning_rate : float or "auto", default="auto"
        Adam's largest step; it warms up over a tenth of training and then falls to zero. "auto"
        is 2e-4 for an encoder 384 wide, and 5e-5 for one of base size.
    n_layers : int or None, default=None
        Keep only this many of the lowest layers, to train and predict faster. None keeps all.
    frozen_layers : int, "half" or "auto", default="half"
        How many of the lowest layers keep their weights; the embeddings always do. 0 takes half
        as long again, and is a little more accurate. "auto" is 0 from 1,000 posts on, or if
        `epochs` is a number. Below that, the whole encoder is frozen under a logistic regression,
        which takes seconds and needs no TensorFlow.
    dropout : float, default=0.0
        The share of the encoder's states hidden in training.
    max_length : int, default=128
        Tokens in a window. A longer post is judged by its most threatening window; training reads
        its two ends.
    passages : bool, default=False
        Whether to read each sentence by itself too, and judge a post by its worst part, so that
        harmless text cannot hide it. That takes about twice as long. A cascade has no need of it.
    join_share : float, default=0.0
        The share of the short training posts that are joined to one to three harmless ones, so that
        it learns to find a threat among other text. It needs to know the threat.
    precision : {"int8", "auto", "bf16", "fp32"}, default="int8"
        "auto" and "bf16" compute in bfloat16 where the processor has it, else in float32. "int8"
        trains like them. It predicts in 8-bit integers if the processor has VNNI and the encoder's
        vectors hardly change by it, else like them too.
    patience : int or None, default=2
        Stop after this many epochs without a lower held-out loss, and go back to the best epoch.
    validation_fraction : float, default=0.1
        The share held out for that, unless `fit` is given `X_val` or there is only one epoch.
    class_weight : "balanced", "sqrt", dict or None, default="sqrt"
        "sqrt" is the square root of the balanced weights.
    random_state : int, RandomState or None, default=None
        Seeds the batches and dropout.

    Attributes
    ----------
    classes_ : ndarray
        The labels: sorted after `fit`, in the publisher's order after `from_pretrained`.
    target_ : Target
        What the labels mean.
    encoder_ : Encoder
        The encoder's settings, tokenizer and weights.
    chosen_model_ : str or None
        The encoder that "auto" chose; None if `model` names one.
    history_ : dict
        `loss` and `val_loss` for each epoch; none if the encoder was left frozen.

    See Also
    --------
    BertEmbedder : The same encoders, frozen, for any other classifier.
    CascadeClassifier : Asks it only about the posts in doubt.

    Examples
    --------
    >>> from skthreat import BertClassifier
    >>> posts = ["you are a fool", "have a nice day"] * 8
    >>> model = BertClassifier(epochs=4, random_state=0).fit(posts, ["abuse", "ok"] * 8)
    >>> model.predict(["what a fool"]).tolist()
    ['abuse']
    """

    head_activation_: str | None

    _parameter_constraints = {
        **TRAINING_CONSTRAINTS,
        **{name: rule for name, rule in ENCODER_CONSTRAINTS.items() if name != "pooling"},
        "precision": [StrOptions({"int8", "auto", "bf16", "fp32"})],
        "epochs": [Interval(Integral, 1, None, closed="left"), StrOptions({"auto"})],
        "learning_rate": [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})],
        "join_share": [Interval(Real, 0, 1, closed="both")],
        "passages": ["boolean"],
        "n_layers": [Interval(Integral, 1, None, closed="left"), None],
        "frozen_layers": [Interval(Integral, 0, None, closed="left"), StrOptions({"half", "auto"})],
    }
    chosen_model_: str | None = None

    def __init__(
        self,
        *,
        model: str | PathLike[str] = DEFAULT_MODEL,
        revision: str | None = None,
        epochs: int | str = "auto",
        batch_size: int = 32,
        learning_rate: float | str = "auto",
        n_layers: int | None = None,
        frozen_layers: int | str = "half",
        dropout: float = 0.0,
        max_length: int = 128,
        passages: bool = False,
        join_share: float = 0.0,
        precision: str = "int8",
        patience: int | None = 2,
        validation_fraction: float = 0.1,
        class_weight: Any = "sqrt",
        random_state: Any = None,
    ) -> None:
        self.model = model
        self.revision = revision
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.n_layers = n_layers
        self.frozen_layers = frozen_layers
        self.dropout = dropout
        self.max_length = max_length
        self.passages = passages
        self.join_share = join_share
        self.precision = precision
        self.patience = patience
        self.validation_fraction = validation_fraction
        self.class_weight = class_weight
        self.random_state = random_state

    @classmethod
    def from_pretrained(
        cls,
        name: str | PathLike[str],
        *,
        revision: str | None = None,
        precision: str = "int8",
        pos_label: Any = None,
    ) -> Self:
        """Load a published classifier with its head, ready to predict.

        For a post longer than `max_length`, each label of a multi-label classifier gets its highest
        probability in any window. A single-label one gives the window that is most surely a threat.

        Parameters
        ----------
        name : str or path
            A Hugging Face name, or a checkpoint's folder.
        revision, precision
            As for the class.
        pos_label : label, list of labels or None, default=None
            The threat. None takes the labels that plainly are one, or else all but the first. Of
            several labels, it is all but identities and such as "non-toxic".

        Returns
        -------
        BertClassifier

        See Also
        --------
        skthreat.load_model : With "hf:NAME", also cleans the posts and scores each sentence.
        """
        checkpoint, head = read_classifier(name, revision)
        # The memory of attention grows with the square of a window's length.
        length = min(checkpoint.config["max_length"], 2048)
        self = cls(model=name, revision=revision, max_length=length, precision=precision)
        check_params(self)
        self.encoder_ = Encoder.from_checkpoint(checkpoint, head["pooling"])
        self.head_ = head["weights"]
        self.head_activation_ = head["activation"]
        classes = np.array(head["labels"], dtype=object)
        multilabel = head["multi_label"]
        threat = threat_mask(pos_label, classes, multilabel=multilabel, by_name=True)
        self.target_ = Target(classes, threat, multilabel)
        self.threat_ = np.arange(len(classes)) > 0 if threat is None else threat
        self.known_ = None
        return self

    @fit_context(prefer_skip_nested_validation=True)
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        pos_label: Any = None,
        sources: Any = None,
    ) -> Self:
        """Train the head, and the layers that are not frozen.

        Parameters
        ----------
        X : texts of shape (n_posts,), or a neighbour table
            The posts.
        y : array-like of shape (n_posts,) or (n_posts, n_labels)
            Each post's class or share of votes, or a table of labels.
        sample_weight : array-like of shape (n_posts,) or None, default=None
            How much each post counts.
        X_val, y_val : like X and y, or None, default=None
            Posts to stop early on, in place of a share of X.
        pos_label : label, list of labels or None, default=None
            The threat, which decides among a long post's windows. None takes the labels that
            plainly are one, such as 1 or "abuse", or else every class but the commonest.
        sources : array-like of shape (n_posts,) or None, default=None
            The same number for posts that are copies of one. They count once toward the epochs.

        Returns
        -------
        self : BertClassifier
        """
        rng = own_generator(self.random_state)
        Target.read(y, count_rows(X), pos_label)  # Before a download that may be long.
        if self.model == "auto":
            posts = check_neighbour_table(X)[:, 0]
            self.chosen_model_, checkpoint = choose_encoder(posts, self.revision)
        else:
            self.chosen_model_, checkpoint = None, read_checkpoint(self.model, self.revision)
        checkpoint = checkpoint.lowest(self.n_layers)
        n_posts = count_rows(X) if sources is None else len(np.unique(sources))
        settings = self._resolve_auto(n_posts, checkpoint)
        examples = prepare_table(settings, X, y, sample_weight, X_val, y_val, rng, pos_label)
        start = Encoder.from_checkpoint(checkpoint, "mean")
        self.target_, self.head_activation_ = examples.target, None
        self.threat_ = threat_or_rare(examples.target, examples.weighted)
        is_frozen, head = self.fits_quickly(n_posts), None
        if examples.inputs.shape[1] == 1 and (is_frozen or checkpoint.adapter):
            # Under a blank head, fine-tuning would first undo what the adapter has learned.
            rows = examples.train if is_frozen else rng.permutation(examples.train)[:_FEW_POSTS]
            vectors = frozen_vectors(
                start, examples.inputs[rows, 0], self.max_length, self.precision
            )
            scores = checkpoint.adapter.scores if checkpoint.adapter else None
            head = fit_head(vectors, scores, examples.target, examples.weighted[rows])
        if head and is_frozen:
            self.encoder_, self.head_, self.known_ = start, head, None
            self.history_: dict[str, list[float]] = {"loss": [], "val_loss": []}
            return self
        if head:  # Those rows may lack a rare label.
            head["output.bias"] = examples.prior_logits() - vectors.mean(0) @ head["output.kernel"]
        if self.join_share and examples.target.threat is not None:
            _join_to_harmless(examples, self.join_share, rng)

        from ._fine_tuning import fine_tune

        self.encoder_, self.head_, self.known_, self.history_ = fine_tune(
            settings, start, head, examples, rng
        )
        return self

    def fits_quickly(self, n_posts: int) -> bool:
        """Tell whether so many posts leave the encoder frozen, and are cheap to cross-validate.

        Parameters
        ----------
        n_posts : int
            The training posts, without their copies.

        Returns
        -------
        bool
        """
        return self.frozen_layers == self.epochs == "auto" and n_posts < _FEW_POSTS

    @property
    def multi_label_(self) -> bool:
        """Whether each label has a probability of its own."""
        return self.target_.multilabel

    def training_data(self) -> list[Kept]:
        """Say what the fitted classifier keeps of its training posts.

        Returns
        -------
        list of (level, what)
            For `read_manifest`. It is empty unless `fit` saw a neighbour table.
        """
        return [] if self.known_ is None else self.known_.training_data()

    def _logits(self, X: Any) -> Matrix:
        table = check_neighbour_table(X, self.known_ is not None)
        logits = np.empty((len(table), len(self.target_.classes)))
        for chunk in chunks_with_progress(len(table)):
            logits[chunk] = self._chunk_logits(table[chunk])
        return logits

    def _resolve_auto(self, n_rows: int, checkpoint: Checkpoint) -> Self:
        resolved, config = clone(self), checkpoint.config
        if self.epochs == "auto":
            steps = _STEPS_IF_ADAPTED if checkpoint.adapter else _STEPS
            resolved.epochs = int(np.clip(np.ceil(steps * self.batch_size / n_rows), 1, 10))
        if self.learning_rate == "auto":
            resolved.learning_rate = _NARROW_RATE * min(_NARROW_WIDTH / config["width"], 1) ** 2
        if isinstance(self.frozen_layers, str):
            resolved.frozen_layers = config["layers"] // 2 if self.frozen_layers == "half" else 0
        if self.fits_quickly(n_rows):
            resolved.patience = None
        return resolved

    def _chunk_logits(self, table: Texts) -> NDArray[np.float64]:
        if not self.passages:
            return self._window_logits(table)
        parts = [_passages_of(post) for post in table[:, 0]]
        owners = np.repeat(np.arange(len(table)), lengths_of(parts))
        table = table[owners]
        table[:, 0] = [passage for passages in parts for passage in passages]
        return most_threatening(self._window_logits(table), owners, self.target_, self.threat_)

    def _window_logits(self, table: Texts) -> Matrix:
        texts, posts, neighbours = index_table(table)
        own, rows = np.unique(posts, return_inverse=True)
        windows, firsts = self.encoder_.encode_windows(texts[own], self.max_length, self.precision)
        chosen, owners = windows_of(firsts, len(windows), rows)
        vectors = windows[chosen].astype(np.float64)
        if self.known_ is not None:
            encode = partial(
                self.encoder_.encode, max_length=self.max_length, precision=self.precision
            )
            vectors = np.hstack([vectors, self.known_.max_over(texts, neighbours, encode)[owners]])
        logits = head_logits(self.head_, self.head_activation_, vectors)
        return most_threatening(logits, owners, self.target_, self.threat_)


def _join_to_harmless(examples: Examples, share: float, rng: np.random.RandomState) -> None:
    """Put some short posts, of every class, among harmless ones."""
    posts = examples.inputs[:, 0]
    short = examples.train[
        lengths_of(list(map(split_words, posts[examples.train]))) <= _SHORT_WORDS
    ]
    sides = examples.target.sides(examples.weighted[short])
    harmless = posts[short[(sides[..., 0] > 0).all(axis=1) & ~sides[..., 1].any(axis=1)]]
    for row in short[rng.rand(len(short)) < share] if len(harmless) else ():
        parts = list(rng.choice(harmless, rng.randint(1, 4)))
        parts.insert(rng.randint(len(parts) + 1), posts[row])
        posts[row] = " ".join(parts)


def _passages_of(post: str) -> list[str]:
    """Return the post, its sentences, and overlapping runs of words from any long one."""
    passages = [post]
    for start, end in sentence_spans(post):
        words, half = split_words(post[start:end]), _PASSAGE_WORDS // 2
        if len(words) <= _PASSAGE_WORDS + half:
            passages.append(post[start:end])
        else:
            firsts = range(0, len(words) - half, half)
            passages += ["".join(words[n : n + _PASSAGE_WORDS]).rstrip() for n in firsts]
    return list(dict.fromkeys(passages))
