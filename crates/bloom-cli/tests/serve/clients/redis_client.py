"""Uses redis-py. Arguments: the ports of an open server and of one with TLS and a password."""

import socket
import sys

import redis

open_port, secure_port = map(int, sys.argv[1:])


def error_of(call, *arguments):
    try:
        call(*arguments)
    except redis.RedisError as error:
        return error
    raise AssertionError("no error was raised")


def exercise(client):
    bf = client.bf()
    assert client.ping() and client.flushdb()
    assert bf.create("users", 0.0001, 1000, expansion=4)
    assert "item exists" in str(error_of(bf.reserve, "users", 0.01, 10))
    assert bf.add("users", "alice") == 1
    assert bf.madd("users", "alice", b"\xff\0", 7) == [0, 1, 1]
    assert bf.mexists("users", "7", "bob") == [1, 0]
    assert bf.insert("other", ["a"], capacity=5, error=0.001, noScale=True) == [1]
    assert bf.card("users") == 3
    info = bf.info("users")
    assert (info.capacity, info.insertedNum, info.expansionRate) == (1000, 3, 4)

    cursor, chunk = bf.scandump("users", 0)
    while cursor:
        assert bf.loadchunk("copy", cursor, chunk)
        cursor, chunk = bf.scandump("users", cursor)
    assert bf.exists("copy", "alice") == 1

    pipeline = client.pipeline()
    pipeline.bf().add("users", "carol").rename("users", "people").expire("people", 100)
    assert pipeline.pexpire("people", 10**9).execute() == [1, True, True, True]
    assert 10**8 < client.pttl("people") <= 10**9 and client.expireat("people", 2**33)
    assert client.copy("people", "twin") and not client.renamenx("twin", "people")
    assert client.memory_usage("twin") > info.size and client.delete("twin") == 1
    assert client.execute_command("BF.DEBUG", "people")[0] == b"size:4"
    assert client.execute_command("UNWATCH") and client.bgsave()
    assert sorted(client.scan_iter()) == [b"copy", b"other", b"people"]
    assert client.info()["cluster_enabled"] == 0 and client.info("keyspace")["db0"]["keys"] == 3
    assert "bf.add" in client.command()
    assert client.save() and client.delete("copy", "none") == 1


exercise(redis.Redis("127.0.0.1", open_port))
exercise(redis.Redis("127.0.0.1", open_port, protocol=2))

tls = {"host": "127.0.0.1", "port": secure_port, "ssl": True, "ssl_ca_certs": "cert.pem"}
stranger = redis.Redis(**tls, password="wrong", retry=None)
assert isinstance(error_of(stranger.ping), redis.AuthenticationError)
secure = redis.Redis(**tls, password="hunter2")
assert secure.bf().add("secrets", "alice") == 1
reader = redis.Redis(**tls, password="gatherer")
assert reader.bf().exists("secrets", "alice") == 1
assert isinstance(error_of(reader.bf().add, "secrets", "bob"), redis.exceptions.NoPermissionError)

# redis-py knows these two errors by their exact words.
needless = redis.Redis("127.0.0.1", open_port, password="any", protocol=2, retry=None)
assert isinstance(error_of(needless.ping), redis.AuthenticationError)
crowd = [socket.create_connection(("127.0.0.1", open_port)) for _ in range(20)]
refusal = error_of(redis.Redis("127.0.0.1", open_port, retry=None).ping)
assert isinstance(refusal, redis.exceptions.MaxClientsReachedError), refusal

# It sends all of this before it reads, and that is more than the sockets hold.
pipeline, message = secure.pipeline(transaction=False), b"m" * 10_000
for _ in range(3000):
    pipeline.echo(message)
assert pipeline.execute() == [message] * 3000
