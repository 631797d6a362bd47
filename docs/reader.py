#!/usr/bin/env python3
"""Look keys up in a Bloom filter file whose strategy is XXH3, as format.md specifies.

Usage: reader.py FILTER < KEYS

Each line of KEYS is a JSON string, integer or list (a record). For each, this prints `true` if the key may
be present and `false` if it is not. A refused file or a bad key ends the run with one line on standard error.

Needs the `xxhash` package. Python's Unicode tables may be older than the format's, so a filter that ignores
case answers `true` for a key with a character that they lack: guessing its folding could miss a stored key.
"""

import json
import re
import struct
import sys
import time
import unicodedata
from collections import namedtuple

from xxhash import xxh3_64_intdigest as xxh3

MAGIC = b"\x89BLOOM\r\n"
LOG_FLAG = 1
PLAIN, SCALABLE, COUNTING, WINDOW = range(4)
IGNORE_CASE, TRIM, INTEGERS = 1, 2, 4
LINES, CLASSIC = range(2)
SYSTEM_CLOCK, CALLER_CLOCK = range(2)
PART_BYTES = 65536
REGION_LINES = 131008
U64 = 2**64 - 1
# Unicode's White_Space, spelled out because a bare str.strip() also drops U+001C to U+001F.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
WHITE_SPACE += "".join(map(chr, range(0x2000, 0x200B)))

Shape = namedtuple("Shape", "layout hash_count bit_count item_count")


class UnknownCharacter(Exception):
    """A text cannot be case-folded with this Python's Unicode tables."""


def require(condition, complaint):
    if not condition:
        raise ValueError(complaint)


def ceil_div(a, b):
    return -(-a // b)


def u64_bytes(number):
    return (number & U64).to_bytes(8, "little")


def leb128(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + leb128(number // 128)


def apply_rules(text, rules):
    """Return the text, or the integer, that the key rules make of a text."""
    if rules & TRIM:
        text = text.strip(WHITE_SPACE)
    # 2^127 has 39 digits. Leading zeros are skipped because int() refuses very long texts.
    if rules & INTEGERS and (match := re.fullmatch(r"([+-]?)0*([0-9]{1,39})", text)):
        if -(2**127) <= (number := int(match[1] + match[2])) < 2**127:
            return number
    if rules & IGNORE_CASE:
        if any(unicodedata.category(character) == "Cn" for character in text):
            raise UnknownCharacter
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    return text


def encode(key, rules, in_record=False):
    """Return the bytes that are hashed for a key."""
    if isinstance(key, list):
        return b"\xfb" + b"".join(encode(field, rules, in_record=True) for field in key) + b"\xfc"
    if isinstance(key, str):
        key = apply_rules(key, rules)
    if isinstance(key, str):  # Still a text: the rules did not make an integer of it.
        body = key.encode()
        prefix = b"\xfa" + leb128(len(body))
    else:
        require(isinstance(key, int), "a key must be a string, an integer or a list")
        require(-(2**127) <= key < 2**128, "the integer does not fit in 16 bytes")
        prefix, width = (b"\xf8", 8) if -(2**63) <= key < 2**64 else (b"\xf9", 16)
        body = key.to_bytes(width, "little", signed=key < 0)
    return prefix + body if in_record else body


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & U64
    x = (x ^ x >> 27) * 0x94D049BB133111EB & U64
    return x ^ x >> 31


def check_value(seed):
    check = 1  # XXH3 is well mixed, which is also why its hashes serve as digests unchanged.
    for length in 0, 3, 8, 13, 40, 100, 200, 256:
        check = (mix(check) + xxh3(bytes(range(length)), seed)) & U64
    return check


def place(draw):
    return draw * 0x9E3779B97F4A7C15 & U64


def scale(draw, n):
    return place(draw) * n >> 64


def draws(draw, count):
    for _ in range(count):
        yield draw
        draw = ((place(draw) << 32 | place(draw) >> 32) + 0x3C6EF372FE94F82B) & U64


def probes(shape, digest):
    """Yield the numbers of the bits that a key sets in a table of this shape."""
    if shape.layout == CLASSIC:
        yield from (scale(draw, shape.bit_count) for draw in draws(digest, shape.hash_count))
        return
    lines = shape.bit_count // 512
    regions = ceil_div(lines, REGION_LINES)
    size = lines // regions
    for index, draw in enumerate(draws(digest, shape.hash_count // 8)):
        line = scale(digest, lines) if index == 0 else scale(digest, regions) * size + scale(draw, size)
        pattern = (draw ^ draw >> 32) * 0xBB67AE8584CAA73B & U64
        yield from (512 * line + 64 * word + (pattern >> 8 * word) % 64 for word in range(8))


def read_header(data):
    """Return the header's bytes, once they are known to be intact and of this version."""
    require(data[:8] == MAGIC, "not a Bloom filter file: wrong magic")
    require(len(data) >= 20, "damaged: the header is cut short")
    version, flags, length = struct.unpack_from("<3I", data, 8)
    require(0 < length <= 65536 and length % 64 == 0, "damaged: impossible header length")
    require(len(data) >= length, "damaged: the header is cut short")
    header = bytes(data[:length])
    # Every version keeps this checksum, so checking it first tells damage from a newer file.
    require(header[-8:] == u64_bytes(xxh3(header[:-8])), "damaged: wrong header checksum")
    require(version == 1, f"unknown format version {version}")
    require(not flags & ~LOG_FLAG, f"unknown flag in {flags:#x}")
    require(not flags & LOG_FLAG, "a server's log holds newer keys, so only that server may answer")
    return header


def check_shapes(kind, shapes):
    for layout, hash_count, bit_count, _ in shapes:
        require(layout in (LINES, CLASSIC), f"unknown layout {layout}")
        require(hash_count in (range(8, 65, 8) if layout == LINES else range(1, 257)), "invalid hash count")
        unit = 512 * ceil_div(bit_count, 512 * REGION_LINES) if layout == LINES else 1
        require(bit_count > 0 and bit_count % unit == 0, "invalid bit count")
    if kind == SCALABLE:
        require({shape.layout for shape in shapes} == {LINES}, "invalid stages for a scalable filter")
    else:
        require(len(shapes) == (3 if kind == WINDOW else 1), "invalid number of tables")
        require(len({shape[:3] for shape in shapes}) == 1, "invalid window: its tables differ in shape")


def read_tables(data, header, sizes):
    """Return each table's bytes, once the file's length, its seal and every part are verified."""
    list_start = len(header) + sum(sizes)
    length = list_start + 8 * sum(ceil_div(size, PART_BYTES) for size in sizes) + 8
    require(len(data) == length, f"damaged: the file's length is {len(data)} bytes, not {length}")
    checksums, seal = data[list_start:-8], data[-8:]
    require(seal == u64_bytes(xxh3(checksums, xxh3(header))), "damaged: wrong seal over the checksums")
    tables, start = [], len(header)
    for size in sizes:
        tables.append(data[start : start + size])
        start += size
    parts = (table[at : at + PART_BYTES] for table in tables for at in range(0, len(table), PART_BYTES))
    require(checksums == b"".join(u64_bytes(xxh3(part)) for part in parts), "damaged: wrong table checksum")
    return tables


class Filter:
    """A verified filter file. `key in filter` says whether the key may be present."""

    def __init__(self, data):
        header = read_header(data)
        self.kind, self.rules, table_count = header[20:23]
        require(self.kind <= WINDOW, f"unknown kind {self.kind}")
        require(not self.rules & ~(IGNORE_CASE | TRIM | INTEGERS), f"unknown key rule in {self.rules:#x}")
        shapes_end = 72 + 24 * table_count
        name_start = shapes_end + (32 if self.kind == WINDOW else 0)
        require(name_start <= len(header) - 8, "invalid header: too short for its fields")
        name = header[name_start:-8].rstrip(b"\0").decode(errors="replace")
        require(name == "xxh3", f"the strategy is {name!r}, and only 'xxh3' is supported")
        self.seed, check = struct.unpack_from("<2Q", header, 32)
        require(check == check_value(self.seed), "wrong check value: the file's strategy hashes differently")
        if self.kind == WINDOW:
            self.window, self.time, self.period, self.clock = struct.unpack_from("<4Q", header, shapes_end)
            require(self.window > 0, "invalid window: its length is zero")
            require(self.period <= self.time // ceil_div(self.window, 2), "invalid window period")
            require(self.clock in (SYSTEM_CLOCK, CALLER_CLOCK), f"unknown clock {self.clock}")
        shapes = [Shape(*fields) for fields in struct.iter_unpack("<2I2Q", header[72:shapes_end])]
        check_shapes(self.kind, shapes)
        self.counter_bits = 4 if self.kind == COUNTING else 1  # A plain bit is a one-bit counter.
        sizes = [64 * self.counter_bits * ceil_div(shape.bit_count, 512) for shape in shapes]
        self.tables = list(zip(shapes, read_tables(memoryview(data), header, sizes)))

    def live_tables(self):
        if self.kind != WINDOW:
            return self.tables
        latest = max(self.time, time.time_ns()) if self.clock == SYSTEM_CLOCK else self.time
        now = latest // ceil_div(self.window, 2)
        return [table for age, table in enumerate(self.tables) if now - (self.period - age) < 3]

    def is_set(self, table, bit):
        """Say whether a bit's counter is above zero. A counter's bits lie in consecutive lines."""
        first = 512 * self.counter_bits * (bit // 512) + bit % 512
        return any(table[i // 8] >> i % 8 & 1 for i in range(first, first + 512 * self.counter_bits, 512))

    def __contains__(self, key):
        try:
            digest = xxh3(encode(key, self.rules), self.seed)
        except UnknownCharacter:
            return True
        return any(
            all(self.is_set(table, bit) for bit in probes(shape, digest))
            for shape, table in self.live_tables()
        )


def main():
    if len(sys.argv) != 2:
        sys.exit("usage: reader.py FILTER < KEYS")
    try:
        with open(sys.argv[1], "rb") as file:
            bloom = Filter(file.read())
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read the filter: {error}")
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            print("true" if json.loads(line.decode()) in bloom else "false")
        except (ValueError, RecursionError) as error:
            sys.exit(f"bad key on line {number}: {error}")


if __name__ == "__main__":
    main()
