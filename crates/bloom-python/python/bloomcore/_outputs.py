"""What the native module returns that is easier to make in Python."""

import functools
import importlib
from dataclasses import dataclass
from types import ModuleType


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """A filter's size and state."""

    capacity: int | None
    """The distinct keys that it was sized for. None if it was given an exact size."""
    rate: float | None
    """The ceiling on false positives that was asked for. None if it was given an exact size."""
    item_count: int
    """The keys added, repeats included."""
    estimated_distinct: float
    """The distinct keys, estimated from the bits."""
    estimated_rate: float
    """The chance, at the present fill, that an absent key is reported present."""
    is_full: bool
    """Whether it is past both its capacity and its rate."""
    byte_count: int
    """The memory that its storage takes."""
    bit_count: int
    """The number of bits."""
    set_bit_count: int
    """The number of bits that are set."""
    hash_count: int
    """The number of bits that each key sets."""


def as_bools(answers: bytearray) -> object:
    """Give a batch's answers as a NumPy array, or as a list where there is no NumPy."""
    numpy = _numpy()
    return numpy.frombuffer(answers, bool) if numpy else list(map(bool, answers))


@functools.cache
def _numpy() -> ModuleType | None:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None
