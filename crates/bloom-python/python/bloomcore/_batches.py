"""Works out how the native module should read a batch.

No data library is imported here: a value can be one of its columns only once the caller has.
"""

import io
from array import array as typed_array
from collections.abc import Callable, Iterator, Sequence
from sys import modules
from typing import Any, Literal, NamedTuple

from bloomcore._keys import READ_AS_INTEGERS, is_bytes_like, ticks_of

# A column may need a copy to be read, so it goes to the native module in parts.
_PART_BYTES = 32 << 20
_PART_ROWS = 1 << 20


class Part(NamedTuple):
    """Some rows of a column."""

    form: Literal["arrow", "objects", "record", "dictionary", "i", "u", "M", "S", "U", "V"]
    """A letter is the `dtype.kind` of a contiguous NumPy array, in the machine's byte order."""
    data: Any
    detail: Any = None
    """The entries of a dictionary, or the nanoseconds in one tick of a time."""
    nulls: Any = None
    """A contiguous NumPy array of bool."""


class Batch(NamedTuple):
    """Keys in a form that the native module reads."""

    form: Literal["objects", "lines", "object column", "arrow", "parts"]
    data: object
    row_count: int = 0
    """How many rows the parts have in all."""
    fields: Sequence[str] | None = None
    """The names of the fields that make a key, if they are known."""


def classify(keys: Any) -> Batch:
    """Find the form that reads `keys` with the least copying."""
    if isinstance(keys, str) or (is_bytes_like(keys) and not isinstance(keys, typed_array)):
        raise TypeError(
            f"a batch is an iterable of keys, but this {type(keys).__name__} is one key; "
            "put it in a list"
        )
    if _is(keys, "numpy", "ndarray"):
        return _numpy_batch(keys)
    if _is(keys, "pandas", "DataFrame", "Series", "Index") or _is(
        keys, "pandas.api.extensions", "ExtensionArray"
    ):
        return _pandas_batch(keys)
    if _is(keys, "polars", "LazyFrame"):
        raise TypeError("a LazyFrame has no rows yet; collect it, or use map_batches")
    if _is(keys, "polars", "DataFrame", "Series") and not _is_exportable(keys):
        return _polars_batch(keys)
    if hasattr(keys, "__arrow_c_array__") or hasattr(keys, "__arrow_c_stream__"):
        return Batch("arrow", keys)
    _ensure_one_dimension(keys)
    return Batch("lines" if isinstance(keys, io.IOBase) else "objects", keys)


def _is(value: Any, library: str, *classes: str) -> bool:
    module = modules.get(library)
    return module is not None and any(isinstance(value, getattr(module, name)) for name in classes)


def _ensure_one_dimension(keys: Any) -> None:
    if (dimensions := getattr(keys, "ndim", 1)) != 1:
        raise TypeError(
            f"a batch has one dimension, but this {type(keys).__name__} has {dimensions}; "
            "pass one column, a frame, or an iterable of tuples"
        )


def _in_parts(
    read: Callable[[slice], Part], row_count: int, step: int, fields: Sequence[str] | None = None
) -> Batch:
    def parts() -> Iterator[Part]:
        for start in range(0, row_count, step):
            yield read(slice(start, start + step))

    return Batch("parts", parts(), row_count, fields)


def _numpy_batch(array: Any) -> Batch:
    _ensure_one_dimension(array)
    if array.dtype.kind in "OT":
        return Batch("object column", array.tolist())
    names = array.dtype.names
    if names and len(names) == 1 and array.dtype[0].kind in "OV":
        return _numpy_batch(array[names[0]])
    step = max(1, _PART_BYTES // max(8, array.itemsize))
    return _in_parts(lambda rows: _numpy_part(array[rows]), len(array), step, names)


def _numpy_part(array: Any, nulls: Any = None) -> Part:
    numpy, kind = modules["numpy"], array.dtype.kind
    _ensure_one_dimension(array)
    if array.dtype.names is not None:
        return Part("record", [_numpy_part(array[name]) for name in array.dtype.names])
    if kind in "OT":
        return Part("objects", array.tolist())
    if _is(array, "numpy.ma", "MaskedArray"):
        nulls = numpy.ascontiguousarray(numpy.ma.getmaskarray(array))
    array, nanos = numpy.require(array, array.dtype.newbyteorder("="), "CAE"), None
    if kind in "Mf":
        nulls = numpy.isnan(array) if nulls is None else nulls | numpy.isnan(array)
    if nulls is not None and nulls.all():
        # Where every value is blank, pandas cannot know the type, and picks floats.
        return Part("u", numpy.zeros(len(array), "u1"), nulls=nulls)
    if kind == "M":
        array, nanos = ticks_of(array)
    elif kind not in "iuSUV":
        advice = READ_AS_INTEGERS if kind == "f" else "cast it to integers or strings"
        raise TypeError(f"a column of {array.dtype} does not hold keys; {advice}")
    return Part(kind, array, nanos, nulls if nulls is not None and nulls.any() else None)


def _pandas_batch(keys: Any) -> Batch:
    pandas = modules["pandas"]
    if isinstance(keys, pandas.MultiIndex):
        keys = keys.to_frame(index=False, allow_duplicates=True)
    if isinstance(keys, pandas.DataFrame):
        arrays = [column.array for _, column in keys.items()]
        if len(arrays) == 1 and _may_hold_records(arrays[0].dtype):
            return _pandas_batch(arrays[0])

        def read(rows: slice) -> Part:
            return Part("record", [_pandas_part(array[rows]) for array in arrays])

        return _in_parts(read, len(keys), _PART_ROWS, [*map(str, keys.columns)])
    array = getattr(keys, "array", keys)
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return Batch("arrow", array.__arrow_array__())
    if isinstance(array, pandas.arrays.NumpyExtensionArray):
        return _numpy_batch(modules["numpy"].asarray(array))
    return _in_parts(lambda rows: _pandas_part(array[rows]), len(array), _PART_ROWS)


def _may_hold_records(dtype: Any) -> bool:
    """A frame of one such column is read as that column, whose name would count as one field."""
    if _is(dtype, "pandas", "CategoricalDtype"):
        return _may_hold_records(dtype.categories.dtype)
    return any(name in str(dtype).lower() for name in ("object", "struct"))


def _pandas_part(array: Any) -> Part:
    pandas, numpy = modules["pandas"], modules["numpy"]
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        column = array.__arrow_array__()
        return Part("arrow", column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    if isinstance(array, pandas.arrays.IntegerArray):
        return _numpy_part(array.to_numpy(array.dtype.numpy_dtype, na_value=0), array.isna())
    if isinstance(array, pandas.arrays.DatetimeArray) and array.tz is not None:
        array = array.tz_convert(None)
    if isinstance(array, pandas.Categorical):
        entries = pandas.Series(array.categories.to_flat_index()).array
        codes = numpy.ascontiguousarray(array.codes)
        return Part("dictionary", codes, _pandas_part(entries), codes < 0)
    return _numpy_part(numpy.asarray(array))


def _is_exportable(keys: Any) -> bool:
    """Polars exports objects as addresses, and two other types in formats that are not Arrow's."""
    types = str(keys.dtypes if _is(keys, "polars", "DataFrame") else keys.dtype)
    return not any(name in types for name in ("Object", "Int128", "Null"))


def _polars_batch(keys: Any) -> Batch:
    if _is(keys, "polars", "Series") and _is(keys.dtype, "polars", "Struct"):
        keys = keys.struct.unnest()
    fields = keys.columns if _is(keys, "polars", "DataFrame") else None
    if fields and len(fields) == 1 and _may_hold_records(keys.dtypes[0]):
        return _polars_batch(keys.to_series())
    return _in_parts(lambda rows: _polars_part(keys[rows]), len(keys), _PART_ROWS, fields)


def _polars_part(keys: Any) -> Part:
    if _is(keys, "polars", "DataFrame"):
        return Part("record", [*map(_polars_part, keys.get_columns())])
    if _is_exportable(keys):
        return Part("arrow", keys.rechunk())
    if _is(keys.dtype, "polars", "Struct"):
        return _polars_part(keys.struct.unnest())
    return Part("objects", keys.to_list())
