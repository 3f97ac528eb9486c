"""Selectors that search for the features with which nearest neighbours classify best."""

from ._btg import BTGSelector

__all__ = ["BTGSelector"]
