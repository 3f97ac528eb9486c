import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components

from skthreat import JaccardNeighbourAugmenter, near_duplicate_groups
from skthreat.neighbours import _similarity_join
from skthreat.neighbours._word_sets import word_sets


def edited_posts(rng, n_posts, n_words=300):
    """Many are an earlier post with a few words dropped or added."""
    chances = 1 / np.arange(1, n_words + 1)
    posts = []
    for _ in range(n_posts):
        new = rng.choice(n_words, rng.randint(1, 25), p=chances / chances.sum()).tolist()
        if posts and rng.rand() < 0.5:
            new = posts[rng.randint(len(posts))][rng.randint(3) :] + new[: rng.randint(1, 4)]
        posts.append(new)
    return [" ".join(f"w{word}" for word in post) for post in posts]


@pytest.mark.parametrize("threshold", [0.2, 0.5, 0.7, 0.8, 1])
@pytest.mark.parametrize("seed", range(3))
def test_groups_are_those_of_comparing_every_pair(threshold, seed, monkeypatch):
    monkeypatch.setattr(_similarity_join, "_PAIRS_AT_ONCE", 500)
    monkeypatch.setattr(_similarity_join, "_WORDS_AT_ONCE", 900)
    monkeypatch.setattr(_similarity_join, "_FLOOD", [2, 4, 16][seed])
    posts = np.array(edited_posts(np.random.RandomState(seed), 250), dtype=object)
    sets = [set(post.split()) for post in posts]
    similar = np.array([[len(a & b) / len(a | b) >= threshold for a in sets] for b in sets])
    expected = connected_components(similar)[1]
    groups = _similarity_join.connected_sets(posts, threshold)
    assert_array_equal(groups[:, None] == groups, expected[:, None] == expected)


def test_what_copies_may_differ_in():
    posts = ["Patch now!", "RT @ann: patch NOW https://t.co/x1", "https://a.org", "https://b.org"]
    assert near_duplicate_groups([*posts, None, "", "https://a.org"]).tolist() == [
        *(0, 0, 1, 2),
        *(3, 3, 1),
    ]
    assert near_duplicate_groups([]).tolist() == []
    with pytest.raises(ValueError, match="threshold"):
        near_duplicate_groups(posts, 0)


def test_a_flood_from_one_template_is_not_compared_pair_by_pair(monkeypatch):
    formed, pairs = [], _similarity_join._pairs
    monkeypatch.setattr(
        _similarity_join, "_pairs", lambda a, b: formed.append((b - a).sum()) or pairs(a, b)
    )
    posts = [f"win a free phone today just send the code {n} to claim it" for n in range(3000)]
    assert set(near_duplicate_groups(posts)) == {0}
    assert formed == [0]


@pytest.mark.parametrize(
    ("post", "added", "other"),
    [
        (
            "你这个人真是太讨厌了，赶紧从这里滚出去吧",
            "哈哈",
            "今天的天气真是太好了，我们一起去公园吧",
        ),
        (
            "お前なんか誰も必要としていないから消えろ",
            "よ",
            "今日は天気がいいから公園に行きましょう",
        ),
        ("แกมันโง่ที่สุดไม่มีใครต้องการแกที่นี่", "นะ", "วันนี้อากาศดีมากไปเที่ยวกันเถอะ"),
    ],
)
def test_scripts_without_spaces(post, added, other):
    posts = [post, other, post + added, f"RT @ann: {post[:10]} {post[10:]}"]
    assert near_duplicate_groups(posts).tolist() == [0, 1, 0, 0]
    augmenter = JaccardNeighbourAugmenter(n_neighbours=1).fit([other, post])
    assert augmenter.transform([post + added])["neighbour_1"].tolist() == [post]


def test_only_scripts_without_spaces_are_split():
    spaced = ["café ¯\\_(ツ)_/¯ naïve", "иди отсюда", "저리 꺼져라"]
    assert list(word_sets(spaced)) == [set(text.split()) for text in spaced]
    assert list(word_sets(["VPN有漏洞 now"])) == [{"VPN", "有漏", "漏洞", "now"}]
