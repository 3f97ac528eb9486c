"""A fitted model at work: its file, single posts, whole files, a stream, and starting up."""

from pathlib import Path
from tempfile import TemporaryDirectory

import skthreat
from benchmarks.common import DATA
from benchmarks.suites._detector import _WithDetector
from skthreat.scoring import score_files
from skthreat.streams import Watcher


class Files(_WithDetector):
    def setup(self):
        super().setup()
        self.scratch = TemporaryDirectory()
        self.path = Path(self.scratch.name, "model.skthreat")
        skthreat.save(self.model, self.path)

    def teardown(self):
        self.scratch.cleanup()

    def time_save(self):
        skthreat.save(self.model, self.path)

    def time_load(self):
        skthreat.load(self.path)

    def time_score_files(self):
        scored = self.path.with_name("scored.csv")
        score_files(self.model, DATA / "davidson" / "train.csv", scored, overwrite=True)

    def track_size(self):
        return self.path.stat().st_size

    track_size.unit = "bytes"


class Stream(_WithDetector):
    def time_single_posts(self):
        for text in self.texts[:200]:
            self.model.predict([text])

    def time_watch(self):
        self.track_alerts()

    def peakmem_watch(self):
        self.track_alerts()

    def track_alerts(self):
        return sum(alert.event == "new" for alert in Watcher(self.model, self.texts.tolist()))

    track_alerts.unit = "stories"


class StartUp:
    def timeraw_import_the_command(self):
        return "import skthreat.cli"

    def timeraw_make_a_detector(self):
        return "import skthreat; skthreat.make_detector()"
