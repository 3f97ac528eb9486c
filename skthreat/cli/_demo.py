"""`skthreat demo`."""

import argparse
import time
from typing import Any

from ._output import note, show, table
from ._parsing import add_command

# Invented, like the sample, and not in it.
_NEW_POSTS = [
    "Attackers exploit CVE-2099-4417 in Mailwren to steal logins",
    "Ransomware shut down the ferry company's booking system",
    "Fake invoice mails drop a trojan from 203.0.113.7",
    "They got into our network and copied the customer files",
    "Our security team is hiring two interns for the summer",
    "Caught a virus, staying in bed with tea and a book",
    "What an attack down the left wing, and what a goal!",
    "The new bakery by the station does great cinnamon buns",
]


def register(commands: Any) -> None:
    add_command(commands, "demo", run, "", "skthreat demo")


def run(arguments: argparse.Namespace) -> None:
    """Train two systems on a bundled sample, and score some new posts.

    The first run downloads an encoder of 90 MB from Hugging Face. It saves no model.
    """
    from .. import pipelines
    from ..datasets import load_sample
    from ..scoring import PostScorer

    sample = load_sample()
    settings: dict[str, Any] = {"pos_label": "threat", "random_state": 0}
    systems = {
        "detector": pipelines.make_detector(**settings),
        "ID-BERT-BiTCN": pipelines.make_id_bert_bitcn(**settings),
    }
    columns = []
    for name, model in systems.items():
        note(f"Training {name} on {len(sample)} invented posts...")
        start = time.perf_counter()
        model.fit(sample["text"], sample["label"])
        note(f"Trained in {time.perf_counter() - start:.0f} s.")
        results = PostScorer(model)(_NEW_POSTS)
        pairs = zip(results["score"], results["prediction"], strict=True)
        columns.append([name, *(f"{score:.2f} {label}" for score, label in pairs)])
    show(table(zip(*columns, ["New post", *_NEW_POSTS], strict=True)))
    show(
        "\nA score is the probability of a threat. The sample is model-written and model-labelled,"
        "\nso this shows the workflow and not the quality. On your own posts:\n"
        "\n  skthreat train labelled.csv -o threats.skthreat"
        "\n  skthreat predict threats.skthreat new.csv -o scored.csv"
    )
