"""The commands, from start to exit."""

import subprocess
import sys
from pathlib import Path

from .subject import FIT_SIZES, TWEETS, Subject, model_path


def command(line, model="balanced", **fields):
    """In `line`, MODEL, FILE and POST stand for the inputs. Standard input is the posts as JSON."""

    def prepare(kind):
        def run(batch):
            inputs = {
                "MODEL": model_path(model, kind),
                "FILE": f"{batch.stem}.csv",
                "POST": batch.X[0],
            }
            arguments = [inputs.get(word, word) for word in line.split()]
            with Path(f"{batch.stem}.jsonl").open() as posts:
                subprocess.run(
                    [sys.executable, "-m", "skthreat", *arguments],
                    stdin=posts,
                    stdout=subprocess.DEVNULL,
                    check=True,
                )

        return run

    name = f"skthreat-{line.split()[0]}{'-fast' if model == 'fast' else ''}"
    return Subject(name, prepare, model=model, command=True, **fields)


COMMANDS = [
    command("predict MODEL FILE -fo scored.csv"),
    command("predict MODEL FILE -fo scored.csv", "fast", peers=("pandas and TF-IDF script",)),
    command("train FILE -fo trained.skthreat --profile fast", "fast", sizes=FIT_SIZES),
    command("evaluate MODEL FILE --report report.html -f", "fast", sizes=FIT_SIZES),
    command("review MODEL FILE -fo picks.csv", "fast"),
    command("watch MODEL --source stdin -o -", "fast"),
    command("explain MODEL -- POST", sizes=(1,)),
    command("info MODEL", kinds=TWEETS, sizes=(1,)),
]
