"""Posts that resemble each other."""

from ._augmenter import JaccardNeighbourAugmenter
from ._copies import near_duplicate_groups

__all__ = ["JaccardNeighbourAugmenter", "near_duplicate_groups"]
