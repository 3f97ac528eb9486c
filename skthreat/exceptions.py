"""The errors and warnings that a program may want to catch."""

from typing import Any


class ReadError(ValueError):
    """A file cannot be read as posts. The message names the cause and the cure."""


class EmptyFileError(ReadError):
    """A file holds nothing, which is a mistake unless it is one partition of many."""


class ReadWarning(UserWarning):
    """A file was read, but something in it was left out or looks damaged."""


class ModelFileError(ValueError):
    """A model cannot be saved, or a file cannot be loaded. The message names cause and cure."""


class UnreachableTargetError(ValueError):
    """No threshold gives the wanted precision or recall. The message says what can be had.

    Attributes
    ----------
    threshold : float or None
        The threshold that comes nearest.
    label : object
        With several labels, the one whose target it is; otherwise None.
    trial : Trial or None
        From `fit_and_test`: the fitted model without that target, and its test.
    """

    threshold: float | None = None
    label: Any = None
    trial: Any = None


class DownloadError(OSError):
    """A data set's file could not be had, or is not the one that its authors published."""


class ClusterError(OSError):
    """The cluster cannot do the work. The message names the cause and the cure."""


class StreamError(OSError):
    """A source or an output cannot go on. The message names the cause and the cure."""
