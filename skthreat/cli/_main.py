"""Choosing the command, and turning however it ends into a message and an exit status."""

import argparse
import atexit
import errno
import gc
import logging
import os
import signal
import stat
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from . import _demo, _digest, _evaluate, _explain, _info, _predict, _review, _serve, _train, _watch
from ._output import note
from ._parsing import Parser

_COMMANDS = (_train, _predict, _evaluate, _explain, _review, _watch, _digest, _serve, _info, _demo)
_EXAMPLES = """
skthreat demo
skthreat predict ready:threats posts.csv -o scored.csv
skthreat train labelled.csv -o threats.skthreat
skthreat predict threats.skthreat export.jsonl -o scored.csv
skthreat predict ready:abuse comments.xlsx
"""
# What the library raises for a wrong file, setting or installation. Anything else is a bug.
_MISTAKES = (ValueError, OSError, ImportError)
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports SIGINT and SIGPIPE.


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command.

    Parameters
    ----------
    argv : list of str or None, default=None
        The arguments; None takes those of the process.

    Returns
    -------
    int
        The exit status. A wrong usage, `--help` and SIGTERM raise `SystemExit` instead.
    """
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        with _plain_messages(), _cleaning_up_on_sigterm(), _collecting_rarely():
            arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        note("skthreat: interrupted.")
        return _INTERRUPTED
    except Exception as error:
        if not _is_closed_pipe(error):
            note(_message_for(error))
            return 1
        # Python flushes once more at exit, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return 0


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(
        prog="skthreat",
        description="Find cyber threats and abuse in social-media posts.",
        examples=_EXAMPLES,
    )
    parser.add_argument("--version", action="store_true", help="print the version and stop")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command in _COMMANDS:
        command.register(commands)
    if argv and argv[0] in commands.choices:
        # Lets a file follow a flag, which parsing through the top parser does not.
        return commands.choices[argv[0]].parse_intermixed_args(argv[1:])
    if parser.parse_args(argv).version:
        from importlib.metadata import version

        print(f"skthreat {version('skthreat')}")
        parser.exit()
    parser.exit(2, parser.format_help())


def _is_closed_pipe(error: Exception) -> bool:
    if isinstance(error, OSError) and error.errno == errno.EINVAL and sys.platform == "win32":
        # Windows has this code for a wrong file name too.
        return not error.filename and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _message_for(error: Exception) -> str:
    shown = os.environ.get("SKTHREAT_TRACEBACK")
    if shown or not isinstance(error, (*_MISTAKES, MemoryError)):
        return "".join(traceback.format_exception(error)).rstrip()
    if isinstance(error, MemoryError):
        return "skthreat: error: Out of memory. Try --profile fast, or a lower --batch-size."
    if isinstance(error, OSError) and error.filename:
        return f"skthreat: error: {error.filename}: {error.strerror}. Check the path."
    return f"skthreat: error: {error}"


@contextmanager
def _plain_messages() -> Iterator[None]:
    """Print each warning once and with no source line, and none of the libraries' logs."""
    seen: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            note(f"skthreat: warning: {message}")

    disabled = logging.root.manager.disable
    if not os.environ.get("SKTHREAT_TRACEBACK"):
        logging.disable()  # Dask logs a traceback for each error that it then raises.
    try:
        with warnings.catch_warnings(action="always", category=UserWarning):
            warnings.showwarning = show
            yield
    finally:
        logging.disable(disabled)


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Imports make many lasting objects, which the collector would keep visiting."""
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Or it would go through them all again at exit.
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    """Unwind as on Ctrl-C, which removes a partial file and a model sent to a cluster."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
