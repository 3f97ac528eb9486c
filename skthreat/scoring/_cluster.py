"""Scoring batches on a Dask cluster, with the results in the batches' order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from uuid import uuid4

from ..exceptions import ClusterError
from ..utils import flag
from ._batches import Batch
from ._dask import dask, distributed
from ._scorer import PostScorer, Results
from ._worker import ScorerPlugin, score_batch

_VERSION = version("skthreat")
_WAIT_FOR_WORKERS_SECONDS = 60
_LOOK_AT_WORKERS_SECONDS = 2
# One batch in work and one waiting keeps a worker busy, and this process's memory flat.
_BATCHES_PER_WORKER = 2
_LOST = (distributed.comm.CommClosedError, distributed.client.ClosedClientError, CancelledError)


def score_on_cluster(
    scorer: PostScorer, batches: Iterable[Batch], address: str
) -> Iterator[tuple[Batch, Results]]:
    """Yield each batch with its results. Only what the model reads travels; the rows stay here.

    The scheduler keeps a batch's texts until its results are in, and so can give a dead worker's
    batches to another. Nothing is written but from here, so no row is lost or doubled.
    """
    with _connected(address) as client, _model_on_workers(client, scorer) as plugin:
        pending: deque[tuple[Batch, distributed.Future]] = deque()
        for batch in batches:
            # Dask would advise scattering long posts, which makes them impossible to send again.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
                pending.append((batch, client.submit(score_batch, plugin, batch.posts, pure=False)))
            room = _BATCHES_PER_WORKER * len(client.nthreads())
            while pending and (len(pending) > room or pending[0][1].done()):
                yield _collect(client, *pending.popleft())
        while pending:
            yield _collect(client, *pending.popleft())


@contextmanager
def _connected(address: str) -> Iterator[distributed.Client]:
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            f"and give {flag('scheduler')} the address that it prints."
        ) from error
    try:
        with client:
            yield client
    except distributed.KilledWorker as error:
        raise ClusterError(
            "Worker after worker died on the same batch, most likely for lack of memory. Raise "
            f"their --memory-limit, or lower {flag('batch_size')}."
        ) from error
    except _LOST as error:
        raise ClusterError(
            f"Lost the cluster at {address}. See the scheduler's log, and run this again."
        ) from error


@contextmanager
def _model_on_workers(client: distributed.Client, scorer: PostScorer) -> Iterator[str]:
    _wait_for_a_worker(client)
    _check_versions(client)
    name = f"skthreat-{uuid4().hex}"
    try:
        client.register_plugin(ScorerPlugin(scorer), name)
        yield name
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):  # The error that led here says more.
                client.unregister_worker_plugin(name)


def _wait_for_a_worker(client: distributed.Client) -> None:
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
    except TimeoutError:
        raise ClusterError(
            f"The cluster has had no worker for {_WAIT_FOR_WORKERS_SECONDS} seconds. Start one "
            f"with `dask worker {client.scheduler.address}`."
        ) from None


def _check_versions(client: distributed.Client) -> None:
    for worker, theirs in client.run(version, "skthreat", on_error="return").items():
        # One that has just died gives an OSError, and is no reason to stop.
        if theirs != _VERSION and not isinstance(theirs, OSError):
            found = f"skthreat {theirs}" if isinstance(theirs, str) else "no skthreat"
            raise ClusterError(
                f"The worker {worker} has {found}. Install skthreat[dask]=={_VERSION} for the "
                "scheduler and every worker."
            )


def _collect(
    client: distributed.Client, batch: Batch, future: distributed.Future
) -> tuple[Batch, Results]:
    # Dask itself would wait for ever once the last worker is gone.
    while True:
        try:
            return batch, future.result(timeout=_LOOK_AT_WORKERS_SECONDS)
        except TimeoutError:
            if future.status == "error":
                raise
            _wait_for_a_worker(client)
