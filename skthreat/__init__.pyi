from .text import KeywordMatcher as KeywordMatcher
from .text import TweetCleaner as TweetCleaner
from .text import find_indicators as find_indicators
