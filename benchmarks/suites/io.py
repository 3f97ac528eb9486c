"""Reading and writing: the time, and that memory does not grow with the file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import load
from skthreat.io import read_chunks, read_posts, write_rows

SIZES = [200_000, 2_000_000]
ENDINGS = ["csv", "jsonl", "parquet", "txt"]
BLOCK = 10_000


def write_files():
    """Save real tweets, repeated, in each format and size."""
    texts, labels = load("offensive", "train")
    block = pd.DataFrame({"id": range(10**18, 10**18 + BLOCK), "text": texts[:BLOCK]})
    block["label"] = labels[:BLOCK]
    header, rows = block.to_csv(index=False).split("\n", 1)
    forms = {
        "csv": (header + "\n", rows),
        "jsonl": ("", block.to_json(orient="records", lines=True)),
        "txt": ("", "".join(" ".join(text.split()) + "\n" for text in block["text"])),
    }
    for n_rows in SIZES:
        for ending, (start, repeated) in forms.items():
            with Path(f"{n_rows}.{ending}").open("w", encoding="utf-8", newline="") as file:
                file.writelines([start] + [repeated] * (n_rows // BLOCK))
        # One row group, and no dictionary to profit from the repeats: the hard case for memory.
        table = pa.concat_tables([pa.table(block)] * (n_rows // BLOCK))
        pq.write_table(table, f"{n_rows}.parquet", row_group_size=n_rows, use_dictionary=False)


def read(n_rows, ending):
    return sum(len(chunk.texts) for chunk in read_chunks(f"{n_rows}.{ending}"))


def copy(n_rows, ending):
    """Do what `skthreat predict` does, but for the scoring."""
    with write_rows(f"scored.{'csv' if ending == 'txt' else ending}") as writer:
        for chunk in read_chunks(f"{n_rows}.{ending}"):
            writer.write(chunk.rows, {"prediction": 1, "score": 1 / (2 + chunk.rows.index)})


class Files:
    params = [SIZES, ENDINGS]
    param_names = ["n_rows", "ending"]
    number, repeat, rounds, timeout = 1, 3, 1, 600

    def setup_cache(self):
        write_files()

    def time_read_chunks(self, n_rows, ending):
        read(n_rows, ending)

    def time_read_posts(self, n_rows, ending):
        read_posts(f"{n_rows}.{ending}")

    def time_read_and_write(self, n_rows, ending):
        copy(n_rows, ending)

    def peakmem_read_and_write(self, n_rows, ending):
        copy(n_rows, ending)
