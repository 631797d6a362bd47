"""A key that one interface added is found by all the others, wherever the filter is kept."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from uuid import UUID, uuid4

import pytest
import redis
import thriftpy2
from thriftpy2.rpc import client_context

import bloomcore
from bloomcore import BloomFilter

THRIFT = thriftpy2.load(str(Path(__file__).parents[2] / "bloom-thrift/bloom.thrift"), "a_thrift")

# The keys to add, and others that must stay absent.
KEYS = {
    "text": (["alice", "Straße", "007", "+8", "9.0"], ["bob", "7", "8", "9"]),
    "small": ([0, 7, 2**63 - 1], [1, "007", "+7"]),
    "negative": ([-5, -(2**63)], [5, "-05"]),
    "unsigned": ([2**63 + 1, 2**64 - 2], [2**63 + 2]),
    "wide": ([2**100, -(2**100), 2**128 - 1], [2**100 + 1]),
    "uuid": ([UUID(int=2**127 + 0xABCDEF)], [UUID(int=2**127)]),
    "record": ([("Ada", "Lovelace", 36, "a@b")], [("Ada", "Lovelace", 37, "a@b")]),
}

# Times have no one spelling as text, so only Python and the library can give them.
TIMES = [date(1969, 12, 31), datetime(2001, 9, 9, 1, 46, 40, 5), ("Ada", date(1970, 1, 3))]

# The library's side is `bloom-examples/tests/python_keys.rs`, which has these keys in Rust's types.
EVERY_KEY = [key for present, _ in KEYS.values() for key in present] + TIMES
SHARED_WITH_RUST = Path(__file__).parent / "golden/every-key.bloom"


@contextmanager
def serving(command, *arguments):
    """Runs `bloom serve` on a free port, and gives the port."""
    arguments = [command, "serve", *arguments, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = ""
            for line in server.stderr:
                said += line
                if address := re.search(r" on \S*127\.0\.0\.1:(\d+)", line):
                    yield int(address[1])
                    return
            pytest.fail(said)
        finally:
            server.terminate()
            server.stderr.read()


def wait_until_ready(port):
    with redis.Redis("127.0.0.1", port) as client:
        for _ in range(3000):
            try:
                return client.dbsize()
            except redis.ConnectionError:
                time.sleep(0.01)
    pytest.fail("the server did not start")


@pytest.fixture(scope="module")
def ports(command, tmp_path_factory):
    """Those of a server of a folder, and of a stock Redis."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        stock = probe.getsockname()[1]
    arguments = ["redis-server", "--bind", "127.0.0.1", "--port", str(stock), "--save", ""]
    with (
        serving(command, "--dir", tmp_path_factory.mktemp("folder")) as ours,
        subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            for port in ours, stock:
                wait_until_ready(port)
            yield {"folder": ours, "redis": stock}
        finally:
            server.terminate()


class Interfaces:
    """Each interface adds keys to the filter at a path or an address, or gives its answers."""

    def __init__(self, command, ports, folder):
        self.program, self.ports, self.folder = command, ports, folder

    def run(self, *arguments, lines=()):
        text = "".join(f"{line}\n" for line in lines)
        arguments = [self.program, *arguments]
        done = subprocess.run(arguments, input=text, capture_output=True, encoding="utf-8")
        assert done.returncode in (0, 1), done.stderr
        return done.stdout.splitlines()

    def new_place(self, home):
        if home == "file":
            return self.folder / f"{uuid4().hex}.bloom"
        return f"redis://127.0.0.1:{self.ports[home]}?filter={uuid4().hex}"

    def copy(self, source, home):
        place = self.new_place(home)
        if isinstance(source, Path) and home == "file":
            shutil.copy(source, place)
        else:
            self.run("copy", source, place)
        return place

    def python(self, verb, path, keys):
        seen = bloomcore.load(path)
        if verb == "add":
            seen.update(keys)
            return seen.save(path)
        answers = list(seen.contains_many(keys))
        assert answers == [key in bloomcore.open(path) for key in keys]
        return answers

    def command(self, verb, place, keys):
        if isinstance(keys[0], tuple):
            lines = [",".join(map(str, key)) for key in keys]
            options = ["--delimiter=,", *(f"--field={n + 1}" for n in range(len(keys[0])))]
        else:
            lines, options = [*map(str, keys)], []
        found = self.run("add" if verb == "add" else "check", place, *options, lines=lines)
        return [line in found for line in lines]

    def client(self, verb, address, keys):
        with redis.Redis("127.0.0.1", self.ports["folder"]) as client:
            call = client.bf().madd if verb == "add" else client.bf().mexists
            return [*map(bool, call(address.split("=")[1], *map(str, keys)))]

    def thrift(self, verb, place, keys):
        def call(client, key):
            if isinstance(key, tuple):
                return getattr(client, f"{verb}Persons")([THRIFT.Person(*key)])[0]
            if isinstance(key, int) and -(2**63) <= key < 2**63:
                return getattr(client, f"{verb}Integers")([key])[0]
            return getattr(client, f"{verb}Strings")([str(key)])[0]

        with (
            serving(self.program, place) as port,
            client_context(
                THRIFT.BloomFilterService, "127.0.0.1", port, socket_timeout=0
            ) as client,
        ):
            return [call(client, key) for key in keys]


ROUTES = [
    ("python", "file"),
    ("command", "file"),
    ("command", "folder"),
    ("command", "redis"),
    ("client", "folder"),
    ("thrift", "file"),
    ("thrift", "redis"),
]


def routes_for(kind):
    """A Redis client has no records."""
    return [route for route in ROUTES if (kind, route[0]) != ("record", "client")]


@pytest.fixture
def via(command, ports, tmp_path):
    return Interfaces(command, ports, tmp_path)


@pytest.mark.parametrize("canonical", [True, False], ids=["default", "no rule"])
@pytest.mark.parametrize("kind", KEYS)
def test_every_interface_finds_what_another_added(via, kind, canonical):
    present, absent = KEYS[kind]
    empty = via.new_place("file")
    BloomFilter(100, 1e-9, canonical=canonical).save(empty)

    # Routes that give the same file need to be asked only once.
    adders_by_file = {}
    for adder, home in routes_for(kind):
        place = via.copy(empty, home)
        getattr(via, adder)("add", place, present)
        adders_by_file.setdefault(via.copy(place, "file").read_bytes(), []).append((adder, home))

    wrong = []
    for data, adders in adders_by_file.items():
        (filled := via.new_place("file")).write_bytes(data)
        for asker, home in routes_for(kind):
            answers = getattr(via, asker)("contains", via.copy(filled, home), present + absent)
            if answers != [True] * len(present) + [False] * len(absent):
                wrong.append(f"added by {adders}, asked by {asker, home}: {answers}")
    assert not wrong, "\n".join(wrong)


def test_python_sets_the_bits_that_the_library_does():
    shared = bloomcore.load(SHARED_WITH_RUST)
    seen = BloomFilter.like(shared)
    seen.update(EVERY_KEY)
    assert seen == shared


@pytest.mark.parametrize("home", ["folder", "redis"])
def test_times_are_found_after_a_stay_on_a_server(via, home):
    returned = via.copy(via.copy(SHARED_WITH_RUST, home), "file")
    assert via.python("contains", returned, [*TIMES, date(1970, 1, 1)]) == [True] * 3 + [False]


def test_every_interface_makes_filters_with_the_rule(via):
    made = {home: via.new_place(home) for home in ("file", "folder", "redis")}
    for place in made.values():
        via.run("build", place, lines=["42"])
    made["client"] = via.new_place("folder")
    via.client("add", made["client"], [42])
    made["thrift"] = via.new_place("file")
    with serving(via.program, made["thrift"], "--create"):
        pass
    for maker, place in made.items():
        assert "canonical=False" not in repr(bloomcore.load(via.copy(place, "file"))), maker
