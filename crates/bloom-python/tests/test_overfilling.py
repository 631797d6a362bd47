import copy
import pickle

import numpy as np
import pytest

import bloomcore
from bloomcore import BloomFilter, CountingFilter, ScalableFilter, WindowFilter

CAPACITY = 2_000


@pytest.fixture(params=[BloomFilter, CountingFilter, WindowFilter])
def fixed(request):
    """Makes a filter of each kind that does not grow."""
    window = {"window": 86_400} if request.param is WindowFilter else {}
    return lambda **options: request.param(CAPACITY, 0.01, **window, **options)


ADDERS = {
    "add": lambda seen, keys: [seen.add(key) for key in keys],
    "tuples": lambda seen, keys: [seen.add((key, 1)) for key in keys],
    "update": lambda seen, keys: seen.update(keys),
    "column": lambda seen, keys: seen.update(np.array(keys)),
    "add_many": lambda seen, keys: seen.add_many(keys),
}


@pytest.mark.parametrize("adder", ADDERS)
def test_a_filter_takes_its_capacity_and_any_repeats_but_no_more(fixed, adder):
    seen, add = fixed(), ADDERS[adder]
    for keys in range(CAPACITY // 2), range(CAPACITY // 2), range(CAPACITY), range(CAPACITY):
        add(seen, keys)
    with pytest.raises(OverflowError, match=r"sized for 2000 keys.*overfill=True"):
        add(seen, range(10 * CAPACITY))
    assert seen.stats().estimated_rate < 0.0101


@pytest.mark.parametrize("adder", ADDERS)
def test_a_keyword_allows_overfilling(fixed, adder):
    seen = fixed(overfill=True)
    ADDERS[adder](seen, range(4 * CAPACITY))
    assert seen.stats().is_full


@pytest.mark.parametrize("container", [list, iter, np.array])
def test_add_many_adds_nothing_unless_all_fit(container):
    seen = BloomFilter(10_000)
    with pytest.raises(OverflowError):
        seen.add_many(container(range(20_000)))
    assert not seen


def test_a_union_does_not_overfill():
    left, right = BloomFilter(CAPACITY), BloomFilter(CAPACITY)
    left.update(range(CAPACITY))
    right.update(range(-CAPACITY, 0))
    before = left.copy()
    with pytest.raises(OverflowError, match="would be full"):
        left | right
    with pytest.raises(OverflowError, match="would be full"):
        left |= right
    assert left == before == left | before
    left.overfill = True
    assert (left | right).stats().is_full


def test_copies_keep_the_permission_and_files_do_not():
    seen = BloomFilter.from_keys(["a"], overfill=True)
    twins = seen.copy(), copy.deepcopy(seen), pickle.loads(pickle.dumps(seen)), seen.like(seen)
    assert all(twin.overfill for twin in twins)
    loaded = bloomcore.from_bytes(seen.to_bytes())
    assert not pickle.loads(pickle.dumps(loaded)).overfill
    with pytest.raises(OverflowError):
        loaded.update(range(10_000))


def test_a_scalable_filter_is_never_full():
    assert ScalableFilter(10, 1e-9).add_many(range(CAPACITY)).all()
