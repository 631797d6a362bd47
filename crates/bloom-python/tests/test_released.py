"""What commit 4bf600f pickled, and the programs of its manual. Never write these files again."""

import pickle
from pathlib import Path
from uuid import UUID

import pytest

GOLDEN = Path(__file__).parent / "golden" / "release-2"
KEYS = {
    "texts": ["alice", "Straße", "42", "007", b"\xff\0", str(UUID(int=7))],
    "integers": [0, 42, -5, 2**64 - 1],
    "mixed": ["alice", "43", 42, 2**100, UUID(int=7), ("a", 1), ("b", "2")],
}


@pytest.mark.parametrize("keys", KEYS)
@pytest.mark.parametrize(
    "kind", ["BloomFilter", "ScalableFilter", "CountingFilter", "WindowFilter", "StaticFilter"]
)
def test_a_pickle_holds_its_keys_and_takes_more(kind, keys):
    stored = pickle.loads((GOLDEN / "filters.pickle").read_bytes())[kind, keys]
    assert type(stored).__name__ == kind
    assert not any(stored.contains_many(["bob", 1, "1", ("a", 2)]))
    held = KEYS[keys]
    if kind != "StaticFilter":
        added = ["bob", 1, "2", ("a", 2)]
        stored.update(added)
        held = held + added
    for filter in stored, pickle.loads(pickle.dumps(stored)):
        assert all(key in filter for key in held)
        assert all(filter.contains_many(held))


def test_the_manuals_programs_run(python):
    assert python((GOLDEN / "manual.txt").read_text("utf-8") + "print('done')") == "done\n"
