"""Cleaning posts, and finding keywords and indicators of compromise in them."""

from ._cleaner import RECIPES, TweetCleaner

__all__ = ["RECIPES", "TweetCleaner"]
