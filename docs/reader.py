#!/usr/bin/env python3
"""Reads a filter file that uses XXH3, as format.md specifies it. Needs the `xxhash` package.

    reader.py FILTER < KEYS

Each line of KEYS is a JSON string, integer or list (a record). For each, this prints `true` if
the key may be present and `false` if it is not.
"""

import json
import re
import struct
import sys
import time
import unicodedata

from xxhash import xxh3_64_intdigest as xxh3

MASK = 2**64 - 1
PLAIN, SCALABLE, COUNTING, WINDOW = range(4)
LINES, CLASSIC = range(2)
IGNORE_CASE, TRIM, INTEGERS = 1, 2, 4
PART = 65536
# Python's own idea of white space also takes in U+001C to U+001F.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def require(condition, problem):
    if not condition:
        raise ValueError(problem)


def ceil_div(a, b):
    return -(-a // b)


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def check_value(seed):
    check = 1
    for length in 0, 3, 8, 13, 40, 100, 200, 256:
        check = mix(check) + xxh3(bytes(range(length)), seed) & MASK
    return check


def leb128(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + leb128(number >> 7)


def apply_rules(text, rules):
    if rules & TRIM:
        text = text.strip(WHITE_SPACE)
    if rules & INTEGERS and (match := re.fullmatch("([+-]?)0*([0-9]{1,39})", text)):
        if -(2**127) <= (integer := int(match[1] + match[2])) < 2**127:
            return integer
    if rules & IGNORE_CASE:
        return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    return text


def encode(key, rules):
    """The key's tag as a field of a record, and its bytes."""
    if isinstance(key, str):
        key = apply_rules(key, rules)
    if isinstance(key, str):
        return b"\xfa" + leb128(len(key.encode())), key.encode()
    if isinstance(key, int):
        tag, length = (b"\xf8", 8) if -(2**63) <= key < 2**64 else (b"\xf9", 16)
        return tag, (key % 256**length).to_bytes(length, "little")
    require(isinstance(key, (list, tuple)), "a key is a string, an integer or a list")
    return b"", b"\xfb" + b"".join(b"".join(encode(field, rules)) for field in key) + b"\xfc"


def place(draw):
    return draw * 0x9E3779B97F4A7C15 & MASK


def scale(draw, count):
    return place(draw) * count >> 64


def draws(draw, count):
    for _ in range(count):
        yield draw
        draw = (place(draw) << 32 | place(draw) >> 32) + 0x3C6EF372FE94F82B & MASK


def bits_of(digest, layout, hash_count, bit_count):
    if layout == CLASSIC:
        yield from (scale(draw, bit_count) for draw in draws(digest, hash_count))
        return
    lines = bit_count // 512
    regions = ceil_div(lines, 131008)
    size = lines // regions
    for index, draw in enumerate(draws(digest, hash_count // 8)):
        line = scale(digest, regions) * size + scale(draw, size) if index else scale(digest, lines)
        pattern = (draw ^ draw >> 32) * 0xBB67AE8584CAA73B & MASK
        yield from (512 * line + 64 * word + (pattern >> 8 * word) % 64 for word in range(8))


class Filter:
    """A checked file's bytes. Ask it `key in filter`."""

    def __init__(self, data):
        require(data[:8] == b"\x89BLOOM\r\n" and len(data) >= 128, "not a filter")
        version, flags, length, kind, self.rules, count = struct.unpack_from("<3I3B", data, 8)
        header = data[:length]
        require(header[-8:] == struct.pack("<Q", xxh3(header[:-8])), "damaged header")
        require(version == 1 and flags < 2 and kind < 4 and self.rules < 8, "too new")
        require(flags == 0, "a log belongs to this filter")

        shapes = [struct.unpack_from("<2IQ", header, 72 + 24 * table) for table in range(count)]
        require(all(layout in (LINES, CLASSIC) for layout, _, _ in shapes), "too new")
        offset, self.timing = 72 + 24 * count, None
        if kind == WINDOW:
            offset, self.timing = offset + 32, struct.unpack_from("<4Q", header, offset)
        self.seed, check = struct.unpack_from("<2Q", header, 32)
        name = header[offset:-8].rstrip(b"\0")
        require(name == b"xxh3" and check == check_value(self.seed), "not made with XXH3")

        self.planes = 4 if kind == COUNTING else 1
        self.tables, checksums, start = [], bytearray(), length
        for layout, hash_count, bit_count in shapes:
            end = start + ceil_div(bit_count, 512) * 64 * self.planes
            require(end <= len(data), "cut short")
            table, start = memoryview(data)[start:end], end
            self.tables.append(((layout, hash_count, bit_count), table))
            for part in range(0, len(table), PART):
                checksums += struct.pack("<Q", xxh3(table[part : part + PART]))
        seal = struct.pack("<Q", xxh3(checksums, xxh3(header)))
        require(data[start:] == checksums + seal, "damaged")

    def __contains__(self, key):
        digest = xxh3(encode(key, self.rules)[1], self.seed)
        return any(
            all(self.is_set(table, bit) for bit in bits_of(digest, *shape))
            for shape, table in self.live_tables()
        )

    def is_set(self, table, bit):
        first = bit // 512 * 512 * self.planes + bit % 512
        return any(table[first // 8 + 64 * plane] >> bit % 8 & 1 for plane in range(self.planes))

    def live_tables(self):
        if self.timing is None:
            return self.tables
        window, saved_time, period, is_supplied = self.timing
        now = (saved_time if is_supplied else max(time.time_ns(), saved_time)) // ceil_div(window, 2)
        return [table for age, table in enumerate(self.tables) if now - (period - age) < 3]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        with open(sys.argv[1], "rb") as file:
            stored = Filter(file.read())
        for line in sys.stdin.buffer:
            print(json.dumps(json.loads(line) in stored))
    except (OSError, ValueError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
