"""The encoder beside sentence-transformers and transformers' pipeline, on the same tweets.

python -m benchmarks.encoder_speed
"""

import numpy as np
import pandas as pd

from benchmarks.common import MINILM, best_rate, in_peers_environment, load
from skthreat import BertClassifier, BertEmbedder


def main():
    tweets = list(dict.fromkeys(load("offensive", "train")[0]))
    for name, n_posts in [(MINILM, 3000), ("google-bert/bert-base-uncased", 600)]:
        texts = tweets[:n_posts]
        ours = best_rate(BertEmbedder(model=name, cache=False).fit(texts).transform, texts)
        fastest, default = (
            in_peers_environment("encoders:embedding_rates", name, [texts], bf16)[0]
            for bf16 in (True, False)
        )
        print(
            f"{name}: {ours:.0f} posts/s; sentence-transformers in bf16 {fastest:.0f} "
            f"({ours / fastest:.2f}x), by default {default:.0f} ({ours / default:.1f}x)",
            flush=True,
        )

    name, texts = "unitary/toxic-bert", tweets[:300]
    model = BertClassifier.from_pretrained(name)
    ours = best_rate(model.predict_proba, texts)
    expected, theirs = in_peers_environment("encoders:published_classifier", name, texts)
    gap = np.abs(model.predict_proba(texts) - pd.DataFrame(expected)[model.classes_].to_numpy())
    print(
        f"{name}: {ours:.0f} posts/s; transformers' pipeline {theirs:.0f} ({ours / theirs:.1f}x); "
        f"probabilities differ by {gap.max():.4f} at most"
    )


if __name__ == "__main__":
    main()
