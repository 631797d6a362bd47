"""Fast Bloom filters that take columns, and share their files with Rust and the `bloom` command.

>>> seen = BloomFilter(1_000_000, 0.01)
>>> seen.add("alice")
True
>>> "alice" in seen, "bob" in seen
(True, False)
"""

from bloomcore._native import (
    BloomFilter,
    CountingFilter,
    Filter,
    FilterView,
    MutableFilter,
    ScalableFilter,
    StaticFilter,
    WindowFilter,
    __version__,
    from_bytes,
    load,
    open,
    view,
)
from bloomcore._outputs import Stats

__all__ = [
    "BloomFilter",
    "CountingFilter",
    "Filter",
    "FilterView",
    "MutableFilter",
    "ScalableFilter",
    "StaticFilter",
    "Stats",
    "WindowFilter",
    "__version__",
    "from_bytes",
    "load",
    "open",
    "view",
]
