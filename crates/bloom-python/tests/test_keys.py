import array
import decimal
import enum
import random
import sys
from datetime import time
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest

from bloomcore import BloomFilter, CountingFilter

ID = UUID("12345678-9abc-def0-1234-56789abcdef0")

EDGES = [
    sign * (2**bits + step) for bits in range(127) for step in (-1, 0, 1) for sign in (1, -1)
] + [2**128 - 1, -(2**127)]


class Colour(enum.IntEnum):
    RED = 7


class Name(str):
    def __str__(self):
        return "someone else"


def holding(*keys, **options):
    seen = BloomFilter(1_000, 1e-9, **options)
    for key in keys:
        seen.add(key)
    return seen


@pytest.mark.parametrize(
    "spellings",
    [
        ["é", "é".encode(), bytearray("é".encode()), memoryview("é".encode()), np.str_("é")],
        ["ace", Name("ace"), np.bytes_(b"ace"), memoryview(b"abcde")[::2]],
        ["", b"", bytearray()],
        ["ab", array.array("B", b"ab"), pa.py_buffer(b"ab")],
        [7, np.int8(7), np.uint64(7), Colour.RED, "7", b"7", decimal.Decimal("7.00")],
        [2**100, str(2**100)],
        [1, True],
        [-1, np.int16(-1), 2**64 - 1],
        [ID, ID.bytes, str(ID)],
        [("a", 1), (b"a", np.int32(1)), ("a", "1")],
    ],
    ids=repr,
)
def test_spellings_of_one_key(spellings):
    seen = holding(spellings[0])
    assert all(key in seen for key in spellings)
    assert all(seen.contains_many(spellings))
    assert not any(seen.add_many(iter(spellings)))


def test_different_keys_stay_apart(seen):
    keys = [
        "01",
        "+1",
        "1.0",
        1,
        (1,),
        ((1,),),
        (),
        "",
        ("ab", "c"),
        ("a", "bc"),
        "a",
        "a\0",
        2**64,
        0,
        "A",
    ]
    assert all(seen.add_many(keys))


def test_an_integer_is_the_bytes_that_rust_hashes():
    numbers = random.Random(1)
    for integer in EDGES + [numbers.randrange(-(2**63), 2**64) for _ in range(1_000)]:
        width = 8 if -(2**63) <= integer < 2**64 else 16
        seen = holding((integer % 256**width).to_bytes(width, "little"))
        assert integer in seen
        assert all(seen.contains_many([integer]))


def test_a_tuple_is_the_record_that_rust_hashes():
    record = b"\xfb\xfa\x02ab\xf8\x05\0\0\0\0\0\0\0\xfb\xfa\x10" + ID.bytes + b"\xfc\xfc"
    assert ("ab", 5, (ID,)) in holding(record)


def test_rules_apply_to_text_but_not_to_a_uuid():
    seen = holding(" Straße\n", ("ALICE ", 1), UUID(bytes=b"A" * 16), ignore_case=True, trim=True)
    keys = ["STRASSE", ("alice", 1), UUID(bytes=b"A" * 16), UUID(bytes=b"a" * 16)]
    assert list(seen.contains_many(keys)) == [True, True, True, False]


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        (None, "leave it out"),
        (float("nan"), "marks a null"),
        (1.0, "format any other number"),
        (np.float32(1), "format any other number"),
        (["a"], "update"),
        (np.arange(3, dtype="u1"), "update"),
        (np.True_, "numpy.bool"),
        (("a", None), "leave it out"),
        (np.datetime64("NaT", "s"), "marks a null"),
        (time(12), "convert it"),
        (np.timedelta64(1, "s"), "cannot be a key"),
        (Path("a"), "convert it"),
    ],
    ids=repr,
)
def test_other_values_are_refused_with_advice(seen, value, advice):
    for call in seen.add, seen.__contains__:
        with pytest.raises(TypeError, match=advice):
            call(value)
    with pytest.raises(TypeError, match=advice):
        value in seen  # noqa: B015
    for call in seen.update, seen.add_many, seen.contains_many:
        with pytest.raises(TypeError, match=advice):
            call([value])
    assert seen.stats().item_count == 0


@pytest.mark.parametrize("integer", [2**128, -(2**127) - 1, 10**100])
def test_an_integer_past_128_bits_is_refused(seen, integer):
    with pytest.raises(OverflowError, match="128 bits"):
        seen.add(integer)


def test_a_lone_surrogate_is_refused(seen):
    with pytest.raises(UnicodeEncodeError):
        seen.add("\ud800")
    with pytest.raises(UnicodeEncodeError):
        seen.update(["a", "\ud800", "b"])
    assert list(seen.contains_many(["a", "b"])) == [True, False]


def test_a_vast_tuple_is_refused(seen):
    deep, wide = (), ()
    for _ in range(1_000):
        deep = (deep,)
    for _ in range(30):
        wide = (wide, wide)
    for key, limit in (deep, "levels"), (wide, "fields"), (("x" * 2**20,) * 9_999, "bytes"):
        with pytest.raises(ValueError, match=limit):
            seen.add(key)


def test_no_reference_to_a_key_is_kept(seen):
    text = "é" * random.randrange(2, 9)
    before = sys.getrefcount(text)
    for key in text, (text,):
        seen.add(key)
        seen.update([key])
        seen.add_many(iter([key]))
        assert key in seen
    del key
    assert sys.getrefcount(text) == before


NUMBERS = [0, 42, -5, -(2**63), 2**64 - 2, 2**100, ID]


@pytest.mark.parametrize("container", [list, iter, lambda keys: np.array(keys, object)])
@pytest.mark.parametrize("key", NUMBERS, ids=str)
@pytest.mark.parametrize("stored_as_text", [False, True])
def test_without_the_rule_keys_take_the_form_that_the_filter_holds(key, container, stored_as_text):
    stored, asked = (str(key), key) if stored_as_text else (key, str(key))
    seen = holding(stored, canonical=False)
    assert asked in seen
    assert list(seen.contains_many(container([asked, 43, "43"]))) == [True, False, False]
    assert not seen.add(asked)
    assert not any(seen.add_many(container([asked])))


def test_without_the_rule_a_column_keeps_its_sign():
    seen = holding("-5", str(2**64 - 2), canonical=False)
    assert list(seen.contains_many(np.array([-5, -2], "i1"))) == [True, False]
    assert list(seen.contains_many(np.array([2**64 - 5, 2**64 - 2], "u8"))) == [False, True]
    assert list(seen.contains_many([-5, -2, 2**64 - 5, 2**64 - 2])) == [True, False, False, True]


def test_without_the_rule_a_key_is_removed_in_its_stored_form():
    seen = CountingFilter(100, 1e-9, canonical=False)
    seen.update(["1", "2", ("a", "3")])
    assert seen.remove(1)
    assert list(seen.remove_many([2, ("a", 3), 4])) == [True, True, False]
    assert not seen


@pytest.mark.parametrize("call", ["seen.add(KEY)", "KEY in seen", "seen.update(iter([KEY]))"])
def test_a_first_call_while_the_interpreter_exits(python, call):
    code = f"""
import datetime, os, sys
from bloomcore import BloomFilter
sys.stderr = sys.stdout
os.dup2(1, 2)
class Late:
    def __del__(self, seen=BloomFilter(9), KEY=("a", 1, datetime.date.max), os=os, iter=iter):
        {call}
        os.write(1, b"done")
late = Late()
"""
    assert python(code) == "done"
