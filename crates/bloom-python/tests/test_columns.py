import random
from datetime import time
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bloomcore import BloomFilter

COUNT = 5_000
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

choose = random.Random(1)
ASCII = ["".join(choose.choices("abcdef", k=choose.randrange(30))) for _ in range(COUNT)]
TEXTS = [choose.choice(["", "", "é", "a\0b", "Ā", "😀"]) + text for text in ASCII]
BYTES = [text.encode() for text in TEXTS]
LARGE = [choose.randrange(2**60, 2**63) for _ in range(COUNT)]
UUIDS = [UUID(int=choose.getrandbits(128)) for _ in range(COUNT)]


def with_nulls(keys):
    return [None if index % 7 in (1, 2) else key for index, key in enumerate(keys)]


def integers_of(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return [low, high, *(choose.randint(low, high) for _ in range(COUNT))]


def assert_holds(column, rows, **options):
    """The column must act as these rows do one by one, where None is a null."""
    looped, added, updated, half = (BloomFilter(2 * COUNT, 1e-9, **options) for _ in range(4))
    assert list(added.add_many(column)) == [key is not None and looped.add(key) for key in rows]
    updated.update(column)
    assert added.stats() == updated.stats() == looped.stats()
    assert all(key in updated for key in rows if key is not None)

    # The values that stand in for nulls are present, and the nulls still must not be.
    half.update([0, "", "None", "nan", *(key for key in rows[::2] if key is not None)])
    assert list(half.contains_many(column)) == [key is not None and key in half for key in rows]


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("step", [1, 3, -1])
def test_numpy_integers(dtype, order, step):
    rows = integers_of(dtype)
    assert_holds(np.array(rows, np.dtype(dtype).newbyteorder(order))[::step], rows[::step])


@pytest.mark.parametrize("step", [1, -2])
@pytest.mark.parametrize(
    ("rows", "dtype"),
    [(ASCII, "U"), (TEXTS, "U"), (TEXTS, ">U40"), (BYTES, "S"), (TEXTS, "T"), (TEXTS, "O")],
    ids=["ascii", "unicode", "swapped", "bytes", "variable", "objects"],
)
def test_numpy_text(rows, dtype, step):
    assert_holds(np.array(rows, dtype)[::step], rows[::step])


@pytest.mark.parametrize("kind", "SU")
def test_numpy_text_of_every_width(kind):
    for width in range(1, 20):
        rows = ["x" * length for length in range(width + 1)]
        assert_holds(np.array(rows, f"{kind}{width}"), rows)


def test_numpy_in_odd_layouts():
    records = np.zeros(COUNT, [("flag", "u1"), ("id", "i8")])
    records["id"] = LARGE
    assert_holds(records["id"], LARGE)
    assert_holds(np.frombuffer(b"\0" + np.array(LARGE).tobytes(), "i8", offset=1), LARGE)
    assert_holds(np.broadcast_to(7, 3), [7, 7, 7])
    assert_holds(np.array([]), [])


@pytest.mark.parametrize("keys", [LARGE, TEXTS, UUIDS], ids=["integers", "text", "objects"])
def test_numpy_masks(keys):
    rows = with_nulls(keys)
    assert_holds(np.ma.array(keys, mask=[key is None for key in rows])[::-1], rows[::-1])


def test_every_marker_of_a_null_among_objects():
    column = np.array(["a", None, float("nan"), pd.NA, pd.NaT, 1], object)
    assert_holds(column, ["a", None, None, None, None, 1])


ARROW = {
    **{dtype: (integers_of(dtype), dtype) for dtype in INTEGER_TYPES},
    **{dtype: (TEXTS, dtype) for dtype in ["string", "large_string", "string_view"]},
    **{dtype: (BYTES, dtype) for dtype in ["binary", "large_binary", "binary_view"]},
    "short views": ([text[:5] for text in ASCII], "string_view"),
    "empty strings": ([""] * COUNT, "string"),
    "fixed": ([key.bytes[:3] + b"\0" for key in UUIDS], pa.binary(4)),
    "dictionary": (TEXTS, pa.dictionary(pa.int16(), pa.string())),
    "null": ([None] * COUNT, pa.null()),
}


@pytest.mark.parametrize("name", ARROW)
@pytest.mark.parametrize("nulls", [list, with_nulls])
def test_arrow_slices_and_chunks(name, nulls):
    keys, dtype = ARROW[name]
    rows = nulls(keys)
    array = pa.array(rows, dtype)
    assert_holds(array[3:], rows[3:])
    assert_holds(pa.chunked_array([array[:11], array[:0], array[11:]]), rows)


def test_arrow_uuids_are_clear_of_the_text_rules():
    rows = with_nulls([UUID(bytes=b"A" * 16), *UUIDS])
    assert_holds(pa.array([key and key.bytes for key in rows], pa.uuid()), rows, ignore_case=True)


def test_a_null_in_an_arrow_dictionary():
    entries = pa.array(["skipped", "a", None, "b"])[1:]
    assert_holds(pa.DictionaryArray.from_arrays([2, 1, None, 0], entries), ["b", None, None, "a"])


@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        *[(TEXTS, dtype) for dtype in ["str", "string[python]", "object", "category"]],
        *[(LARGE, dtype) for dtype in ["Int64", "UInt64", "int64[pyarrow]", "object"]],
        (UUIDS, "object"),
        ([(n, "a") for n in range(100)], "object"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value[0]).__name__,
)
def test_pandas(keys, dtype):
    rows = with_nulls(keys)
    series = pd.Series(rows, dtype="object").astype(dtype)
    assert_holds(series[::-2], rows[::-2])
    assert_holds(series.array, rows)


def test_pandas_indexes_and_categories():
    assert_holds(pd.Series(LARGE), LARGE)
    assert_holds(pd.RangeIndex(5, 50), range(5, 50))
    assert_holds(pd.MultiIndex.from_tuples([("a", 1), ("b", 2)]), [("a", 1), ("b", 2)])
    assert_holds(pd.Categorical.from_codes([1, -1, 0], LARGE[:2]), [LARGE[1], None, LARGE[0]])


def test_pandas_without_pyarrow(python):
    code = """
import sys
sys.modules["pyarrow"] = None
import pandas
from bloomcore import BloomFilter
print(BloomFilter(10).add_many(pandas.Series(["a", None, "a", "b"])))
"""
    assert python(code) == "[ True False False  True]\n"


@pytest.mark.parametrize(
    ("keys", "dtype"),
    [
        (TEXTS, pl.String),
        (TEXTS, pl.Categorical),
        (TEXTS, pl.Enum(sorted(set(TEXTS)))),
        (BYTES, pl.Binary),
        (LARGE, pl.UInt64),
        ([key << 40 for key in LARGE], pl.Int128),
        (UUIDS, pl.Object),
        ([None] * COUNT, pl.Null),
    ],
    ids=["string", "categorical", "enum", "binary", "u64", "i128", "object", "null"],
)
def test_polars(keys, dtype):
    rows = with_nulls(keys)
    series = pl.Series(rows, dtype=dtype)
    assert_holds(pl.concat([series[5:], series[:5]], rechunk=False), rows[5:] + rows[:5])


@pytest.mark.parametrize(
    ("column", "advice"),
    [
        (np.array([1.0]), "dtype="),
        (np.array([True]), "cast it"),
        (np.array([1], "timedelta64[s]"), "cast it"),
        (np.zeros((2, 2), int), "one column"),
        (np.array(1), "one dimension"),
        (pd.Series([1, None]), "Int64"),
        (pd.Series(["a", 1.5]), "float cannot"),
        (pl.Series([1.0]), "floats"),
        (pa.array([time(12)]), "Time64"),
        (pa.array([[1]]), "List"),
        (pa.array([1.0]).dictionary_encode(), "floats"),
        (pa.array(pd.period_range("2020", periods=1)), "pandas.period"),
        (7, "not iterable"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_column_of_other_values_is_refused(seen, column, advice):
    with pytest.raises(TypeError, match=advice):
        seen.update(column)


def test_a_damaged_arrow_column_is_refused(seen):
    offsets = pa.py_buffer(np.array([0, 9, 3], "i4"))
    for column in [
        pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(b"abc")]),
        pa.DictionaryArray.from_arrays([0, 1], ["a"], safe=False),
        pa.DictionaryArray.from_arrays([-1], ["a"], safe=False),
    ]:
        with pytest.raises(ValueError, match="damaged"):
            seen.contains_many(column)


def test_arrow_memory_is_released(seen):
    before = pa.total_allocated_bytes()
    seen.update(pa.array(TEXTS))
    seen.update(pa.chunked_array([TEXTS, TEXTS]))
    assert pa.total_allocated_bytes() == before


def test_more_answers_than_memory_holds(seen):
    with pytest.raises(MemoryError):
        seen.contains_many(np.broadcast_to(np.int8(1), 2**62))
    with pytest.raises(MemoryError):
        seen.add_many(np.broadcast_to("a", 2**60))


@pytest.mark.parametrize("width", [1, 7, 8, 9, 16, 31, 100])
@pytest.mark.parametrize("kind", "SU")
def test_padding_is_told_from_text_at_every_length(seen, kind, width):
    texts = ["x" * length for length in range(width + 1)]
    texts += ["\0" * length + "y" for length in range(width)]
    seen.update(np.array(texts, f"{kind}{width}"))
    looped = BloomFilter(seen.capacity, seen.rate)
    looped.update(texts)
    assert seen == looped
