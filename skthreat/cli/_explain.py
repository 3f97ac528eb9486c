"""`skthreat explain`."""

import argparse
import os
import sys
from typing import Any

from ..utils import encodable, listed, quoted
from ._model import load_named_model
from ._output import note, show
from ._parsing import add_command, add_loading, add_model, add_overwrite, add_positive

_EXAMPLES = """
skthreat explain threats.skthreat "New exploit for our VPN gateway"
skthreat explain threats.skthreat --html why.html < post.txt
skthreat explain hf:unitary/toxic-bert --label insult "What a clown"
"""


def register(commands: Any) -> None:
    parser = add_command(commands, "explain", run, "MODEL [POST] [options]", _EXAMPLES)
    add = parser.add_argument
    add_model(parser)
    add("post", nargs="?", metavar="POST", help="its text, in quotes (default: standard input)")
    add(
        "--label",
        metavar="LABEL",
        help="explain this class's score (default: the threat's, or each flagged label's)",
    )
    add(
        "--column",
        action="append",
        default=[],
        type=_parse_column,
        metavar="NAME=VALUE",
        help="another column that the model reads, which is held as it is; may be repeated",
    )
    add("-n", "--top", type=int, default=10, metavar="N", help="words to list (default: 10)")
    add("--html", metavar="PAGE", help="also write the explanation as a page")
    add_overwrite(parser)
    add("--budget", type=int, metavar="TOKENS", help="for the model to read; more is steadier")
    add_positive(parser)
    add_loading(parser)


def run(arguments: argparse.Namespace) -> None:
    """Show which words of a post raise and lower its score.

    The model scores copies of the post with words deleted, and each word gets
    the log-odds that it adds.
    """
    if arguments.top < 1:
        raise ValueError(f"--top is 1 or more, not {arguments.top}.")
    post = _read_post(arguments.post)

    from ..inspection import explain, explain_labels, page_of, scorer_of
    from ..io import check_output
    from ..utils import atomic_write

    if arguments.html not in (None, "-"):
        check_output(arguments.html, overwrite=arguments.overwrite, inputs=[arguments.model])
    model, _ = load_named_model(arguments)
    label = arguments.positive if arguments.label is None else arguments.label
    scorer = scorer_of(model)
    row = _row(post, arguments.column, scorer.inputs)
    if scorer.multilabel and label is None:
        found = list(explain_labels(model, row, budget=arguments.budget).values())
    else:
        found = [explain(model, row, label=label, budget=arguments.budget)]
    if arguments.html == "-":
        sys.stdout.buffer.write(page_of(found, arguments.top).encode())
        return
    if arguments.html is not None:
        with atomic_write(arguments.html) as file:
            file.write(page_of(found, arguments.top).encode())
        note(f"Wrote {arguments.html}.")
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    colour = sys.stdout.isatty() and not is_plain
    text = "\n\n".join(explanation.to_text(arguments.top, colour=colour) for explanation in found)
    if colour:
        # `show` would spell out the colours' codes. The post's own are spelt out already.
        print(encodable(text, sys.stdout))
    else:
        show(text)


def _parse_column(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, as in channel=general")
    return name, value


def _row(post: str, columns: list[tuple[str, str]], inputs: Any) -> Any:
    """Return the post, with the other columns if the model reads any."""
    given, others = dict(columns), inputs.others
    if len(given) < len(set(columns)):
        raise ValueError("--column gives one column two values. Leave one out.")
    if unknown := [name for name in given if name not in others]:
        reads = (
            f"Beside the post, it reads {listed(others)}" if others else "It reads only the post"
        )
        raise ValueError(f"The model has no column {quoted(unknown[0])}. {reads}.")
    if missing := [name for name in others if name not in given]:
        raise ValueError(
            f"The model also reads {listed(missing)}. Give each with --column NAME=VALUE."
        )
    return given | {inputs.text_column: post} if others else post


def _read_post(given: str | None) -> str:
    if given not in (None, "-"):
        if os.path.isfile(given):  # noqa: PTH113 (Path raises for a post too long to be a name.)
            note(f"skthreat: warning: Explaining the text {given}. For that file, use < {given}.")
        return given
    if given is None and sys.stdin.isatty():
        raise ValueError("There is no post. Give it in quotes after MODEL, or pipe it in.")
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise ValueError("Standard input is not UTF-8 text. Convert it, say with iconv.") from None
