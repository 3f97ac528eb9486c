"""A real `dask scheduler` and its `dask worker` processes, on loopback only."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path

# Even with no dashboard, each process serves HTTP, by default on every interface.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(AbstractContextManager):
    def __init__(self, folder):
        self.folder, self.processes = Path(folder), {}
        contact = self.folder / "scheduler.json"
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(contact))
        self._wait(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def add_workers(self, *names):
        for name in names:
            options = ["--nthreads", "1", "--no-nanny", "--local-directory", str(self.folder)]
            self._start(name, "worker", self.address, *options)
        self._wait(lambda: all("Registered to" in self.log(name) for name in names))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def alive(self):
        return {name for name, process in self.processes.items() if process.poll() is None}

    def kill(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes[name].wait()

    def __exit__(self, *_):
        self.kill(*self.processes)

    def _start(self, name, *arguments):
        settings = {"PYTHONPATH": str(Path(__file__).parents[1]), "OMP_NUM_THREADS": "1"}
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                stdout=log,
                stderr=log,
                env=os.environ | settings,
            )

    def _wait(self, is_ready):
        for _ in range(2400):
            if is_ready():
                return
            time.sleep(0.05)
        self.__exit__()
        raise TimeoutError("\n".join(map(self.log, self.processes)))


def die_once(texts, marked, fuse):
    """A pipeline step that kills its worker at a marked post, unless that has happened."""
    if marked in texts and Path(fuse).exists():
        Path(fuse).unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return texts
