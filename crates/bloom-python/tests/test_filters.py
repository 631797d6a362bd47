import copy
import math
import pickle
from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import bloomcore
from bloomcore import BloomFilter, CountingFilter, ScalableFilter, StaticFilter, WindowFilter


def filled(kind, keys, **options):
    seen = kind(1_000, 1e-9, **options)
    seen.update(keys)
    return seen


@pytest.mark.parametrize(
    "kind",
    [BloomFilter, StaticFilter],
)
def test_a_built_filter_keeps_its_rate(kind):
    seen = kind.from_keys(np.arange(50_000), 0.01)
    assert seen.contains_many(range(50_000)).all()
    trials = 200_000
    false_positives = seen.contains_many(np.arange(-trials, 0)).sum()
    assert 0 < false_positives < 0.01 * trials + 4 * math.sqrt(0.01 * trials)


@pytest.mark.parametrize("kind", [BloomFilter, StaticFilter])
@pytest.mark.parametrize("container", [list, iter, pa.array])
def test_from_keys_is_sized_by_the_distinct_keys(kind, container):
    seen = kind.from_keys(container(["a", "A ", "b"] * 50_000), 1e-6, ignore_case=True, trim=True)
    assert type(seen) is kind
    assert [key in seen for key in "ABC"] == [True, True, False]
    assert seen.stats().byte_count < 5_000
    assert not kind.from_keys([])


def test_a_scalable_filter_grows():
    seen = ScalableFilter(100, 1e-6)
    seen.update(range(20_000))
    assert seen.contains_many(range(20_000)).all()
    assert seen.stats().estimated_rate < 1e-6


def test_a_counting_filter_removes():
    seen = filled(CountingFilter, ["a", "a", "b", 3])
    assert [seen.remove(key) for key in "ac"] == [True, False]
    with pytest.raises(TypeError):
        seen.remove_many(["a", 1.5])
    assert list(seen.remove_many(pa.array(["b", None, "b"]))) == [True, False, False]
    assert list(seen.contains_many(["a", "b", 3])) == [True, False, True]


def test_a_window_filter_forgets():
    start = datetime(2030, 1, 1, tzinfo=UTC)
    recent = WindowFilter(100, window=3600)
    assert recent.window == timedelta(hours=1)
    recent.set_time(start)
    recent.add("a")
    recent.set_time(start.timestamp() + 3600)
    assert "a" in recent
    recent.set_time(start + timedelta(minutes=90))
    assert "a" not in recent


def test_a_window_filter_returns_to_the_clock():
    recent = WindowFilter(100, window=60)
    recent.set_time(1_000)
    recent.add("a")
    recent.follow_system_clock()
    assert "a" not in recent


def test_union_and_intersection():
    left, right = filled(BloomFilter, ["a", "b"]), filled(BloomFilter, ["b", "c"])
    assert left | right == filled(BloomFilter, ["a", "b", "c"])
    assert list((left & right).contains_many(["a", "b", "c"])) == [False, True, False]
    assert "c" not in left
    same = left
    left |= right
    left &= left
    left |= left
    assert left is same
    assert left == filled(BloomFilter, ["a", "b", "c"])
    left &= right
    assert left == right


def test_a_union_of_counting_filters_adds_the_counts():
    both = filled(CountingFilter, ["a"]) | filled(CountingFilter, ["a"])
    assert [both.remove("a") for _ in range(3)] == [True, True, False]


def test_filters_that_cannot_combine():
    seen = filled(BloomFilter, ["a"])
    with pytest.raises(ValueError, match="seed"):
        seen |= filled(BloomFilter, ["b"], seed=1)
    with pytest.raises(ValueError, match="differ"):
        seen & BloomFilter(5)
    with pytest.raises(TypeError, match="unsupported operand"):
        seen |= {"b"}
    with pytest.raises(TypeError, match="window"):
        WindowFilter(5, window=1) | WindowFilter(5, window=1)
    assert seen == filled(BloomFilter, ["a"])


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda seen: seen.copy(),
        copy.copy,
        copy.deepcopy,
        lambda seen: pickle.loads(pickle.dumps(seen)),
        lambda seen: bloomcore.from_bytes(seen.to_bytes()),
    ],
    ids=["method", "copy", "deepcopy", "pickle", "bytes"],
)
def test_a_copy_is_equal_and_apart(make, duplicate):
    seen = make(hash="murmur3", seed=7, ignore_case=True)
    seen.add("a")
    twin = duplicate(seen)
    assert type(twin) is type(seen)
    assert twin == seen
    assert "A" in twin
    twin.add("b")
    assert twin != seen

    fixed = StaticFilter.from_keys(["a"])
    assert duplicate(fixed) == fixed != StaticFilter.from_keys(["b"])


def test_clear_and_truth(make):
    seen = make()
    assert not seen
    seen.add("a")
    assert seen
    assert seen == seen != {"a"}
    seen.clear()
    assert not seen
    assert "a" not in seen
    with pytest.raises(TypeError, match="unhashable"):
        hash(seen)


def test_stats_and_repr():
    seen = BloomFilter(1_000, hash="xxh64", seed=3, trim=True, overfill=True)
    for call in seen.update, seen.add_many:
        call(range(2_000))
    stats = seen.stats()
    assert (stats.capacity, stats.rate) == (seen.capacity, seen.rate) == (1_000, 0.01)
    assert (stats.item_count, stats.is_full) == (4_000, True)
    assert stats.set_bit_count < stats.bit_count <= 8 * stats.byte_count
    assert repr(seen) == (
        "<BloomFilter capacity=1000 rate=0.01 hash='xxh64' seed=3 trim=True item_count=4000>"
    )
    assert "window=90s" in repr(WindowFilter(5, window=90))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: BloomFilter(-1), ValueError, "capacity"),
        (lambda: BloomFilter(1e6), TypeError, "integer"),
        (lambda: BloomFilter(5, 1), ValueError, "rate"),
        (lambda: ScalableFilter(5, math.nan), ValueError, "rate"),
        (lambda: StaticFilter.from_keys([], 0), ValueError, "rate"),
        (lambda: BloomFilter(2**64 - 1), ValueError, "out of reach|too large"),
        (lambda: BloomFilter(10**15), (MemoryError, ValueError), "allocate|too large"),
        (lambda: BloomFilter(5, hash="md5"), ValueError, "xxh3"),
        (lambda: BloomFilter(5, hash="fnv1a", seed=1), ValueError, "no seed"),
        (lambda: BloomFilter(5, error_rate=0.1), TypeError, "error_rate"),
        (lambda: WindowFilter(5, window=0), ValueError, "window"),
        (lambda: WindowFilter(5, window=np.timedelta64(5, "ns")), TypeError, "seconds"),
        (lambda: WindowFilter(5, window=-1), ValueError, "out of range"),
        (lambda: WindowFilter(5, window=timedelta(-1)), ValueError, "negative"),
        (lambda: WindowFilter(5, window=1).set_time(1e13), ValueError, "time"),
        (lambda: StaticFilter(5), TypeError, "cannot create"),
        (bloomcore.Filter, TypeError, "cannot create"),
        (lambda: BloomFilter.add(5, "a"), TypeError, "descriptor"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_the_integers_rule_joins_numbers_and_their_texts():
    assert 42 in BloomFilter.from_keys(["+042"], 1e-9, integers=True)


def test_a_star_import_leaves_the_builtin_open():
    assert "open" not in bloomcore.__all__


def test_a_baseline_hash_is_warned_of():
    with pytest.warns(UserWarning, match="anagrams"):
        BloomFilter(5, hash="additive")


def test_the_inherited_methods_agree_with_the_fast_ones(seen):
    assert bloomcore.MutableFilter.add(seen, "a")
    assert "a" in seen
    assert seen.add(1)
    assert seen.__contains__(1)


def test_like_makes_an_empty_filter_with_the_same_settings(make):
    seen = make(hash="murmur3", seed=7, trim=True, canonical=False)
    before = repr(seen)
    seen.add("a")
    for model in seen, bloomcore.view(seen.to_bytes()):
        assert repr(type(seen).like(model)) == before


def test_the_error_of_a_union_names_the_way_out():
    built = BloomFilter.from_keys(range(1_000), overfill=True)
    with pytest.raises(ValueError, match="`like`"):
        built | BloomFilter(5)
    other = BloomFilter.like(built)
    other.add("a")
    assert "a" in built | other
    with pytest.raises(ValueError, match="a BloomFilter, not a CountingFilter"):
        CountingFilter.like(built)


def test_a_fast_filter_spends_memory_on_fewer_reads():
    usual, fast = (BloomFilter(100_000, 1e-4, fast=fast).stats() for fast in (False, True))
    assert fast.hash_count < usual.hash_count
    assert fast.byte_count > usual.byte_count
