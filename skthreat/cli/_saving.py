"""Which model `skthreat train` saves, and where."""

import argparse
import os
import time
import warnings
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._output import note
from ._progress import announced

if TYPE_CHECKING:
    import pandas as pd

    from ..evaluation import Trial

# With fewer posts than this that are a fair sample, the saved model needs every one.
REFIT_BELOW = 1000


def final_model(
    model: Any, posts: "pd.DataFrame", trial: "Trial", arguments: argparse.Namespace
) -> tuple[Any, str]:
    """Return the model to save, and a sentence that says which it is."""
    from ..io import labels_of

    on_all = f"The saved model was fitted on all {len(posts):,} posts"
    if trial.split is None:
        why = "" if arguments.test_fraction == 0 else ": there are too few to judge it on"
        return trial.model, f"{on_all}, and not tested{why}."
    if trial.split.kind == "folds":
        return trial.model, f"{on_all}."
    tested = (
        f"The saved model is the tested one, fitted on the other {len(trial.split.train):,} posts"
    )
    refit = arguments.refit
    if refit is None:
        # The newest posts are the likeliest to resemble those to come.
        by_time = trial.split.kind == "time"
        refit = by_time or arguments.profile == "fast" or (~posts["picked"]).sum() < REFIT_BELOW
    if not refit:
        return trial.model, f"{tested}; --refit fits it on all."
    try:
        with announced("Training again, on all posts"):
            picks = {"picked": posts["picked"]} if posts["picked"].any() else {}
            model.fit(posts["text"], labels_of(posts), **picks)
    except ValueError as error:  # Such as a target that its own held-out posts do not support.
        warnings.warn(f"The second fit, on all posts, is not saved. {error}", stacklevel=1)
        return trial.model, f"{tested}."
    return model, f"The saved model was then fitted again, on all {len(posts):,} posts."


def save_model(model: Any, path: str, arguments: argparse.Namespace, start: float) -> None:
    from ..persistence import read_manifest, save

    save(model, path, frozen_weights=arguments.frozen_weights)
    megabytes = Path(path).stat().st_size / 1e6
    encoders = "".join(f", with {own['model']}" for own in read_manifest(path)["encoders"])
    note(f"Saved {path} ({megabytes:.1f} MB{encoders}) in {time.perf_counter() - start:.0f} s.")


def spare_name(output: str) -> str:
    """Return a free name beside `output` for a model that misses its target.

    At `output` itself, a script that ignores the exit status would put it to work.
    """
    path = Path(output)
    marks = (f"no-target-{number}".removesuffix("-1") for number in count(1))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return str(next(name for name in names if not os.path.lexists(name)))
