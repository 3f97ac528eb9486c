from .text import TweetCleaner as TweetCleaner
