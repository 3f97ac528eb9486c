import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skthreat._neural._batching import split_into_windows
from skthreat._neural._feeds import ArrayFeed, PackedFeed, PaddedFeed

LENGTHS = st.lists(st.integers(0, 64), min_size=1, max_size=60)


def numbered(lengths):
    return [list(range(100 * row, 100 * row + length)) for row, length in enumerate(lengths)]


@given(st.integers(0, 400), st.integers(6, 64))
def test_windows_fit_and_hold_every_short_phrase_whole(length, width):
    windows, firsts = split_into_windows([range(length), range(3)], width)
    assert list(windows[firsts[1]]) == [0, 1, 2]
    assert max(map(len, windows)) <= width
    for start in range(length):
        end = min(start + width // 8, length - 1)
        assert any(start in window and end in window for window in windows[:-1])


@given(LENGTHS, st.integers(1, 4), st.integers(0, 3), st.booleans())
def test_packing_holds_each_sequence_once_and_apart(lengths, n_lines, gap, shuffle):
    sequences, found = numbered(lengths), {}
    feed = PackedFeed(sequences, (n_lines, 64), gap)
    rng = np.random.RandomState(0) if shuffle else None
    for rows, n_slots, inputs in feed.batches(np.arange(len(lengths)), rng):
        ids, positions, slots = inputs()
        assert len(rows) <= n_slots
        for slot, row in enumerate(rows):
            assert row not in found
            found[row] = ids[slots == slot].tolist()
            assert positions[slots == slot].tolist() == list(range(lengths[row]))
        for step in range(1, gap + 1):
            left, right = slots[:, :-step], slots[:, step:]
            assert ((left == right) | (left < 0) | (right < 0)).all()
    assert found == dict(enumerate(sequences))


@given(LENGTHS, st.booleans())
def test_padded_batches_hold_each_sequence_once(lengths, shuffle):
    sequences = numbered(lengths)
    rng = np.random.RandomState(0) if shuffle else None
    found = [
        (row, line[line >= 0].tolist())
        for rows, _, inputs in PaddedFeed(sequences, 8).batches(np.arange(len(lengths)), rng)
        for row, line in zip(rows, inputs(), strict=True)
    ]
    assert sorted(found) == list(enumerate(sequences))


@given(st.lists(st.integers(0, 20), min_size=1, max_size=8), st.integers(0, 3))
def test_a_few_sequences_take_one_line_that_is_mostly_full(lengths, gap):
    feed = PackedFeed.within(numbered(lengths), (4, 256), gap)
    ((rows, n_slots, inputs),) = feed.batches(np.arange(len(lengths)), None)
    assert len(lengths) == len(rows) <= n_slots
    assert inputs()[0].size < 2 * sum(max(length + gap, 8) for length in lengths)


def test_one_row_to_predict_is_not_repeated_to_fill_a_batch():
    (batch,) = ArrayFeed(np.eye(3, dtype=np.float32), 64).batches(np.array([1]), None)
    assert batch.inputs().tolist() == [[0, 1, 0]]
