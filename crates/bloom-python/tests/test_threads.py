import _thread
import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bloomcore


def together(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(job) for job in jobs]]


def test_each_key_is_new_to_exactly_one_thread(make):
    keys = np.arange(100_000)
    seen = make(len(keys))
    answers = together(
        lambda: seen.add_many(keys),
        lambda: seen.add_many(keys[::-1])[::-1],
        lambda: seen.add_many(keys.tolist()),
        lambda: [seen.add(key) for key in keys.tolist()],
    )
    assert (np.sum(answers, axis=0) == 1).all()


def test_readers_see_old_keys_while_others_write(make):
    old = np.arange(5_000)
    seen = make(105_000)
    seen.update(old)

    def write():
        for new in np.arange(5_000, 105_000).reshape(50, -1):
            seen.update(new)
        return True

    assert all(
        together(
            write,
            lambda: all(seen.contains_many(old).all() for _ in range(20)),
            lambda: all(key in seen for key in old.tolist() * 5),
            lambda: all(seen.copy().contains_many(old).all() for _ in range(5)),
        )
    )


ENDLESS = {
    "column": lambda: np.broadcast_to(1, 2**50),
    "text column": lambda: np.broadcast_to("é" * 100_000, 2**30),
    "iterator": lambda: itertools.repeat("a"),
}


@pytest.mark.parametrize("keys", ENDLESS)
def test_another_thread_can_use_the_filter_and_press_ctrl_c(seen, keys):
    def interrupt():
        while not seen.stats().item_count:
            time.sleep(0.001)
        seen.add("meanwhile")
        _thread.interrupt_main()

    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        seen.update(ENDLESS[keys]())
    thread.join()
    assert "meanwhile" in seen


def test_filters_merged_into_each_other_do_not_deadlock(seen):
    other = seen.copy()
    seen.add("a")
    other.add("b")

    def merge(into, source):
        for _ in range(200):
            into |= source
            _ = into == source

    together(lambda: merge(seen, other), lambda: merge(other, seen))
    assert seen == other


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_can_use_a_filter_that_a_thread_had_at_the_fork(python):
    code = """
import os, signal, threading, warnings
import numpy as np
from bloomcore import BloomFilter
warnings.simplefilter("ignore")
seen, keys = BloomFilter(1000), np.broadcast_to(1, 2**50)
threading.Thread(target=seen.update, args=[keys], daemon=True).start()
while 1 not in seen:
    pass
for _ in range(5):
    if not os.fork():
        signal.alarm(10)
        os._exit(0 if seen.add("child") and 1 in seen else 1)
    print(os.wait()[1], flush=True)
os._exit(0)
"""
    assert python(code).split() == ["0"] * 5


def test_children_share_a_filter_that_is_read_on_demand(python, tmp_path):
    code = f"""
import os
import bloomcore
path, keys = {str(tmp_path / "large.bloom")!r}, range(2000)
seen = bloomcore.BloomFilter(20_000_000)
seen.update(keys)
seen.save(path)
opened = bloomcore.open(path)
for _ in range(8):
    if not os.fork():
        os._exit(0 if all(key in opened for key in keys) else 1)
for _ in range(8):
    print(os.wait()[1], flush=True)
"""
    assert python(code).split() == ["0"] * 8


def test_an_interpreter_that_keeps_the_gil_off_is_refused(python):
    code = """
import sys
sys._is_gil_enabled = lambda: False
try:
    import bloomcore
except ImportError as error:
    print(error)
"""
    assert "needs the GIL" in python(code)


def test_lookups_are_answered_during_a_save(tmp_path):
    seen = bloomcore.BloomFilter(20_000_000)
    seen.add("a")

    def is_answered_before_the_save_ends(folder):
        folder.mkdir()
        saver = threading.Thread(target=seen.save, args=[folder / "seen.bloom"])
        saver.start()
        while saver.is_alive() and not any(folder.iterdir()):
            pass
        assert "a" in seen
        assert all(seen.contains_many(["a"]))
        assert seen.capacity
        is_saving = not (folder / "seen.bloom").exists()
        saver.join()
        return is_saving

    # A save can end before this thread has its turn, but a lookup that waits always comes after it.
    assert any(is_answered_before_the_save_ends(tmp_path / str(attempt)) for attempt in range(20))
