"""Works out how the native module should read a batch, and why a value is not a key.

No data library is imported here: a value can be one of its columns only once the caller has.
"""

import math
import numbers
import sys
from array import array as typed_array
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple


class Batch(NamedTuple):
    """Keys in a form that the native module reads."""

    form: Literal["objects", "numpy", "arrow array", "arrow stream"]
    data: object
    nulls: object = None
    """For a column of objects, those that mark a null. For a NumPy array, its mask."""


def classify(keys: Any) -> Batch:
    """Find the form that reads `keys` with the least copying."""
    if isinstance(keys, str) or (_is_bytes_like(keys) and not isinstance(keys, typed_array)):
        raise TypeError(
            f"a batch is an iterable of keys, but this {type(keys).__name__} is one key; "
            "put it in a list"
        )
    if (dimensions := getattr(keys, "ndim", 1)) != 1:
        raise TypeError(
            f"a batch has one dimension, but this {type(keys).__name__} has {dimensions}; "
            "pass one column, or an iterable of tuples"
        )
    if (numpy := sys.modules.get("numpy")) and isinstance(keys, numpy.ndarray):
        return _from_numpy(numpy, keys)
    if (pandas := sys.modules.get("pandas")) and isinstance(
        keys, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        return _from_pandas(pandas, keys)
    if (
        (polars := sys.modules.get("polars"))
        and isinstance(keys, polars.Series)
        # Polars exports objects as their addresses, and 128-bit integers in a format of its own.
        and str(keys.dtype) in {"Object", "Int128", "UInt128"}
    ):
        return _from_objects(keys.to_list())
    if hasattr(keys, "__arrow_c_array__"):
        return Batch("arrow array", keys.__arrow_c_array__())
    if hasattr(keys, "__arrow_c_stream__"):
        return Batch("arrow stream", keys.__arrow_c_stream__())
    return Batch("objects", keys)


def _is_bytes_like(value: Any) -> bool:
    # NumPy's arrays and numbers have buffers too, but nobody means them as bytes.
    if hasattr(value, "dtype"):
        return isinstance(value, bytes)
    try:
        return memoryview(value).itemsize == 1
    except TypeError:
        return False


def _from_numpy(numpy: Any, array: Any, mask: Any = None) -> Batch:
    if array.dtype.kind in "OT" or array.size == 0:
        return _from_objects(array.tolist())
    if array.dtype.kind not in "iuSU":
        raise TypeError(
            f"a column of {array.dtype} does not hold keys; cast it to integers or strings"
            + (' (in pandas, astype("Int64") keeps the nulls)' if array.dtype.kind == "f" else "")
        )
    if (masked := sys.modules.get("numpy.ma")) and masked.is_masked(array):
        mask = masked.getmaskarray(array)
    return Batch("numpy", numpy.asarray(array), mask)


def _from_pandas(pandas: Any, column: Any) -> Batch:
    numpy = sys.modules["numpy"]
    if isinstance(column, pandas.MultiIndex):
        return _from_objects(column.tolist())
    array = getattr(column, "array", column)
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return classify(array.__arrow_array__())
    if isinstance(array, pandas.arrays.IntegerArray):
        values = array.to_numpy(array.dtype.numpy_dtype, na_value=0)
        mask = array.isna()
        return _from_numpy(numpy, values, mask if mask.any() else None)
    if isinstance(array, pandas.Categorical):
        # A conversion of the whole column would turn integers into floats if one were null.
        entries = numpy.append(array.categories.to_numpy(object), None)
        return _from_numpy(numpy, entries[array.codes])
    return _from_numpy(numpy, numpy.asarray(array))


def _from_objects(column: list[object]) -> Batch:
    pandas = sys.modules.get("pandas")
    return Batch("objects", column, (None, pandas.NA, pandas.NaT) if pandas else (None,))


def bytes_of(value: Any) -> bytes:
    """Copy a bytes-like key. Any other value is not a key at all, and the error says what to do."""
    if _is_bytes_like(value):
        return bytes(value)
    if isinstance(value, float) and math.isnan(value):
        advice = "NaN marks a null: leave it out, or pass a column, whose nulls are skipped"
    elif value is None:
        advice = "leave it out, or pass a column, whose nulls are skipped"
    elif isinstance(value, numbers.Real):
        advice = "use int(key) if it is whole, or else format it as a str"
    elif isinstance(value, Iterable):
        advice = "use update or contains_many for a batch, or tuple(key) for one key"
    else:
        advice = "convert it to a str, bytes, int, UUID or a tuple of these"
    name = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
    raise TypeError(f"{'None' if value is None else name} cannot be a key; {advice}")
