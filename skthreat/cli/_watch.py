"""`skthreat watch`."""

import argparse
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..exceptions import StreamError
from ._model import load_named_model
from ._parsing import add_command, add_loading, add_model, add_positive
from ._targets import add_threshold, by_label, labels_of_model

_EXAMPLES = """
skthreat watch threats.skthreat --source bluesky --keywords ransomware,exploit --languages en
skthreat watch threats.skthreat --source bluesky --state watch.db -o alerts.jsonl --webhook
skthreat watch threats.skthreat --source mastodon --url https://social.example --stix stix/
skthreat watch threats.skthreat --source x --accounts accounts.txt --budget 5000
tail -f posts.jsonl | skthreat watch threats.skthreat --source stdin -o -
"""
# The flags that only some sources take, as keywords of their classes.
_SOURCES = {
    "bluesky": ("Bluesky", ["url", "resolver_url"]),
    "mastodon": ("Mastodon", ["url", "timeline"]),
    "x": ("XStream", ["url", "budget"]),
    "stdin": ("JsonLines", ["text_field"]),
}
_LIST: dict[str, Any] = {"action": "append", "default": [], "metavar": "LIST"}


def register(commands: Any) -> None:
    parser = add_command(commands, "watch", run, "MODEL --source SOURCE [options]", _EXAMPLES)
    add_model(parser)
    add_positive(parser)
    add_loading(parser)

    add = parser.add_argument_group("source").add_argument
    add("--source", required=True, choices=_SOURCES, help="where the posts come from")
    add("--url", help="the service's server; Mastodon needs it")
    add("--timeline", metavar="NAME",
        help="Mastodon: public (default), local, remote, home, hashtag:TAG, list:ID")  # fmt: skip
    add("--budget", type=int, metavar="POSTS", help="X: stop after this many, since each is billed")
    add("--resolver-url", metavar="URL", help="Bluesky: the server that looks up handles")
    add("--text-field", metavar="NAME", help="stdin: the field with the text, if it is unusual")

    add = parser.add_argument_group(
        "alerts", "A LIST is names with commas between them, or a .txt file with one on each line."
    ).add_argument
    add("--accounts", **_LIST, help="score only the posts of these")
    add("--keywords", **_LIST, help="score only posts with one of these words or phrases")
    add("--languages", **_LIST, help="score only posts in these, such as en,de")
    add_threshold(add)
    add("--window", type=float, metavar="SECONDS", help="fold copies this long (default: 3600)")
    add("--allow", **_LIST, help="further domains that are no indicators")
    add("--no-default-allow", action="store_true", help="report well-known domains too")
    add("--deadline", type=float, metavar="SECONDS", help="the wait for a batch (default: 0.2)")
    add(
        "--queue-size", type=int, metavar="N", help="posts held before any is lost (default: 20000)"
    )

    add = parser.add_argument_group("outputs").add_argument
    add("-o", "--output", metavar="OUT", help="append JSON Lines to this file, or - to print them")
    add("--stix", metavar="FOLDER", help="write a STIX 2.1 bundle for each story")
    add("--misp", metavar="FOLDER", help="write a MISP event for each story")
    add("--webhook", action="store_true", help="post to the address in $SKTHREAT_WEBHOOK_URL")
    add("--feed", action="store_true", help="print a readable feed (default without other outputs)")
    add("--state", metavar="FILE", help="resume from this file, and keep unsent alerts in it")


def run(arguments: argparse.Namespace) -> None:
    """Turn a live stream of posts into alerts.

    Near copies fold into one story. Tokens come from $SKTHREAT_MASTODON_TOKEN and
    $SKTHREAT_X_TOKEN. Ctrl-C finishes the posts in hand; a second one does not.
    """
    from .. import streams
    from ._status_line import StatusLine

    # Mistakes in these show before a model is loaded.
    line = StatusLine()
    source, outputs = _source(arguments), _outputs(arguments, line.feed())
    lists: dict[str, Any] = {
        name: _names(getattr(arguments, name), name)
        for name in ("accounts", "keywords", "languages", "allow")
    }
    if not arguments.no_default_allow:
        lists["allow"] += streams.WELL_KNOWN_DOMAINS
    model, positive = load_named_model(arguments)
    watcher = streams.Watcher(
        model,
        source,
        positive=positive,
        threshold=by_label(arguments, "threshold", labels_of_model(model)),
        outputs=outputs,
        on_notice=line.notice,
        **lists,
        **_given(arguments, ["state", "window", "deadline", "queue_size"]),
    )
    with line.showing(watcher.status), _stopping_on_signals(watcher) as signalled:
        status = watcher.run()
    if (unsent := status.refused + status.waiting) and not signalled.is_set():
        raise StreamError(f"Alerts that were not sent: {unsent:,}. See above for where they are.")


def _given(arguments: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _source(arguments: argparse.Namespace) -> Any:
    from .. import streams

    class_name, own = _SOURCES[arguments.source]
    for name in _given(arguments, [name for _, names in _SOURCES.values() for name in names]):
        if name not in own:
            raise ValueError(
                f"--{name.replace('_', '-')} is not for --source {arguments.source}. Leave it out."
            )
    required = dict.fromkeys({"url", "budget"}.intersection(own))  # The class says what is missing.
    return getattr(streams, class_name)(**required | _given(arguments, own))


def _outputs(arguments: argparse.Namespace, feed: Any) -> list[Any]:
    from .. import streams

    if arguments.feed and arguments.output == "-":
        raise ValueError("--feed and -o - would both print. Choose one, or give -o a file.")
    kinds: dict[str, Any] = {
        "output": streams.JsonLinesFile,
        "stix": streams.StixFolder,
        "misp": streams.MispFolder,
    }
    outputs = [kinds[name](path) for name, path in _given(arguments, [*kinds]).items()]
    if arguments.webhook:
        outputs.append(streams.Webhook())
    return [*outputs, feed] if arguments.feed or not outputs else outputs


def _names(values: list[str], option: str) -> list[str]:
    names = []
    for value in values:
        if value.endswith(".txt"):
            names += Path(value).read_text(encoding="utf-8-sig").splitlines()
        else:
            names += value.split(",")
    # An empty variable in a script must not turn a filter off.
    if values and option != "allow" and not any(map(str.strip, names)):
        raise ValueError(f"--{option} names nothing. Give at least one, or leave it out.")
    return names


@contextmanager
def _stopping_on_signals(watcher: Any) -> Iterator[threading.Event]:
    """The first signal asks the watcher to finish, and the second acts as it did before."""
    signalled = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield signalled
        return

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def stop(*_: Any) -> None:
        signalled.set()
        watcher.stop()
        restore()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield signalled
    finally:
        restore()
