import _thread
import copy
import errno
import gc
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import bloomcore
from bloomcore import BloomFilter, StaticFilter

OPENERS = {
    "load": bloomcore.load,
    "open": bloomcore.open,
    "map": lambda path: bloomcore.open(path, mmap=True),
    "from_bytes": lambda path: bloomcore.from_bytes(path.read_bytes()),
    "view": lambda path: bloomcore.view(memoryview(b"\0" + path.read_bytes())[1:]),
}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's own calls")


@pytest.fixture(params=OPENERS)
def opener(request):
    return OPENERS[request.param]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "seen.bloom"


def assert_reopens(seen, path, opener):
    seen.save(path)
    opened = opener(path)
    assert [key in opened for key in ("A", ("b", 1), 7, "c")] == [True, True, True, False]
    assert list(opened.contains_many(np.arange(4_000))) == [n < 2_000 for n in range(4_000)]
    assert opened.stats() == seen.stats()
    assert (opened.capacity, opened.rate) == (seen.capacity, seen.rate)
    assert opened
    assert "ignore_case=True" in repr(opened)


def test_every_kind_opens_in_every_way(make, path, opener):
    seen = make(ignore_case=True)
    seen.update(["a", ("b", 1), *range(2_000)])
    assert_reopens(seen, path, opener)


def test_a_static_filter_opens_in_every_way(path, opener):
    keys = ["a", ("b", 1), *range(2_000)]
    assert_reopens(StaticFilter.from_keys(keys, 1e-9, ignore_case=True), path, opener)


def test_a_class_loads_only_its_own_kind(seen, path):
    seen.save(path)
    assert BloomFilter.load(path) == bloomcore.MutableFilter.load(path) == seen
    with pytest.raises(ValueError, match="a BloomFilter, not a CountingFilter"):
        bloomcore.CountingFilter.load(path)


def test_a_view_borrows_its_buffer(seen):
    seen.add("a")
    data = bytearray(seen.to_bytes())
    view = bloomcore.view(data)
    with pytest.raises(BufferError):
        data.clear()
    assert "a" in view
    del view
    gc.collect()
    data.clear()


def test_a_view_is_read_only(seen, path):
    seen.save(path)
    view = bloomcore.open(path)
    assert not hasattr(view, "add")
    view.copy().add("a")
    assert "a" not in view


def test_what_was_opened_can_be_copied_saved_and_pickled(make, path, opener):
    seen = make()
    seen.update(range(100))
    seen.save(path)
    opened = opener(path)
    opened.save(other_path := path.with_name("other.bloom"))
    for twin in (
        opened.copy(),
        copy.deepcopy(opened),
        pickle.loads(pickle.dumps(opened)),
        bloomcore.from_bytes(opened.to_bytes()),
        bloomcore.load(other_path),
    ):
        assert type(twin) is type(seen)
        assert twin == opened == seen
    assert opened != make()


def test_what_was_opened_can_be_merged_in(seen, path, opener):
    other = seen.copy()
    other.update(["a", "b"])
    other.save(path)
    seen.update(["b", "c"])
    assert list((seen & opener(path)).contains_many([*"abc"])) == [False, True, False]
    seen |= opener(path)
    assert seen.contains_many([*"abc"]).all()


@pytest.mark.parametrize("mmap", [False, True])
def test_a_view_is_never_copied_from_another_file(path, mmap):
    (old := StaticFilter.from_keys(["old"], 1e-9)).save(path)
    view = bloomcore.open(path, mmap=mmap)
    StaticFilter.from_keys(["new"], 1e-9).save(path)
    assert view.copy() == old
    assert "old" in view


def test_a_buffer_that_changes_under_its_view_causes_no_panic(capfd):
    data = bytearray(StaticFilter.from_keys(range(10_000)).to_bytes())
    view = bloomcore.view(data)
    data[:] = b"\x20" * len(data)
    assert list(view.contains_many(range(100))) == [key in view for key in range(100)]
    with pytest.raises(ValueError, match=r"damaged|not a Bloom filter"):
        view.copy()
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"alice\n" * 100,
        lambda data: data[:-1],
        lambda data: data + b"\0",
        lambda data: data[:9_000] + b"\1" + data[9_001:],
    ],
    ids=["empty", "text", "cut", "extended", "changed"],
)
def test_a_damaged_file_is_refused(seen, path, opener, damage):
    path.write_bytes(damage(seen.to_bytes()))
    with pytest.raises(ValueError, match=r"damaged|not a Bloom filter"):
        opener(path).contains_many(range(1_000))


def test_the_systems_errors_are_the_usual_ones(seen, tmp_path):
    missing = tmp_path / "nowhere" / "seen.bloom"
    for call in bloomcore.load, bloomcore.open, seen.save:
        with pytest.raises(FileNotFoundError) as caught:
            call(missing)
        assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(missing))
    with pytest.raises(BufferError):
        bloomcore.view(memoryview(seen.to_bytes())[::2])


@on_linux
def test_ctrl_c_ends_the_wait_for_another_writer(seen, path):
    import fcntl

    with path.with_name(".seen.bloom.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        threading.Timer(0.2, _thread.interrupt_main).start()
        with pytest.raises(KeyboardInterrupt):
            seen.save(path)
    assert not path.exists()


def test_keys_that_rust_stored_are_found(opener):
    record = ("Ada", "Lovelace", 36, ("nested",), ())
    keys = [" Straße ", "0042", b"\xff\0", -1, 2**128 - 1, record]
    golden = Path(__file__).parents[2] / "bloom-strategies" / "tests" / "golden"
    for kind in "plain", "scalable", "counting":
        assert opener(golden / f"{kind}-xxh3.bloom").contains_many(keys).all()


@pytest.mark.parametrize("eight", [8, np.int8(8)], ids=["int", "numpy"])
@pytest.mark.parametrize("add", [BloomFilter.add, lambda seen, key: seen.update([key])])
def test_the_command_finds_our_texts_and_integers(bloom, path, add, eight):
    seen = BloomFilter(10, 1e-9, ignore_case=True)
    add(seen, "Zoë")
    add(seen, eight)
    seen.save(path)
    assert bloom("check", path, keys="ZOË\nbob\n8\n9\n") == "ZOË\n8\n"


def test_we_read_the_commands_files(bloom, path, opener):
    bloom("build", path, "--rate", "1e-9", keys="Zoë\n8\n")
    assert list(opener(path).contains_many(["Zoë", "bob", "8"])) == [True, False, True]


def test_the_command_adds_to_our_integers(bloom, path):
    for canonical in True, False:
        seen = BloomFilter(100, 1e-9, canonical=canonical)
        seen.add(1)
        seen.save(path)
        bloom("add", path, "-k", "42")
        assert 42 in bloomcore.load(path)
