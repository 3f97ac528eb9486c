from ._augmenter import JaccardNeighbourAugmenter as JaccardNeighbourAugmenter
from ._copies import near_duplicate_groups as near_duplicate_groups

# isort: split
# For the other subpackages, and not in the manual.
from ._copies import NEAR_COPY as NEAR_COPY
from ._copies import comparable_words as comparable_words
from ._copies import find_copies as find_copies
from ._copies import post_sources as post_sources
from ._similarity_join import similar_to_known as similar_to_known
from ._word_sets import WordSets as WordSets
