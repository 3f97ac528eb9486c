import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

from skthreat import BertClassifier, BertEmbedder
from tests.checkpoints import write_checkpoint
from tests.encoders.test_bert_embedder import reference_states
from tests.posts import make_posts

LABELS = ["ok", "toxic", "insult"]


def reference_logits(folder, post):
    tensors = load_file(folder / "model.safetensors")
    first = reference_states(folder, post.split())[0]
    pooled = np.tanh(
        tensors["bert.pooler.dense.weight"] @ first + tensors["bert.pooler.dense.bias"]
    )
    return tensors["classifier.weight"] @ pooled + tensors["classifier.bias"]


def test_a_published_single_label_classifier(tmp_path):
    folder, posts = write_checkpoint(tmp_path, labels=LABELS), make_posts(10)[0]
    model = BertClassifier.from_pretrained(folder, precision="fp32")
    expected = softmax([reference_logits(folder, post) for post in posts], axis=1)
    assert_allclose(model.predict_proba(posts), expected, atol=1e-5)
    assert model.predict(posts).tolist() == [LABELS[best] for best in expected.argmax(axis=1)]


def test_a_published_multi_label_classifier_takes_each_labels_worst_window(tmp_path):
    folder = write_checkpoint(tmp_path, labels=LABELS, problem_type="multi_label_classification")
    model = BertClassifier.from_pretrained(folder, precision="fp32").set_params(max_length=8)
    posts = ["we saw a fool", "nice lunch here today"]
    expected = expit([reference_logits(folder, post) for post in posts])
    assert_allclose(model.predict_proba(posts), expected, atol=1e-5)
    assert_array_equal(model.predict(posts), expected >= 0.5)
    assert_allclose(model.predict_proba([" ".join(posts)])[0], expected.max(axis=0), atol=1e-5)


def test_a_bare_encoder_is_no_classifier(tiny_model):
    with pytest.raises(ValueError, match="no classification head"):
        BertClassifier.from_pretrained(tiny_model)


def test_packed_training_and_the_runtime_agree_and_the_checkpoint_is_untouched(tiny_model):
    posts, labels = make_posts(120)
    embedder = BertEmbedder(model=tiny_model, cache=False)
    before = embedder.fit_transform(posts)
    model = BertClassifier(
        model=tiny_model,
        epochs=3,
        frozen_layers=1,
        learning_rate=0.01,
        precision="fp32",
        random_state=0,
    ).fit(posts[:80], labels[:80], X_val=posts[80:], y_val=labels[80:])
    loss = log_loss(labels[80:], model.predict_proba(posts[80:]))
    assert loss == pytest.approx(model.history_["val_loss"][-1], abs=1e-4)
    assert_array_equal(embedder.fit_transform(posts), before)
    start = embedder.encoder_.weights
    changed = {name for name in start if (start[name] != model.encoder_.weights[name]).any()}
    assert {name.partition(".")[0] for name in changed} == {"1"}
