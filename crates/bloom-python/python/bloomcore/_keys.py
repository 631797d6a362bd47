"""Turns the rarer types of key into those that the native module reads, or says why it cannot.

No data library is imported here: a value can be of its types only once the caller has done that.
"""

import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from sys import modules
from typing import Any

NANOS_IN = {
    "ns": 1,
    "us": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
    "D": 86400 * 10**9,
    "W": 7 * 86400 * 10**9,
}

READ_AS_INTEGERS = (
    'a float rounds ids past 2**53, so read them as integers or strings, as with dtype="Int64"'
)

_EPOCH = datetime(1970, 1, 1)
_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_DIGITS_IN_128_BITS = 39


@dataclass(slots=True)
class Instant:
    """A date or a time, as a key."""

    nanos: int
    """Since the Unix epoch."""


def stand_in(value: Any) -> object:
    """A plainer value that is the same key, or None for a null."""
    if pandas := modules.get("pandas"):
        if value is pandas.NA or value is pandas.NaT:
            return None
        if isinstance(value, pandas.Timestamp):
            return value.to_datetime64()
    if isinstance(value, datetime):
        epoch = _EPOCH if value.utcoffset() is None else _EPOCH_IN_UTC
        return Instant((value - epoch) // _MICROSECOND * NANOS_IN["us"])
    if isinstance(value, date):
        return Instant((value.toordinal() - _EPOCH.toordinal()) * NANOS_IN["D"])
    if isinstance(value, Decimal):
        return _from_decimal(value)
    if numpy := modules.get("numpy"):
        if isinstance(value, numpy.datetime64):
            ticks, nanos = ticks_of(value)
            return None if numpy.isnat(value) else Instant(int(ticks) * nanos)
        if isinstance(value, numpy.void):
            return tuple(value) if value.dtype.names else value.tobytes()
    if (pyarrow := modules.get("pyarrow")) and isinstance(value, pyarrow.Scalar):
        return _from_arrow_scalar(pyarrow, value)
    if is_bytes_like(value):
        return bytes(value)
    raise _not_a_key(value)


def ticks_of(times: Any) -> tuple[Any, int]:
    """NumPy's dates or times as integers, and the nanoseconds that one of those stands for."""
    unit, count = modules["numpy"].datetime_data(times.dtype)
    if unit in NANOS_IN:
        return times.view("i8"), count * NANOS_IN[unit]
    # Months and years vary in length. The other units are parts of a nanosecond.
    converted = times.astype("M8[D]" if unit in {"Y", "M", "generic"} else "M8[ns]")
    if (converted.astype(times.dtype).view("i8") != times.view("i8")).any():
        raise ValueError("a time is a key only if it is a whole number of nanoseconds")
    return ticks_of(converted)


def is_bytes_like(value: Any) -> bool:
    """Whether `value` is one run of bytes."""
    # NumPy's arrays and numbers have buffers too, but nobody means them as bytes.
    if hasattr(value, "dtype"):
        return isinstance(value, bytes)
    try:
        return memoryview(value).itemsize == 1
    except TypeError:
        return False


def _from_decimal(value: Decimal) -> int | None:
    if value.is_nan():
        return None
    if value.is_infinite() or value != value.to_integral_value():
        raise ValueError("a decimal is a key only if it is whole; format others as strings")
    if value and value.adjusted() >= _DIGITS_IN_128_BITS:
        raise OverflowError("a decimal key must fit 128 bits; use str(key) for larger ones")
    return int(value)


def _from_arrow_scalar(pyarrow: Any, value: Any) -> object:
    if not value.is_valid:
        return None
    if isinstance(value, pyarrow.TimestampScalar):
        return Instant(value.value * NANOS_IN[value.type.unit])
    if isinstance(value, pyarrow.StructScalar):
        return tuple(value.values())
    if isinstance(value, pyarrow.DictionaryScalar):
        return value.value
    return value.as_py()


def _not_a_key(value: Any) -> TypeError:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        advice = f"{READ_AS_INTEGERS}; format any other number as a str"
    elif isinstance(value, Mapping):
        advice = "pass a frame of its fields, or a tuple of them"
    elif isinstance(value, Iterable):
        advice = "use update or contains_many for a batch, or tuple(key) for one key"
    else:
        advice = "convert it to a str, bytes, int, UUID, datetime or a tuple of these"
    name = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
    return TypeError(f"{name} cannot be a key; {advice}")
