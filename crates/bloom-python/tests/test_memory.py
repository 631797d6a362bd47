"""Input that needs more memory than there is. Each case runs in a process with a limit."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's own calls")

SPARE_BYTES = 16 << 20


@pytest.fixture
def limited(python):
    """Runs `prepare`, and then each call with little memory to spare. Says which were refused."""

    def run(prepare, *calls):
        code = f"""
import itertools, pickle, resource
import bloomcore
from bloomcore import *
seen = BloomFilter(1000)
{prepare}
with open("/proc/self/statm") as sizes:
    limit = int(sizes.read().split()[0]) * resource.getpagesize() + {SPARE_BYTES}
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
for call in {calls}:
    try:
        eval(call)
        print("done")
    except MemoryError:
        print("refused")
assert "alive" in StaticFilter.from_keys(["alive"])
"""
        return [outcome == "refused" for outcome in python(code).split()]

    return run


@pytest.mark.parametrize("kind", ["BloomFilter", "StaticFilter"])
def test_from_keys_of_an_endless_source(limited, kind):
    assert limited("", f"{kind}.from_keys(itertools.count())") == [True]


@pytest.mark.parametrize("key", ["n", "str(n)", "(n, (n, n), n)"])
def test_add_many_of_an_endless_source(limited, key):
    assert limited("", f"seen.add_many({key} for n in itertools.count())") == [True]


def test_answers_that_do_not_fit(limited):
    prepare = "import numpy; ones = numpy.broadcast_to(1, 12 << 20)"
    calls = "seen.contains_many(ones)", "seen.contains_many(itertools.repeat(1))"
    assert limited(prepare, *calls) == [True, True]


def test_copies_of_a_filter_that_do_not_fit(limited):
    prepare = """
seen = BloomFilter(30_000_000)
seen.save("seen.bloom")
data, view = seen.to_bytes(), bloomcore.open("seen.bloom", mmap=True)
"""
    calls = [
        *(f"{source}.{call}()" for source in ("seen", "view") for call in ("copy", "to_bytes")),
        "pickle.dumps(seen)",
        "seen | seen",
        "seen == view",
        "from_bytes(data)",
        "load('seen.bloom')",
        "bloomcore.open('seen.bloom')",
        "BloomFilter(30_000_000)",
    ]
    assert limited(prepare, *calls) == [True] * len(calls)


def test_a_scalable_filter_that_cannot_grow(limited):
    assert limited("", "ScalableFilter(1000, 1e-9).update(itertools.count())") == [True]


def test_keys_that_do_not_fit_twice(limited):
    prepare = """
import numpy
long, marks = "A" * 40_000_000, "a" + "\\u0301" * 2_000_000
column = numpy.array(["é" * 10_000_000])
folded = CountingFilter(1000, ignore_case=True)
"""
    calls = [
        "seen.add((long, 1))",
        "seen.update([(long[:4000],) * 10_000])",
        "seen.update(column)",
        "folded.add(long)",
        "marks in folded",
        "folded.contains_many([long])",
        "folded.remove_many([marks])",
        "StaticFilter.from_keys([long], integers=True)",
    ]
    assert limited(prepare, *calls, "seen.add(long)") == [True] * len(calls) + [False]


def test_a_generator_of_large_keys_streams(limited):
    keys = "bytes(1_000_000) for _ in range(100)", "(bytes(1_000_000), 1) for _ in range(100)"
    assert limited("", *(f"seen.update({key})" for key in keys)) == [False, False]
