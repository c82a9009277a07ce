"""Writes about 100 MB of CSV, and prints pandas's best time to read it, in ms, and the sum of its column `x`.

Usage: read.py numbers|mixed PATH
"""

import sys
import timeit

import numpy as np
import pandas as pd

ROWS: int = 1_500_000


def table(kind: str) -> pd.DataFrame:
    random = np.random.default_rng(1)
    counts = random.integers(0, 1000, ROWS)
    last = random.choice(["north", "south", "east, bay"], ROWS) if kind == "mixed" else random.random(ROWS).round(5)
    measured = {"x": random.normal(size=ROWS), "y": random.normal(size=ROWS) * 1e3}
    return pd.DataFrame({"id": np.arange(ROWS), "time": random.random(ROWS).round(6), **measured, "count": counts, "last": last})


def main(kind: str, path: str) -> None:
    table(kind).to_csv(path, index=False)
    seconds = min(timeit.repeat(lambda: pd.read_csv(path), repeat=3, number=1))
    print(seconds * 1000, pd.read_csv(path)["x"].sum())


main(*sys.argv[1:])
