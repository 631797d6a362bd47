"""Calls that mypy must accept, and calls that it must refuse: an unused ignore is an error."""

from datetime import timedelta
from typing import assert_type
from uuid import uuid4

import numpy as np

import bloomcore
from bloomcore import BloomFilter, StaticFilter, WindowFilter

seen = BloomFilter(1_000, 0.01, ignore_case=True)
assert_type(seen.add(("a", b"b", 1, np.int8(1), (uuid4(),))), bool)
assert_type(seen | seen.copy(), BloomFilter)
assert_type(seen.stats().capacity, int | None)
numbers = np.arange(5)
fresh = numbers[~seen.contains_many(numbers)]
recent = WindowFilter(1_000, window=timedelta(hours=1))
assert_type("a" in bloomcore.open("seen.bloom"), bool)
BloomFilter.load("seen.bloom").update(["a"])

seen.add(1.5)  # type: ignore[arg-type]
BloomFilter(1_000, ignorecase=True)  # type: ignore[call-arg]
StaticFilter.from_keys(["a"]).add("b")  # type: ignore[attr-defined]
