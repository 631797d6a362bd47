from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from os import PathLike
from typing import (
    ClassVar,
    Protocol,
    Self,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    Unpack,
    final,
    type_check_only,
)
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Buffer, disjoint_base

from bloomcore._outputs import Stats

__all__ = [
    "BloomFilter",
    "CountingFilter",
    "Filter",
    "FilterView",
    "MutableFilter",
    "ScalableFilter",
    "StaticFilter",
    "WindowFilter",
    "__version__",
    "from_bytes",
    "load",
    "open",
    "set_threads",
    "view",
]

__version__: str

@type_check_only
class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...

@type_check_only
class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...

@type_check_only
class _Options(TypedDict, total=False):
    hash: str
    seed: int
    ignore_case: bool
    trim: bool
    integers: bool
    canonical: bool
    fast: bool
    overfill: bool

@type_check_only
class _ArrowScalar(Protocol):
    def as_py(self) -> object: ...

_Value: TypeAlias = str | Buffer | SupportsIndex | Decimal | UUID | date | np.datetime64 | np.void
_Key: TypeAlias = _Value | _ArrowScalar | tuple[_Key, ...]
_Keys: TypeAlias = Iterable[_Key] | _ArrowArray | _ArrowStream
# A list of bool where NumPy is not installed.
_Answers: TypeAlias = NDArray[np.bool_]
_Path: TypeAlias = str | PathLike[str]

@disjoint_base
class Filter:
    __hash__: ClassVar[None]  # type: ignore[assignment]
    @classmethod
    def load(cls, path: _Path) -> Self: ...
    @property
    def capacity(self) -> int | None: ...
    @property
    def rate(self) -> float | None: ...
    def __contains__(self, key: _Key, /) -> bool: ...
    def contains_many(self, keys: _Keys, /) -> _Answers: ...
    def stats(self) -> Stats: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    def copy(self) -> Self: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __bool__(self) -> bool: ...

class MutableFilter(Filter):
    overfill: bool
    @classmethod
    def like(cls, other: Self | FilterView, /) -> Self: ...
    def add(self, key: _Key, /) -> bool: ...
    def update(self, keys: _Keys, /) -> None: ...
    def add_many(self, keys: _Keys, /) -> _Answers: ...
    def clear(self) -> None: ...
    def __or__(self, other: Self | FilterView, /) -> Self: ...
    def __ror__(self, other: Self, /) -> Self: ...
    def __ior__(self, other: Self | FilterView, /) -> Self: ...
    def __and__(self, other: Self | FilterView, /) -> Self: ...
    def __rand__(self, other: Self, /) -> Self: ...
    def __iand__(self, other: Self | FilterView, /) -> Self: ...

@final
class BloomFilter(MutableFilter):
    def __new__(cls, capacity: int, rate: float = 0.01, **options: Unpack[_Options]) -> Self: ...
    @staticmethod
    def from_keys(keys: _Keys, rate: float = 0.01, **options: Unpack[_Options]) -> BloomFilter: ...

@final
class ScalableFilter(MutableFilter):
    def __new__(cls, capacity: int, rate: float = 0.01, **options: Unpack[_Options]) -> Self: ...

@final
class CountingFilter(MutableFilter):
    def __new__(cls, capacity: int, rate: float = 0.01, **options: Unpack[_Options]) -> Self: ...
    def remove(self, key: _Key, /) -> bool: ...
    def remove_many(self, keys: _Keys, /) -> _Answers: ...

@final
class WindowFilter(MutableFilter):
    def __new__(
        cls,
        capacity: int,
        rate: float = 0.01,
        *,
        window: timedelta | float,
        **options: Unpack[_Options],
    ) -> Self: ...
    @property
    def window(self) -> timedelta: ...
    def set_time(self, time: datetime | float, /) -> None: ...
    def follow_system_clock(self) -> None: ...

@final
class StaticFilter(Filter):
    @staticmethod
    def from_keys(keys: _Keys, rate: float = 0.01, **options: Unpack[_Options]) -> StaticFilter: ...

@final
class FilterView(Filter):
    def copy(self) -> Filter: ...  # type: ignore[override]
    def __copy__(self) -> Filter: ...  # type: ignore[override]
    def __deepcopy__(self, memo: object, /) -> Filter: ...  # type: ignore[override]

def load(path: _Path) -> Filter: ...
def open(path: _Path, *, mmap: bool = False) -> FilterView: ...
def from_bytes(data: Buffer, /) -> Filter: ...
def set_threads(count: int | None, /) -> None: ...
def view(data: Buffer, /) -> FilterView: ...
