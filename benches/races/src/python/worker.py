"""Times one task for each line of standard input, and prints its seconds and the keys it found.

A line names a library, a task, a kind of key and a container. The keys are in the files
KIND-added and KIND-asked, one to a line, in the folder that the first argument names.
"""

import functools
import gc
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import abloom
import numpy as np
import polars as pl
import pyarrow as pa
import rbloom

import bloomcore

RATE = 0.01

# A column gets the best of as many runs as the Rust batch beside it does.
COLUMN_RUNS = 10

LIBRARIES: dict[str, Callable[[int], Any]] = {
    "bloomcore": lambda capacity: bloomcore.BloomFilter(capacity, RATE),
    "bloomcore-threads": lambda capacity: bloomcore.BloomFilter(capacity, RATE),
    "bloomcore-no-rule": lambda capacity: bloomcore.BloomFilter(capacity, RATE, canonical=False),
    "abloom": lambda capacity: abloom.BloomFilter(capacity, RATE, serializable=True),
    "abloom-unsaved": lambda capacity: abloom.BloomFilter(capacity, RATE),
    "rbloom": lambda capacity: rbloom.Bloom(capacity, RATE),
}

CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "list": lambda keys: keys,
    "numpy": np.array,
    "arrow": pa.array,
    "polars": pl.Series,
    "pairs": lambda keys: pa.table({"first": keys, "second": keys}),
}


@functools.cache
def keys_of(kind: str, role: str, container: str) -> Any:
    lines = Path(sys.argv[1], f"{kind}-{role}").read_text("utf-8").splitlines()
    return CONTAINERS[container](list(map(int, lines)) if "integers" in kind else lines)


def add_each(seen: Any, keys: Any) -> None:
    for key in keys:
        seen.add(key)


def ask_each(seen: Any, keys: Any) -> list[bool]:
    return [key in seen for key in keys]


TASKS: dict[str, Callable[[Any, Any], Any]] = {
    "add": add_each,
    "update": lambda seen, keys: seen.update(keys),
    "add_many": lambda seen, keys: seen.add_many(keys),
    "in": ask_each,
    "contains_many": lambda seen, keys: seen.contains_many(keys),
}


def take_turn(library: str, task: str, kind: str, container: str) -> tuple[float, int]:
    is_lookup = task in {"in", "contains_many"}
    added = keys_of(kind, "added", container)
    keys = keys_of(kind, "asked" if is_lookup else "added", container)
    # A copy of the task's code, since the interpreter specialises code to the types that it meets.
    work = FunctionType(TASKS[task].__code__.replace(), globals())
    bloomcore.set_threads(None if library == "bloomcore-threads" else 1)
    seen = LIBRARIES[library](len(added))
    if is_lookup:
        seen.update(added)
    # A first run touches the filter's pages, and brings the keys into the cache.
    work(seen, keys)
    seconds = math.inf
    for _ in range(1 if container == "list" else COLUMN_RUNS):
        if not is_lookup:
            seen.clear()
        start = time.perf_counter()
        answers = work(seen, keys)
        seconds = min(seconds, time.perf_counter() - start)

    if not is_lookup:
        ask = TASKS["in" if container == "list" else "contains_many"]
        answers = ask(seen, keys_of(kind, "asked", container))
    return seconds, np.count_nonzero(answers)


if __name__ == "__main__":
    gc.disable()
    for line in sys.stdin:
        print(*take_turn(*line.split()), flush=True)
