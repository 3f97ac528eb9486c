from .classifiers import BiTCNClassifier as BiTCNClassifier
from .encoders import BertEmbedder as BertEmbedder
from .encoders import IDCNNEncoder as IDCNNEncoder
from .io import read_posts as read_posts
from .text import KeywordMatcher as KeywordMatcher
from .text import TweetCleaner as TweetCleaner
from .text import find_indicators as find_indicators
