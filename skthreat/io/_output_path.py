"""Checking an output's path before the long work of filling it."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from ..utils import flag


def check_output(
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    inputs: Iterable[str | os.PathLike[str]] = (),
) -> None:
    """Make sure that a file can be written, and that writing it loses nothing unasked.

    Parameters
    ----------
    path : str or path
        The file to be written.
    overwrite : bool, default=False
        Whether an existing file may be replaced.
    inputs : iterable of str or path, default=()
        Files that may not be replaced even then. The file on standard input never is.

    Raises
    ------
    OSError
        With a message that names the cause and the cure.
    """
    target = Path(path)
    if target.exists():
        if not target.is_file():
            raise FileExistsError(f"{path} is a folder or a device. Name a file to write.")
        named = (name for name in inputs if Path(name).exists())
        if _is_standard_input(target) or any(map(target.samefile, named)):
            raise FileExistsError(f"{path} is also an input. Write to another file.")
        if not overwrite:
            raise FileExistsError(
                f"{path} exists. Choose another name, or replace it with {flag('overwrite')}."
            )
    folder = target.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {folder}. Make it first.")
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise PermissionError(
            f"Cannot write {path}: {error.strerror}. Choose another folder."
        ) from None


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    except (AttributeError, OSError, ValueError):  # It is absent, closed, or not a real file.
        return False
