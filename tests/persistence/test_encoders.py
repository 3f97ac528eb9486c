import shutil
from dataclasses import replace

import huggingface_hub
import pytest
from numpy.testing import assert_array_equal

from skthreat import BertClassifier, BertEmbedder, load, read_manifest
from skthreat.persistence import ModelFileError
from tests.checkpoints import write_checkpoint
from tests.persistence.editing import EXAMPLES, edit_model, find
from tests.persistence.systems import NEW_POSTS

COMMIT = "0123456789" * 4


@pytest.fixture
def embedder(tiny_model):
    return BertEmbedder(model=tiny_model, cache=False).fit(NEW_POSTS)


def test_a_published_classifier_outlives_its_folder(tmp_path, saved):
    folder = write_checkpoint(tmp_path / "published", labels=["ok", "toxic"])
    model = BertClassifier.from_pretrained(folder)
    expected = model.predict_proba(NEW_POSTS)
    without = load(saved(model, frozen_weights=False), encoder_folders=folder)
    path = saved(model)
    shutil.rmtree(folder)
    for loaded in (without, load(path)):
        assert_array_equal(loaded.predict_proba(NEW_POSTS), expected)
    assert read_manifest(path)["classes"] == ["ok", "toxic"]


def test_left_out_weights_come_only_from_a_folder_that_the_caller_names_and_that_matches(
    embedder, tiny_model, saved, tmp_path
):
    full_size = saved(embedder).stat().st_size
    path = saved(embedder, frozen_weights=False, keep_paths=True)
    n_bytes = sum(array.nbytes for array in embedder.encoder_.weights.values())
    assert path.stat().st_size < full_size - n_bytes
    assert read_manifest(path)["encoders"] == [{"model": tiny_model, "weights_included": False}]
    with pytest.raises(ModelFileError, match=r"--encoder-folder \(encoder_folders="):
        load(path)
    other = write_checkpoint(tmp_path / "other", seed=1)
    with pytest.raises(ModelFileError, match="fingerprint differs"):
        load(path, encoder_folders=other)
    loaded = load(path, encoder_folders=[other, tiny_model])
    assert_array_equal(loaded.transform(NEW_POSTS), embedder.transform(NEW_POSTS))


def test_left_out_weights_come_from_the_commit_that_was_saved(tmp_path, saved, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    cached = tmp_path / "models--team--tiny"
    for name in ("refs", "snapshots"):
        (cached / name).mkdir(parents=True)
    snapshot = write_checkpoint(cached / "snapshots" / COMMIT)
    (cached / "refs" / "main").write_text(COMMIT)
    model = BertEmbedder(model="team/tiny", cache=False).fit(NEW_POSTS)
    path = saved(model, frozen_weights=False)

    (cached / "refs" / "main").write_text("f" * 40)
    # Another library's download of the same commit has more files.
    (snapshot / "modules.json").write_text("[]")
    assert_array_equal(load(path).transform(NEW_POSTS), model.transform(NEW_POSTS))
    shutil.rmtree(cached)
    with pytest.raises(ModelFileError, match="could not be read from 'team/tiny'"):
        load(path)


def test_weights_are_not_left_out_if_they_could_not_be_found_again(embedder, tmp_path, saved):
    embedder.set_params(model=write_checkpoint(tmp_path / "other", seed=1))
    with pytest.raises(ModelFileError, match="no longer the checkpoint"):
        saved(embedder, frozen_weights=False)


def test_fine_tuned_weights_are_never_left_out(saved):
    path = saved(load(EXAMPLES / "detector.skthreat"), frozen_weights=False)
    assert [encoder["weights_included"] for encoder in read_manifest(path)["encoders"]] == [True]


def test_a_file_cannot_name_a_folder_as_a_model_on_the_hub(embedder, tiny_model, saved):
    def change(tree):
        find(tree, "commit").update(model=tiny_model, commit=COMMIT)

    with pytest.raises(ModelFileError, match="name no model"):
        load(edit_model(saved(embedder, frozen_weights=False), change))


def test_a_file_cannot_poison_the_vector_cache(embedder, reloaded, tmp_path, monkeypatch):
    expected, genuine = embedder.transform(NEW_POSTS), embedder.encoder_
    monkeypatch.setenv("SKTHREAT_CACHE", str(tmp_path))
    embedder.set_params(cache=True)
    weights = {**genuine.weights, "words": genuine.weights["words"][::-1]}
    embedder.encoder_ = replace(genuine, weights=weights)
    assert abs(reloaded(embedder).transform(NEW_POSTS) - expected).max() > 0.1
    embedder.encoder_ = genuine
    assert_array_equal(embedder.transform(NEW_POSTS), expected)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'<?xml version="1.0"?>', b"\x08\x07"),
        (b"<net ", b'<!DOCTYPE net [<!ENTITY a "b">]><net '),
        (b'version="opset1"', b'version="extension"'),
        (b"</layer>", b'<body><layer version="opset1"/></body></layer>'),
    ],
)
def test_a_graph_holds_only_openvinos_own_operations(old, new, embedder, saved):
    graph = embedder.encoder_.graph.replace(old, new, 1)
    embedder.encoder_ = replace(embedder.encoder_, graph=graph)
    with pytest.raises(ModelFileError, match="graph"):
        saved(embedder)
