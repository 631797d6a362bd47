import array
import random

import numpy as np
import pyarrow as pa
import pytest

from bloomcore import BloomFilter

MIXED = random.Random(1).choices(
    [key for n in range(500) for key in (n, f"key {n}", f"clé {n}", b"b%d" % n, (n, "a"))], k=3_000
)


@pytest.mark.parametrize("container", [list, tuple, iter])
@pytest.mark.parametrize("keys", [MIXED, sorted(MIXED, key=lambda key: str(type(key)))])
def test_a_batch_does_what_a_loop_does(make, container, keys):
    looped, added, updated = make(), make(), make()
    was_new = [looped.add(key) for key in keys[:2_000]]
    assert sum(was_new) == len(set(keys[:2_000]))
    assert list(added.add_many(container(keys[:2_000]))) == was_new
    updated.update(container(keys[:2_000]))
    for seen in added, updated:
        assert list(seen.contains_many(container(keys))) == [key in looped for key in keys]


@pytest.mark.parametrize("count", [0, 1, 511, 512, 513, 1024, 1025, 4097])
@pytest.mark.parametrize("container", [list, iter, np.array])
def test_every_row_gets_its_answer(seen, count, container):
    seen.update(range(0, count, 3))
    answers = seen.contains_many(container(range(count)))
    assert answers.dtype == bool
    assert answers.flags.writeable
    assert list(answers) == [n % 3 == 0 for n in range(count)]


@pytest.mark.parametrize(
    "keys", [{1, 2}, {1: 3, 2: 4}, array.array("q", [1, 2]), memoryview(array.array("i", [1, 2]))]
)
def test_other_iterables(seen, keys):
    seen.update(keys)
    assert list(seen.contains_many([1, 2, 3])) == [True, True, False]


@pytest.mark.parametrize(
    "key",
    ["abc", b"abc", bytearray(b"abc"), memoryview(b"abc"), np.bytes_(b"a"), pa.py_buffer(b"a")],
)
def test_one_key_is_not_a_batch(seen, key):
    for call in seen.update, seen.add_many, seen.contains_many:
        with pytest.raises(TypeError, match="put it in a list"):
            call(key)


@pytest.mark.parametrize("method", ["update", "add_many"])
def test_a_generator_may_reuse_its_buffer(seen, method):
    def lines():
        line = bytearray(1)
        for line[0] in b"abc":
            yield line
            yield (line, 1)

    getattr(seen, method)(lines())
    assert all(seen.contains_many(["a", "b", "c", ("a", 1), ("b", 1), ("c", 1)]))


def test_a_generator_may_use_the_filter(seen):
    seen.update(key for key in range(2_000) if seen.add(f"key {key}"))
    assert all(seen.contains_many([*range(2_000), *(f"key {key}" for key in range(2_000))]))


def test_update_keeps_the_keys_before_an_error(seen):
    def failing():
        yield from range(700)
        raise KeyError

    with pytest.raises(KeyError):
        seen.update(failing())
    assert all(seen.contains_many(range(700)))


@pytest.mark.parametrize("container", [list, iter, np.array])
def test_add_many_adds_nothing_if_a_key_is_bad(seen, container):
    with pytest.raises(ValueError, match=r"surrogates|U\+D800"):
        seen.add_many(container([*map(str, range(10_000)), "\ud800"]))
    assert seen.stats().item_count == 0


def test_a_list_may_shrink_while_it_is_read(seen):
    class Clearing:
        def __index__(self):
            keys.clear()
            return -1

    keys = ["first", Clearing(), *map(str, range(5_000))]
    seen.update(keys)
    assert list(seen.contains_many(["first", -1, "4999"])) == [True, True, False]


def test_answers_are_a_list_without_numpy(python):
    code = """
import sys
sys.modules["numpy"] = None
from bloomcore import BloomFilter
print(BloomFilter(10).add_many(iter(["a", "a"])))
"""
    assert python(code) == "[True, False]\n"


@pytest.mark.parametrize("length", [0, 2**62, 2**100, -1])
def test_a_false_length_is_ignored(seen, length):
    class Liar:
        def __iter__(self):
            return map(str, range(3))

        def __len__(self):
            return length

        __length_hint__ = __len__

    assert list(seen.add_many(Liar())) == list(seen.contains_many(Liar())) == [True] * 3


def test_the_lines_of_a_file_need_trimming(seen, tmp_path):
    (path := tmp_path / "names.txt").write_text("alice\nbob\n")
    with path.open() as lines:
        with pytest.raises(ValueError, match="trim=True"):
            seen.update(lines)
        assert "alice" in BloomFilter.from_keys(lines, 1e-9, trim=True)
