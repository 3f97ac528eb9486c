"""Install the package into new environments, as a user would, and use it: `make test-install`.

One environment gets a wheel of the working tree, and one the last commit, from a git URL. Each
starts with no extra and gains them one by one, in opposite orders. It needs uv and git.
"""

import argparse
import csv
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
TIMEOUT_SECONDS = 1800
WRITE_SAMPLE = """
from skthreat.datasets import load_sample
posts = load_sample()
posts[:300].to_csv("labelled.csv", index=False)
posts[300:].to_csv("new.csv", index=False)
"""
DRAW = """
from skthreat.inspection import WordCloudDisplay
WordCloudDisplay.from_texts(["patch the flaw", "nice day"], [1, 0]).figure_.savefig("cloud.png")
"""
# The missing extra is an error before any connection, so nothing need listen here.
NO_CLUSTER = "skthreat predict model new.csv --scheduler inproc://none"
ON_A_CLUSTER = """
from distributed import LocalCluster
from skthreat.cli import main
with LocalCluster(
    host="127.0.0.1", n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0"
) as cluster:
    address = cluster.scheduler_address
    status = main(["predict", "model", "new.csv", "-o", "cluster.csv", "--scheduler", address])
raise SystemExit(status)
"""
NO_BLUESKY = """
import socket
from skthreat.cli import main
with socket.create_server(("127.0.0.1", 0)) as server:
    url = f"ws://127.0.0.1:{server.getsockname()[1]}/subscribe"
    raise SystemExit(main(["watch", "model", "--source", "bluesky", "--url", url]))
"""
ON_A_STREAM = """
import json, threading, time
from websockets.sync.server import serve
from skthreat import load
from skthreat.streams import Bluesky, StixFolder, Watcher
def send_a_post(connection):
    record = {"text": "Attackers exploit CVE-2099-0001 to spread ransomware from bad[.]example"}
    commit = dict(operation="create", collection="app.bsky.feed.post", rkey="a", record=record)
    event = dict(did="did:plc:a", time_us=time.time_ns() // 1000, kind="commit", commit=commit)
    connection.send(json.dumps(event))
    list(connection)
with serve(send_a_post, "127.0.0.1", 0) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    source = Bluesky(f"ws://127.0.0.1:{server.socket.getsockname()[1]}/subscribe")
    watcher = Watcher(load("model"), source, outputs=[StixFolder("stix")])
    for alert in watcher:
        watcher.stop()
"""
OVER_HTTP = """
import json, threading
from pathlib import Path
from urllib.request import ProxyHandler, build_opener
from skthreat.serving import Server, make_app
fetch = build_opener(ProxyHandler({})).open
with Server(port=0) as server:
    server.listen()
    threading.Thread(target=server.run, args=[make_app("model")]).start()
    assert b"<textarea" in fetch(server.url).read()
    body = json.dumps({"posts": ["Attackers exploit a flaw to spread ransomware"]}).encode()
    reply = fetch(f"{server.url}/v1/score", body).read()
assert json.loads(reply)["results"][0]["flagged"]
Path("served.json").write_bytes(reply)
"""


def python(code):
    return f"python -c {shlex.quote(code)}"


# For each extra: a command that must name it when it is missing, one that uses it, and its output.
EXTRAS = {
    "dask": (NO_CLUSTER, python(ON_A_CLUSTER), "cluster.csv"),
    "plots": (python(DRAW), python(DRAW), "cloud.png"),
    "serve": ("skthreat serve model --port 0", python(OVER_HTTP), "served.json"),
    "streams": (python(NO_BLUESKY), python(ON_A_STREAM), "stix/*.stix.json"),
}


def expect(holds, what, output=""):
    if not holds:
        sys.exit(f"{output}\nFAILED  {what}")
    print(f"ok  {what}", flush=True)


class Environment:
    """A virtual environment, and a working folder and a cache that the checkout has no part in."""

    def __init__(self, folder, interpreter):
        self.folder, self.venv = folder, folder / "venv"
        subprocess.run(["uv", "venv", "--quiet", "--python", interpreter, self.venv], check=True)
        self.variables = os.environ | {
            "PATH": f"{self.venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(self.venv),
            "PYTHONPATH": "",
            "SKTHREAT_CACHE": str(folder / "cache"),
        }

    def run(self, command, status=0):
        """Return what a command prints, if it ends with this status."""
        done = subprocess.run(
            shlex.split(command),
            cwd=self.folder,
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
        if done.returncode != status:
            sys.exit(f"{done.stdout}{done.stderr}\nFAILED  with {done.returncode}: {command}")
        return done.stdout + done.stderr

    def install(self, url, extras):
        requirement = f"skthreat[{','.join(extras)}] @ {url}"
        self.run(f"uv pip install --quiet {shlex.quote(requirement)}")


def check_files(environment):
    (site,) = environment.venv.glob("lib/*/site-packages")
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", "skthreat"]
    files = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    data = {"skthreat/py.typed", *(file for file in files if not file.endswith(".py"))}
    missing = [file for file in data if not (site / file).is_file()]
    expect(not missing, f"py.typed and {len(data) - 1} stubs and data files ship", missing)


def check_commands(environment, with_demo):
    if with_demo:
        shown = environment.run("skthreat demo")
        expect("ready:abuse" in shown and "cinnamon buns" in shown, "demo", shown)
        environment.run("skthreat train labelled.csv -f -o model --system id-bert-bitcn --no-refit")
    environment.run("skthreat train labelled.csv -f -o model --profile fast")
    check_predictions(environment, "model")


def check_predictions(environment, model):
    environment.run(f"skthreat predict {model} new.csv -f -o scored.csv")
    with (environment.folder / "scored.csv").open(encoding="utf-8") as file:
        right = [row["prediction"] == row["label"] for row in csv.DictReader(file)]
    expect(len(right) == 100 and sum(right) > 80, f"predict {model}: {sum(right)} of 100 right")


def check_report(environment):
    environment.run("skthreat evaluate model new.csv --train labelled.csv --report report.html")
    page = (environment.folder / "report.html").read_text("utf-8")
    expect("<svg" in page and "<style" in page, "evaluate --report", page)


def check_route(environment, url, extras, demo_after):
    """`demo_after` has the numbers of extras with which the demo runs."""
    environment.install(url, [])
    print(f"== {url}, on {environment.run('python --version').strip()}")
    check_files(environment)
    environment.run(python(WRITE_SAMPLE))
    check_predictions(environment, "ready:threats")
    check_commands(environment, 0 in demo_after)
    check_report(environment)
    for count, extra in enumerate(extras, 1):
        without, using, output = EXTRAS[extra]
        error = environment.run(without, status=1)
        expect(f'pip install "skthreat[{extra}]"' in error, f"a missing {extra} is named", error)
        environment.install(url, extras[:count])
        environment.run(using)
        expect(any(environment.folder.glob(output)), f"the extra {extra} writes {output}")
        check_commands(environment, count in demo_after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel_python", nargs="?", default=sys.executable)
    parser.add_argument("git_python", nargs="?", default=sys.executable)
    parser.add_argument(
        "--quick", action="store_true", help="run the demo only with no extra and with all"
    )
    arguments = parser.parse_args()
    extras = list(EXTRAS)
    demos = ([0], [len(extras)]) if arguments.quick else (range(len(extras) + 1),) * 2
    with TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True)
        (wheel,) = folder.glob("*.whl")
        environment = Environment(folder / "wheel", arguments.wheel_python)
        check_route(environment, wheel.as_uri(), extras, demos[0])
        environment = Environment(folder / "git", arguments.git_python)
        check_route(environment, f"git+{ROOT.as_uri()}", extras[::-1], demos[1])


if __name__ == "__main__":
    main()
