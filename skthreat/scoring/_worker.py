"""What runs on a Dask worker."""

import pickle
from threading import Lock
from typing import Any

from ._dask import distributed
from ._scorer import PostScorer, Results


class ScorerPlugin(distributed.WorkerPlugin):
    """Carries the model to each worker once, also to one that joins or restarts later.

    Scattered data would be lost with the workers that hold it, and Dask's memory manager drops
    spare copies of a task's result, which would then be sent again.
    """

    def __init__(self, scorer: PostScorer) -> None:
        # Opened in a task, since importing TensorFlow would stall the worker's heartbeat.
        self._pickled = pickle.dumps(scorer, pickle.HIGHEST_PROTOCOL)
        self._scorer: PostScorer | None = None

    def setup(self, worker: distributed.Worker) -> None:
        self._lock = Lock()

    def score(self, posts: Any) -> Results:
        with self._lock:  # A stemmer or a network may not be shared among threads.
            if self._scorer is None:
                self._scorer, self._pickled = pickle.loads(self._pickled), b""
            return self._scorer(posts)


def score_batch(plugin: str, posts: Any) -> Results:
    """Score posts with the model that this worker holds under a plugin's name."""
    held = distributed.get_worker().plugins[plugin]
    assert isinstance(held, ScorerPlugin)
    return held.score(posts)
