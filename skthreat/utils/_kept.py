"""How an estimator declares what it keeps of its training data."""

from typing import Literal, NamedTuple

# A word of fewer posts would tell of one post alone, such as a name or a phone number.
MIN_POSTS = 2


class Kept(NamedTuple):
    """An item in the list from `training_data()`. "text" means that whole posts can be read."""

    level: Literal["text", "words", "numbers"]
    what: str


def of_posts(min_posts: int) -> str:
    """Say whose words a vocabulary holds."""
    if min_posts >= MIN_POSTS:
        return "that occur in two or more training posts, with a post's copies counted as one"
    return (
        "of its training posts, even those of a single post, such as a name or a phone number "
        "(train again before you share this model)"
    )
