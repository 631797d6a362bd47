"""Dates, decimals and records are the same keys in every library, and as Python's own objects."""

import random
import subprocess
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bloomcore
from bloomcore import BloomFilter, StaticFilter

choose = random.Random(1)
COUNT = 1_500


def column_of(make):
    return [None if choose.random() < 0.1 else make() for _ in range(COUNT)]


DAYS = column_of(lambda: date(1970, 1, 1) + timedelta(choose.randrange(-30_000, 30_000)))
TIMES = column_of(
    lambda: datetime(2020, 1, 1) + timedelta(seconds=choose.randrange(-(2**31), 2**31))
)
IDS = column_of(lambda: choose.randrange(-(10**37), 10**37))
SMALL = column_of(lambda: choose.randrange(-(10**6), 10**6))
NAMES = column_of(lambda: choose.choice(["", "é", "7", "a long name, past a view"]) + "x" * 3)
UUIDS = column_of(lambda: UUID(int=choose.getrandbits(128)))

# Each takes an Arrow table to what a user of that library has.
FRAMES = {
    "arrow": lambda table: pa.concat_tables([table[:7], table[7:]]),
    "arrow batch": lambda table: table.to_batches()[0],
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(integer_object_nulls=True),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "duckdb": duckdb.from_arrow,
}


def records(*columns):
    return [None if None in row else row for row in zip(*columns, strict=True)]


def assert_holds(batch, rows):
    """The batch must act as these keys do one by one, where None is a row with no key."""
    looped, added, half = (BloomFilter(2 * COUNT, 1e-9) for _ in range(3))
    assert list(added.add_many(batch)) == [key is not None and looped.add(key) for key in rows]
    assert all(key in added for key in rows if key is not None)
    half.update(key for key in rows[::2] if key is not None)
    assert list(half.contains_many(batch)) == [key is not None and key in half for key in rows]


TYPED = {
    "date32": (DAYS, pa.date32()),
    "date64": (DAYS, pa.date64()),
    **{unit: (TIMES, pa.timestamp(unit)) for unit in ["s", "ms", "us", "ns"]},
    "zoned": (TIMES, pa.timestamp("us", "Asia/Tokyo")),
    "decimal ids": (IDS, pa.decimal128(38, 0)),
    "small decimals": (SMALL, pa.decimal128(38, 0)),
    "whole decimals": (SMALL, pa.decimal128(12, 2)),
}


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("name", TYPED)
def test_dates_and_decimals_are_equal_across_libraries(library, name):
    rows, dtype = TYPED[name]
    frame = FRAMES[library](pa.table({"key": pa.array(rows, dtype)}))
    assert_holds(frame, rows)
    if library != "duckdb":
        assert_holds(frame["key"], rows)


@pytest.mark.parametrize("dtype", [pa.decimal32(9, 1), pa.decimal64(18, 0), pa.decimal256(50, 9)])
def test_other_widths_of_decimal(dtype):
    assert_holds(pa.array(SMALL, dtype)[3:], SMALL[3:])
    assert_holds(pa.array([Decimal(700)], pa.decimal128(5, -2)), [700])


@pytest.mark.parametrize("unit", ["Y", "M", "D", "h", "15m", "s", "ms", "us", "ns", ">M8[s]"])
def test_numpy_times(unit):
    rows = [datetime(1900, 1, 1), None, datetime(2100, 1, 1)]
    array = np.array(rows, unit if "[" in unit else f"M8[{unit}]")
    assert_holds(array[::-1], rows[::-1])
    assert_holds(np.array([*array, None], object), [*rows, None])


def test_spellings_of_one_instant(seen):
    noon = datetime(2020, 1, 2, 12)
    seen.update([noon, date(2020, 1, 3), np.datetime64(1, "ns"), np.datetime64(1, "W")])
    for key in [
        noon.replace(tzinfo=UTC),
        datetime(2020, 1, 2, 14, tzinfo=timezone(timedelta(hours=2))),
        pd.Timestamp("2020-01-02 21:00", tz="Asia/Tokyo"),
        pa.scalar(noon, pa.timestamp("s", "Asia/Tokyo")),
        datetime(2020, 1, 3),
        pa.scalar(date(2020, 1, 3)),
        pd.Timestamp(1),
        pa.scalar(1, pa.timestamp("ns")),
        np.datetime64(1000, "ps"),
        date(1970, 1, 8),
    ]:
        assert key in seen, key
    others = [noon + timedelta(microseconds=1), noon.date(), pd.Timestamp(2), 1, "2020-01-03"]
    assert not any(seen.contains_many(others))


@pytest.mark.parametrize(
    ("keys", "error", "cause"),
    [
        ([Decimal("1.5")], ValueError, "whole"),
        ([Decimal("inf")], ValueError, "whole"),
        ([Decimal("1e999999999")], OverflowError, "128 bits"),
        (pa.array([Decimal("1.0"), Decimal("1.5")]), ValueError, "whole"),
        (pa.array([Decimal(10**50)]), OverflowError, "128 bits"),
        (np.array([1], "M8[ps]"), ValueError, "nanoseconds"),
        (pd.DataFrame({"a": [1], "b": [1.5]}), TypeError, "dtype="),
        (pa.table({"a": [1], "b": [[1]]}), TypeError, "List"),
        (pd.DataFrame(index=range(3)), ValueError, "no columns"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pd.Series([{"a": 1}]), TypeError, "a frame of its fields"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values_that_are_no_keys(seen, keys, error, cause):
    with pytest.raises(error, match=cause):
        seen.add_many(keys)
    assert not seen
    assert "keys=" not in repr(seen)


@pytest.mark.parametrize("library", FRAMES)
def test_a_frames_rows_are_tuples(library):
    columns = {"name": NAMES, "number": SMALL, "day": DAYS, "time": TIMES}
    table = pa.table({**columns, "id": pa.array(IDS, pa.decimal128(38, 0))})
    assert_holds(FRAMES[library](table), records(*columns.values(), IDS))


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("first", [SMALL, NAMES], ids=["integer", "text"])
@pytest.mark.parametrize("second", [SMALL[::-1], NAMES[::-1]], ids=["integer", "text"])
def test_pairs(library, first, second):
    assert_holds(FRAMES[library](pa.table({"a": first, "b": second})), records(first, second))


def test_struct_columns():
    inner = pa.StructArray.from_arrays([pa.array(SMALL), pa.array(DAYS)], ["number", "day"])
    is_null = [row % 5 == 0 for row in range(COUNT)]
    fields = [pa.array(NAMES).dictionary_encode(), inner]
    column = pa.StructArray.from_arrays(fields, ["name", "inner"], mask=pa.array(is_null))
    rows = records(NAMES, records(SMALL, DAYS))
    rows = [None if null else row for null, row in zip(is_null, rows, strict=True)]
    assert_holds(column[3:], rows[3:])
    assert_holds(pl.Series(column)[3:], rows[3:])
    assert_holds(pd.Series(pd.arrays.ArrowExtensionArray(column)), rows)
    assert_holds(duckdb.from_arrow(pa.table({"key": column})), rows)
    assert_holds(np.fromiter(column, object), rows)


STRUCTS = pa.array([{"name": "a", "id": 1}, {"name": "b", "id": 2}])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"pair": [("a", 1), ("b", 2)]}),
        pd.DataFrame({"pair": [("a", 1), ("b", 2)]}, dtype="category"),
        pd.DataFrame({"pair": pd.arrays.ArrowExtensionArray(STRUCTS)}),
        pl.DataFrame({"pair": pl.Series(STRUCTS)}),
        pl.DataFrame({"name": ["a", "b"], "ObjectId": [1, 2]}).to_struct("pair").to_frame(),
        pa.table({"pair": pa.DictionaryArray.from_arrays([0, 1], STRUCTS)}),
        np.array([(("a", 1),), (("b", 2),)], [("pair", "U1,i4")]),
        np.array([(("a", 1),), (("b", 2),)], [("pair", "O")]),
    ],
    ids=lambda frame: type(frame).__name__,
)
def test_a_frame_of_one_column_is_that_column(frame):
    assert_holds(frame, [("a", 1), ("b", 2)])
    assert BloomFilter.from_keys(frame).contains_many(frame["pair"]).all()


def test_a_dictionary_of_records_of_one_field_is_that_field():
    assert_holds(pa.DictionaryArray.from_arrays([1, 0], pa.array([{"a": 7}, {"a": 8}])), [8, 7])


def test_a_dictionary_that_may_hold_uuids_is_refused():
    ids = pa.array([UUIDS[0].bytes], pa.uuid())
    with pytest.raises(TypeError, match="decode it first"):
        BloomFilter(100, 0.01).update(pa.DictionaryArray.from_arrays([0], ids))


def test_a_column_of_dates_is_refused_by_a_filter_of_their_text():
    texts, days = ["2024-05-01"], pl.Series([date(2024, 5, 1)])
    seen = BloomFilter(100, 1e-9)
    seen.update(texts)
    with pytest.raises(TypeError, match="read the column as strings"):
        seen.contains_many(days)
    seen.update(days)
    assert seen.contains_many(days).all()


def test_frames_whose_columns_are_held_in_different_ways():
    frame = pd.DataFrame(
        {
            "chunked": pd.arrays.ArrowExtensionArray(pa.chunked_array([NAMES[:9], NAMES[9:]])),
            "masked": pd.array(SMALL, "Int32"),
            "objects": UUIDS,
            "categories": pd.Categorical(TIMES),
        }
    )
    rows = records(NAMES, SMALL, UUIDS, TIMES)
    assert_holds(frame[::-1], rows[::-1])
    assert_holds(pd.MultiIndex.from_frame(frame[["chunked", "masked"]]), records(NAMES, SMALL))
    assert_holds(pd.Series([*zip(NAMES, SMALL, strict=True)]), records(NAMES, SMALL))

    wide = pl.DataFrame({"name": NAMES, "id": pl.Series(IDS, dtype=pl.Int128)})
    assert_holds(wide.to_struct(), records(NAMES, IDS))
    objects = pl.Series("uuid", UUIDS, pl.Object)
    assert_holds(wide.with_columns(objects), records(NAMES, IDS, UUIDS))


def test_numpy_records_and_raw_bytes(seen):
    rows = [("é", n, b"ab\0", datetime(2020, 1, 1 + n)) for n in range(20)]
    array = np.array(rows, [("name", "U3"), ("id", ">i2"), ("raw", "V3"), ("day", "M8[D]")])
    assert_holds(array[::2], rows[::2])
    assert_holds(array["raw"], [b"ab\0"] * 20)
    seen.update(rows)
    assert all(row in seen for row in array)


def test_arrow_scalars(seen):
    seen.update(["a", 7, UUIDS[0], ("a", 7)])
    for key in [
        pa.scalar("a"),
        pa.scalar(b"a"),
        pa.scalar(7),
        pa.scalar(Decimal(7)),
        pa.scalar(UUIDS[0].bytes, pa.uuid()),
        pa.scalar({"name": "a", "id": 7}),
        pa.array(["a"]).dictionary_encode()[0],
    ]:
        assert key in seen, key
    with pytest.raises(TypeError, match="marks a null"):
        seen.add(pa.scalar(None, pa.int8()))


def test_duckdb_hands_over_uuids_as_text_and_wide_integers_as_decimals():
    assert_holds(duckdb.sql(f"select '{UUIDS[0]}'::uuid, {2**100}::hugeint"), [(UUIDS[0], 2**100)])


def test_a_duckdb_query_may_need_the_gil(python):
    code = """
import duckdb, pandas
from bloomcore import BloomFilter
frame = pandas.DataFrame({"id": pandas.Series([*map(str, range(300_000))], dtype=object)})
print(BloomFilter.from_keys(duckdb.sql("select id from frame")).contains_many(frame).all())
"""
    assert python(code) == "True\n"


@pytest.mark.parametrize(
    "blank",
    [
        pd.Series([None, None], dtype=float),
        pd.Series([None, None], dtype="Float64"),
        pd.DataFrame({"a": [None, None], "b": [1, 2]}).astype({"a": float}),
        pl.Series([None, None], dtype=pl.Float64),
        pl.DataFrame({"a": [None, None], "b": [1, 2]}),
        pa.nulls(2, pa.float32()),
    ],
    ids=lambda blank: type(blank).__name__,
)
def test_a_blank_column_has_no_keys_whatever_its_type(blank):
    assert_holds(blank, [None, None])


@pytest.mark.parametrize("keys", [pd.Series([2**53 + 1, None]), [float(2**53)]])
def test_ids_that_became_floats_are_to_be_read_again(seen, keys):
    with pytest.raises(
        TypeError, match="read them as integers or strings, as with dtype="
    ) as error:
        seen.update(keys)
    assert "cast" not in str(error.value)
    assert "astype" not in str(error.value)


def test_padded_bytes_that_may_have_lost_zeros_are_refused(seen):
    ids = [b"\xff\x01\x02\x03", b"\xff\x01\x02\0"]
    with pytest.raises(ValueError, match=r'view\("V4"\)'):
        seen.update(np.array(ids))
    assert_holds(np.array(ids).view("V4"), ids)


PAIRS = pd.DataFrame({"user": ["ann", "bob"], "item": ["pen", "ink"]})


def filled_by(method):
    def fill(frame):
        seen = BloomFilter(100, 1e-9)
        method(seen, frame)
        return seen

    return fill


@pytest.mark.parametrize(
    "fill",
    [
        filled_by(BloomFilter.update),
        filled_by(BloomFilter.add_many),
        lambda frame: BloomFilter(100, 1e-9) | filled_by(BloomFilter.update)(frame),
        lambda frame: StaticFilter.from_keys(frame, 1e-9),
        lambda frame: bloomcore.view(BloomFilter.from_keys(frame, 1e-9).to_bytes()),
    ],
    ids=["update", "add_many", "union", "static", "stored"],
)
def test_a_filter_refuses_other_fields_than_its_frames(fill):
    seen = fill(PAIRS)
    assert "2 columns (user, item)" in repr(seen)
    assert seen.contains_many(pl.from_pandas(PAIRS).rename({"user": "buyer"})).all()
    assert ("ann", "pen") in seen
    with pytest.raises(ValueError, match="same order"):
        seen.contains_many(pa.table(PAIRS[["item", "user"]]))
    for other in PAIRS[["user"]], PAIRS["user"], PAIRS.assign(n=1), ["ann"], [("a", "b", "c")]:
        with pytest.raises(ValueError, match="same number of fields"):
            seen.contains_many(other)
    for key in "ann", 1, ("ann",):
        with pytest.raises(ValueError, match="same number of fields"):
            key in seen  # noqa: B015


def test_keys_with_other_fields_are_not_added(make):
    seen = make()
    seen.update(PAIRS)
    for add in seen.update, seen.add_many:
        for other in PAIRS[["item", "user"]], PAIRS["user"]:
            with pytest.raises(ValueError, match="2 columns"):
                add(other)
    with pytest.raises(ValueError, match="2 columns"):
        seen.add("ann")
    assert seen.stats().item_count == 2


def test_a_filter_of_single_values_refuses_a_frame_of_several(seen):
    seen.update(PAIRS["user"])
    assert seen.contains_many(PAIRS[["user"]]).all()
    with pytest.raises(ValueError, match="same number of fields"):
        seen.contains_many(PAIRS)


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize("fill", [filled_by(BloomFilter.update), StaticFilter.from_keys])
def test_a_frame_of_one_column_is_remembered(library, fill):
    table = pa.table({"time": [datetime(2020, 1, 1)], "id": [1]})
    seen = fill(FRAMES[library](table.select(["time"])))
    assert "1 column (time)" in repr(seen)
    assert datetime(2020, 1, 1) in seen
    with pytest.raises(ValueError, match="same number of fields"):
        seen.contains_many(FRAMES[library](table))


def test_the_command_and_python_know_each_others_fields(bloom, tmp_path):
    PAIRS.to_csv(tmp_path / "pairs.csv", index=False)
    columns = ["pairs.csv", "--column", "user", "--column", "item"]
    bloom("build", "theirs.bloom", *columns)
    theirs = bloomcore.load(tmp_path / "theirs.bloom")
    assert theirs.contains_many(PAIRS).all()
    with pytest.raises(ValueError, match="same order"):
        theirs.contains_many(PAIRS[["item", "user"]])

    BloomFilter.from_keys(PAIRS).save(tmp_path / "ours.bloom")
    assert bloom("check", "ours.bloom", "-c", *columns) == "2\n"
    with pytest.raises(subprocess.CalledProcessError, match="status 2"):
        bloom("check", "ours.bloom", "pairs.csv", "--column", "item", "--column", "user")


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, duckdb.read_csv])
def test_ids_that_the_command_read_as_text(bloom, tmp_path, read):
    (tmp_path / "ids.csv").write_text("id\n1\n-20\n300\n")
    bloom("build", "ids.bloom", "ids.csv", "--column", "id")
    assert bloomcore.load(tmp_path / "ids.bloom").contains_many(read(tmp_path / "ids.csv")).all()
