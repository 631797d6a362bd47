import os
import signal
import subprocess
import sys
from datetime import timedelta

import pytest

from bloomcore import BloomFilter, CountingFilter, ScalableFilter, WindowFilter

# So low that no test meets a false positive, and answers can be compared exactly.
RATE = 1e-9

# A shell starts a background job with SIGINT ignored, and Python then installs no handler for it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def seen():
    return BloomFilter(100_000, RATE)


@pytest.fixture(params=[BloomFilter, ScalableFilter, CountingFilter, WindowFilter])
def make(request):
    """Makes an empty filter of each kind that takes keys."""
    window = {"window": timedelta(days=1)} if request.param is WindowFilter else {}
    return lambda capacity=10_000, **options: request.param(capacity, RATE, **window, **options)


@pytest.fixture(scope="session")
def command():
    return os.environ.get("BLOOM") or pytest.skip("BLOOM does not name the command")


@pytest.fixture
def bloom(command, tmp_path):
    """Runs the `bloom` command, and returns its output."""

    def run(*arguments, keys=""):
        options = {"input": keys, "text": True, "cwd": tmp_path}
        return subprocess.check_output([command, *arguments], **options)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter, and returns its output."""
    return lambda code: subprocess.check_output(
        [sys.executable, "-W", "error", "-c", code], text=True, cwd=tmp_path, timeout=120
    )
