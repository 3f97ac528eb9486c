"""Fit one of the papers' systems at its defaults, with an empty cache, and score it on test posts.

python -m benchmarks.systems make_id_bert_bitcn exchange hacker
python -m benchmarks.systems make_neighbour_rnn insults sexism
"""

import os
import resource
import sys
from tempfile import TemporaryDirectory

import skthreat
from benchmarks.common import load, macro_f1, timed


def main(factory, *names):
    for name in names:
        with TemporaryDirectory() as cache:
            os.environ["SKTHREAT_CACHE"] = cache
            seconds, model = timed(
                lambda name=name: getattr(skthreat, factory)(random_state=0).fit(
                    *load(name, "train")
                )
            )
            texts, labels = load(name, "test")
            predicting, predicted = timed(model.predict, texts)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{name}: macro-F1 {macro_f1(labels, predicted):.2f}, fit {seconds:.0f} s, "
            f"{len(texts) / predicting:.0f} posts/s, peak so far {peak:.1f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
