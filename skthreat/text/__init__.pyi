from ._cleaner import RECIPES as RECIPES
from ._cleaner import TweetCleaner as TweetCleaner
from ._indicators import Indicator as Indicator
from ._indicators import find_indicators as find_indicators
from ._keywords import KeywordMatcher as KeywordMatcher
from ._sentences import sentence_spans as sentence_spans

# isort: split
# For the other subpackages, and not in the manual.
from ._identities import count_mentions as count_mentions
from ._identities import hostility as hostility
from ._identities import is_identity as is_identity
from ._identities import is_unkind as is_unkind
from ._identities import names_a_person as names_a_person
from ._identities import swap_identity as swap_identity
from ._identities import without_people as without_people
from ._indicators import defang as defang
from ._indicators import find_identifiers as find_identifiers
from ._lexicon import ENGLISH as ENGLISH
from ._lexicon import read_word_counts as read_word_counts
from ._lexicon import stemmer_for as stemmer_for
from ._sentences import CLOSING_MARKS as CLOSING_MARKS
from ._sentences import SENTENCE_ENDS as SENTENCE_ENDS
from ._sentences import UNSPACED_SENTENCE_ENDS as UNSPACED_SENTENCE_ENDS
from ._tokens import SHORTENERS as SHORTENERS
from ._unspaced import UNSPACED as UNSPACED
from ._unspaced import UNSPACED_LETTER as UNSPACED_LETTER
from ._unspaced import has_unspaced_phrase as has_unspaced_phrase
from ._unspaced import pair_letters as pair_letters
from ._unspaced import split_words as split_words
