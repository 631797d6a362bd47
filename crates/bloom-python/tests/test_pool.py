"""A large column is shared out among threads, which change no bit and no answer."""

import sys

import numpy as np
import pyarrow as pa
import pytest

import bloomcore
from bloomcore import BloomFilter, StaticFilter

COUNT = 70_000
NUMBERS = np.random.default_rng(1).integers(-COUNT, COUNT, COUNT)
TEXTS = pa.array(NUMBERS.astype(str), mask=NUMBERS % 9 == 0)
COLUMNS = {
    "integers": NUMBERS,
    "chunks with nulls": pa.chunked_array([TEXTS[:5], TEXTS[5:]]),
    "records": pa.table({"a": TEXTS, "b": NUMBERS % 2}),
}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's own calls")


def on_one_thread_and_three(work):
    """Checks that `work` gives the same result on both, and returns it."""
    results = []
    try:
        for count in 1, 3:
            bloomcore.set_threads(count)
            results.append(work())
    finally:
        bloomcore.set_threads(None)
    assert results[0] == results[1]
    return results[0]


def outcome(make, column):
    updated, added = make(), make()
    updated.update(column)
    # The rate is high, so that "was new" depends on the order of the keys.
    was_new = added.add_many(column)
    answers = updated.contains_many(column)
    return updated.to_bytes(), added.to_bytes(), was_new.tobytes(), answers.tobytes()


@pytest.mark.parametrize("name", COLUMNS)
def test_threads_change_no_bit_and_no_answer(name):
    on_one_thread_and_three(lambda: outcome(lambda: BloomFilter(COUNT, 0.1), COLUMNS[name]))


@pytest.mark.parametrize("kind", [bloomcore.ScalableFilter, bloomcore.CountingFilter])
def test_other_kinds(kind):
    on_one_thread_and_three(lambda: outcome(lambda: kind(COUNT, 0.1), NUMBERS))


def test_repeats_past_the_capacity_are_taken():
    column = np.arange(4 * COUNT) // 4

    def updated():
        seen = BloomFilter(COUNT, 0.1)
        seen.update(column)
        return seen.to_bytes()

    assert bloomcore.from_bytes(on_one_thread_and_three(updated)).contains_many(column).all()


def test_a_filter_without_the_canonical_rule():
    def of_integers():
        seen = BloomFilter(COUNT, 0.1, canonical=False)
        seen.add(1)
        return seen

    column = pa.chunked_array([["a word"], TEXTS])
    on_one_thread_and_three(lambda: outcome(of_integers, column))


@pytest.mark.parametrize("kind", [BloomFilter, StaticFilter])
def test_from_keys(kind):
    data = on_one_thread_and_three(lambda: kind.from_keys(NUMBERS).to_bytes())
    assert bloomcore.from_bytes(data).contains_many(NUMBERS).all()


@pytest.mark.parametrize(
    ("capacity", "column"),
    [(COUNT, np.arange(2 * COUNT)), (2 * COUNT, np.append(NUMBERS.astype("U7"), "\ud800"))],
    ids=["full", "bad key"],
)
def test_an_update_that_fails_stops_at_the_same_key(capacity, column):
    def stopped():
        seen = BloomFilter(capacity)
        with pytest.raises((OverflowError, ValueError)):
            seen.update(column)
        assert seen
        return seen.to_bytes()

    on_one_thread_and_three(stopped)


@pytest.mark.parametrize("count", [0, -1, 10**6])
def test_a_bad_number_of_threads(count):
    with pytest.raises(ValueError, match="number of threads"):
        bloomcore.set_threads(count)


PRELUDE = f"""
import os, signal
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
from bloomcore import *
keys = np.arange({COUNT})
def threads_for(work):
    work(keys)
    return len(os.listdir("/proc/self/task")) - 1
ask = BloomFilter(10).contains_many
"""


@on_linux
def test_one_setting_sizes_the_pool_and_the_cpu_limit_is_its_default(python):
    code = """
print(threads_for(lambda keys: StaticFilter.from_keys(keys[:1024])))
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
print(threads_for(ask))
set_threads(5)
print(threads_for(ask), threads_for(StaticFilter.from_keys))
"""
    assert python(PRELUDE + code).split() == ["0", "0", "5", "5"]


@on_linux
def test_the_pool_survives_a_fork(python):
    code = """
set_threads(3)
def works():
    return StaticFilter.from_keys(keys).contains_many(keys).all()
assert works()
if not os.fork():
    signal.alarm(60)
    os._exit(0 if works() and threads_for(ask) == 3 else 1)
print(os.wait()[1], works())
"""
    assert python(PRELUDE + code) == "0 True\n"
