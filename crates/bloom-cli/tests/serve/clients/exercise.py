"""Calls every method in every dialect. Arguments: the ports of a roomy filter and a tiny one."""

import itertools
import sys

from thrift.protocol.TBinaryProtocol import TBinaryProtocol, TBinaryProtocolAccelerated
from thrift.protocol.TCompactProtocol import TCompactProtocol, TCompactProtocolAccelerated
from thrift.Thrift import TApplicationException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport

import bloom.BloomFilterService as present
import original.BloomFilterService as original

PROTOCOLS = {
    "binary": (TBinaryProtocol, TBinaryProtocolAccelerated),
    "compact": (TCompactProtocol, TCompactProtocolAccelerated),
}
TRANSPORTS = {"buffered": TBufferedTransport, "framed": TFramedTransport}


def connect(service, port, protocol, transport):
    socket = TSocket("127.0.0.1", int(port))
    socket.setTimeout(60_000)
    socket.open()
    return service.Client(protocol(transport(socket)))


def raised(kind, call):
    try:
        call()
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__} was raised")


def check_keys(old, new, name, number):
    zoe = original.Person("Zoë", "Ng", 41, name)
    assert not old.contain(zoe)
    assert old.add(zoe) is None
    assert old.contain(zoe) and new.containsPerson(present.Person("Zoë", "Ng", 41, name))

    text, blob = f"{name} ß", bytes([0xFF, number, 0])
    for one, many, key, other in [
        ("String", "Strings", text, name),
        ("Binary", "Binaries", blob, blob + b"\0"),
        ("Integer", "Integers", -number, number << 40),
        ("Person", "Persons", present.Person(email=name), present.Person(firstName=name)),
    ]:
        assert not getattr(new, "contains" + one)(key)
        assert getattr(new, "add" + one)(key)
        assert getattr(new, "contains" + many)([key, other] * 20) == [True, False] * 20
        assert getattr(new, "add" + many)([key, other, other]) == [False, True, False]
        assert getattr(new, "add" + many)([]) == []
    assert old.contain(original.Person("", "", 0, name))
    assert new.containsBinary(text.encode()) and new.containsString("from-the-shell")

    stats = new.stats()
    assert (stats.capacity, stats.rate, stats.strategy) == (100_000, 1e-9, "xxh3")
    assert stats.itemCount == 1 + 17 * number and not stats.isFull
    assert abs(stats.estimatedDistinct - (1 + 9 * number)) < 1
    assert stats.bitCount == 8 * stats.byteCount and stats.hashCount > 0
    assert 0 < stats.estimatedRate < 1e-9

    assert "not set" in raised(TApplicationException, lambda: old.add(None)).message
    assert old.contain(zoe)
    too_many = raised(TApplicationException, lambda: new.addIntegers([1] * 100_001))
    assert "limit of 100000" in too_many.message


def check_full(old, new):
    people = [original.Person(age=age) for age in range(1000)]
    refusal = raised(TApplicationException, lambda: [old.add(person) for person in people])
    assert "full" in refusal.message
    assert all(old.contain(person) for person in people[:10])
    assert "full" in raised(present.FilterFull, lambda: new.addIntegers(range(1000))).reason
    assert new.stats().isFull


roomy, tiny = sys.argv[1:]
for number, (encoding, framing) in enumerate(itertools.product(PROTOCOLS, TRANSPORTS), 1):
    (pure, accelerated), transport = PROTOCOLS[encoding], TRANSPORTS[framing]

    def clients(port):
        return connect(original, port, pure, transport), connect(present, port, accelerated, transport)

    check_keys(*clients(roomy), f"{encoding}-{framing}", number)
    check_full(*clients(tiny))
