import json
import os
import pickle
import struct
import tracemalloc
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skthreat import NgramClassifier, load, make_detector, read_manifest, save
from skthreat.persistence import ModelFileError, _archive
from tests.persistence.editing import pack, reseal, unpack
from tests.persistence.systems import NEW_POSTS, labelled_posts


@pytest.fixture(scope="module")
def model():
    return make_detector("fast", pos_label="abuse", random_state=0).fit(*labelled_posts())


@pytest.fixture
def members(model, saved):
    return unpack(saved(model))


def assert_refused(path, reason=None):
    for read in (load, read_manifest):
        with pytest.raises(ModelFileError, match=reason) as refusal:
            read(path)
        assert str(path) in str(refusal.value)
        assert str(refusal.value).isprintable()


class MakesFolder:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_a_file_cut_anywhere(model, saved):
    whole = (path := saved(model)).read_bytes()
    for size in [0, 1, 4, *np.linspace(30, len(whole) - 1, 20, dtype=int)]:
        path.write_bytes(whole[:size])
        assert_refused(path, "cut short")


def test_a_changed_byte_is_refused_unless_it_changes_nothing(model, saved):
    whole = (path := saved(model)).read_bytes()
    rng = np.random.RandomState(0)
    # The zip's own headers lie at the two ends.
    places = [*rng.randint(len(whole), size=100), *range(45), *range(-210, 0, 2)]
    n_refused = 0
    for place in places:
        changed = bytearray(whole)
        changed[place] ^= 1 << rng.randint(8)
        path.write_bytes(changed)
        try:
            loaded = load(path)
        except ModelFileError:
            n_refused += 1
        else:
            assert_array_equal(loaded.predict_proba(NEW_POSTS), model.predict_proba(NEW_POSTS))
    assert n_refused > 150


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("model.json", b'"C": 2.0', b'"C": 9.0'),
        ("arrays.safetensors", b"F64", b"I64"),
        ("manifest.json", b'"holds_training_words": true', b'"holds_training_words": false'),
    ],
)
def test_an_edited_member(members, path, name, old, new):
    assert old in members[name]
    assert_refused(pack(path, {**members, name: members[name].replace(old, new)}), "checksum")


def test_members_that_are_extra_missing_longer_or_double(members, path):
    assert_refused(pack(path, {**members, "run\x1b.py": b""}), "extra")
    assert_refused(reseal(path, {**members, "run.py": b""}), "extra")
    assert_refused(pack(path, {"manifest.json": members["manifest.json"]}), "missing")
    assert_refused(pack(path, {**members, "model.json": members["model.json"] + b" "}), "size")
    with ZipFile(pack(path, members), "a") as archive, pytest.warns(match="Duplicate"):
        archive.writestr("model.json", members["model.json"])
    assert_refused(path, "twice")


def test_a_newer_format_whatever_else_it_changes(path):
    manifest = json.dumps({"format": "skthreat", "format_version": 99})
    assert_refused(pack(path, {"manifest.json": manifest, "new": b""}), "version 99.*Upgrade")


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_is_not_run(path, tmp_path, protocol):
    path.write_bytes(pickle.dumps(MakesFolder(tmp_path / "ran"), protocol))
    assert_refused(path, "pickle")
    assert not (tmp_path / "ran").exists()


def test_other_files(model, path, tmp_path):
    joblib.dump(model, path, compress=3)
    assert_refused(path, "joblib")
    assert_refused(pack(path, {"archive/data.pkl": b""}), "pickle")
    assert_refused(pack(path, {"posts.csv": b""}), "not a skthreat model")
    assert_refused(pack(path, {"manifest.json": b"[]"}), "not that of a skthreat model")
    assert_refused(pack(path, {"manifest.json": b"[" * 100_000}), "damaged")
    assert_refused(tmp_path, "no regular file")
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")


@pytest.mark.parametrize("name", ["../escaped", "/escaped", "..\\escaped", "C:escaped"])
def test_a_member_outside_the_archive(members, path, name):
    assert_refused(pack(path, {**members, name: b"x"}), "outside")


def test_a_file_packed_again_by_another_tool_opens(model, members, path):
    loaded = load(pack(path, members, ZIP_DEFLATED))
    assert_array_equal(loaded.predict_proba(NEW_POSTS), model.predict_proba(NEW_POSTS))
    assert_refused(pack(path, members, ZIP_BZIP2), "compressed")


def test_a_bomb_is_not_inflated_whether_it_states_its_size_or_hides_it(members, path):
    size = len(members.pop("arrays.safetensors"))
    pack(path, {**members, "arrays.safetensors": bytes(30_000_000)}, ZIP_DEFLATED)
    hidden = path.read_bytes().replace(struct.pack("<I", 30_000_000), struct.pack("<I", size))
    tracemalloc.start()
    try:
        assert_refused(path, "would unpack")
        path.write_bytes(hidden)
        assert_refused(path, "damaged")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 5_000_000


def test_very_many_members(path):
    assert_refused(pack(path, {str(number): b"" for number in range(3000)}), "too many members")


def test_the_size_limit_holds_for_loading_and_saving(model, saved, tmp_path, monkeypatch):
    path = saved(model)
    monkeypatch.setattr(_archive, "MAX_FILE_SIZE", path.stat().st_size - 1)
    assert_refused(path, "the limit is")
    with pytest.raises(ModelFileError, match="the limit is"):
        save(model, tmp_path / "large")
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupted_save_leaves_the_old_file(model, saved, monkeypatch):
    before = (path := saved(model)).read_bytes()

    def fail(*arguments):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        save(NgramClassifier(), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
