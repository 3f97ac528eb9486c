"""Posts that resemble each other."""

from ._augmenter import JaccardNeighbourAugmenter

__all__ = ["JaccardNeighbourAugmenter"]
