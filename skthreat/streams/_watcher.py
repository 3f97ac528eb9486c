"""Watcher."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Any

from ..io import Post
from ..scoring import is_published, load_model
from ..utils import flag
from ._alert import Alert
from ._allow_list import WELL_KNOWN_DOMAINS, AllowList
from ._judge import Judge
from ._outputs._base import Output
from ._run import Run
from ._session import Session, Status
from ._sources._base import GivenPosts, Source
from ._wanted import Wanted


class Watcher:
    """Turn a stream of posts into alerts.

    Iterate over it for `Alert` records, or call `run` to serve the outputs alone. Either ends with
    the source, or after `stop`. Leaving the loop stops it too.

    Parameters
    ----------
    model : estimator, str or path
        A fitted classifier of posts, as for `PostScorer`, or a name for `load_model`.
    source : Bluesky, Mastodon, XStream, JsonLines, or an iterable of str or Post
        Where the posts come from. It is read in a thread.
    accounts, keywords, languages : list of str or None, default=None
        A post is scored if it passes each of these that is given. Keywords match as in
        `KeywordMatcher`. A post that names no language passes `languages`.
    threshold : float, dict or None, default=None
        The score from which a post is flagged, or that of each label in a dict. None leaves that
        to the model.
    positive : label, list of labels or None, default=None
        The threat, if the model does not know it.
    outputs : list of Output, default=()
        Where alerts go.
    state : str, path or None, default=None
        An SQLite file that carries the cursor, open stories and unsent alerts to the next run.
    window : float, default=3600
        Seconds from a story's first post in which near copies join it. 0 folds nothing.
    allow : collection of str, default=WELL_KNOWN_DOMAINS
        Domains that are no indicators, with their subdomains.
    deadline : float, default=0.2
        Seconds that a post waits for others to share its batch.
    queue_size : int, default=20000
        Messages held from a source that cannot wait. Beyond it, posts are counted as lost.
    on_notice : callable or None, default=None
        Gets a sentence, from any thread, about each break, gap, loss or output that is down. None
        logs it as a warning of the logger "skthreat.streams".

    Attributes
    ----------
    status : Status
        The counts so far.

    Examples
    --------
    >>> from skthreat import make_detector
    >>> from skthreat.datasets import load_sample
    >>> sample = load_sample()
    >>> model = make_detector("fast", pos_label="threat").fit(sample["text"], sample["label"])
    >>> posts = ["Attackers exploit CVE-2099-0001 in the VPN gateway", "Lunch at noon?"]
    >>> for alert in Watcher(model, posts):
    ...     print(alert.event, alert.indicators)
    new [{'kind': 'cve', 'value': 'CVE-2099-0001'}]
    """

    def __init__(
        self,
        model: Any,
        source: Source | Iterable[str | Post],
        *,
        accounts: Iterable[str] | None = None,
        keywords: Iterable[str] | None = None,
        languages: Iterable[str] | None = None,
        threshold: Any = None,
        positive: Any = None,
        outputs: Sequence[Output] = (),
        state: str | PathLike[str] | None = None,
        window: float = 3600,
        allow: Iterable[str] = WELL_KNOWN_DOMAINS,
        deadline: float = 0.2,
        queue_size: int = 20_000,
        on_notice: Callable[[str], object] | None = None,
    ) -> None:
        if not window >= 0:
            raise ValueError(f"{flag('window')} is 0 or more seconds, not {window}.")
        if not 0 <= deadline <= 60:
            raise ValueError(f"{flag('deadline')} is from 0 to 60 seconds, not {deadline}.")
        if queue_size < 1:
            raise ValueError(f"{flag('queue_size')} is 1 or more, not {queue_size}.")
        if not all(isinstance(output, Output) for output in outputs):
            raise TypeError('outputs is a list such as [JsonLinesFile("alerts.jsonl"), Feed()].')
        source = source if isinstance(source, Source) else GivenPosts(source)
        session = Session(Wanted(accounts, keywords, languages), on_notice)
        source.check(session.wanted)
        allowed = AllowList(allow)
        if isinstance(model, str | PathLike):
            name, model = model, load_model(model, positive=positive)
            positive = None if is_published(name) else positive
        judge = Judge(model, positive, threshold, allowed)
        self.status: Status = session.status
        self._run = Run(judge, source, session, outputs, state, window, deadline, queue_size)
        self._has_started = False

    def __iter__(self) -> Iterator[Alert]:
        return self._start(is_iterated=True)

    def run(self) -> Status:
        """Send alerts to the outputs until the source ends or `stop` is called."""
        for _ in self._start(is_iterated=False):
            pass
        return self.status

    def stop(self) -> None:
        """Stop reading, and finish the posts in hand. Any thread or signal handler may call it."""
        self._run.stop_asked = True

    def _start(self, *, is_iterated: bool) -> Iterator[Alert]:
        if self._has_started:
            raise RuntimeError("A Watcher runs once. Make another, with the same state to go on.")
        self._has_started = True
        return self._run.alerts(is_iterated=is_iterated)
