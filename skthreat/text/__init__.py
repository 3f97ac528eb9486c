"""Cleaning posts, and finding keywords and indicators of compromise in them."""

from ._cleaner import RECIPES, TweetCleaner
from ._indicators import Indicator, find_indicators
from ._keywords import KeywordMatcher

__all__ = ["RECIPES", "Indicator", "KeywordMatcher", "TweetCleaner", "find_indicators"]
