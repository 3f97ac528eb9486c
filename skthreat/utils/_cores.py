"""How many cores this process may keep busy."""

import os

import joblib


def own_cores() -> int:
    """joblib tells each of its workers through this variable how many cores are its own."""
    return int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or joblib.cpu_count())
