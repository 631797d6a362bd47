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
    set_threads,
    view,
)
from bloomcore._native import open as open
from bloomcore._outputs import Stats

# Without `open`, which a star import would put in place of the built-in one.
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
    "set_threads",
    "view",
]
