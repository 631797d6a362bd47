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
PLAIN, SCALABLE, COUNTING, WINDOW, STATIC = range(5)
IGNORE_CASE, TRIM, INTEGERS, CANONICAL = 1, 2, 4, 8
LINES, CLASSIC, SPLIT = range(3)
SYSTEM_CLOCK, CALLER_CLOCK = range(2)
PART_BYTES = 65536
REGION_LINES = 131008
SALTS = 0x47B6137B, 0x44974D91, 0x8824AD5B, 0xA2B7289D, 0x705495C7, 0x2DF1424B, 0x9EFC4947, 0x5C6BFB31
U64 = 2**64 - 1
# Unicode's White_Space, spelled out because a bare str.strip() also drops U+001C to U+001F.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
WHITE_SPACE += "".join(map(chr, range(0x2000, 0x200B)))

Shape = namedtuple("Shape", "layout hash_count bit_count")
Shard = namedtuple("Shard", "width starts offset")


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
    """Return the text, the integer or the bytes of a UUID that the key rules make of a text."""
    if rules & TRIM:
        text = text.strip(WHITE_SPACE)
    # 2^127 has 39 digits. Leading zeros are skipped because int() refuses very long texts.
    match = rules & INTEGERS and re.fullmatch(r"([+-]?)0*([0-9]{1,39})", text)
    if match and -(2**127) <= (number := int(match[1] + match[2])) < 2**127:
        return number
    if rules & IGNORE_CASE:
        if any(unicodedata.category(character) == "Cn" for character in text):
            raise UnknownCharacter
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    if rules & CANONICAL:
        if re.fullmatch("0|-?[1-9][0-9]{0,38}", text) and -(2**127) <= int(text) < 2**128:
            return int(text)
        if re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text):
            return bytes.fromhex(text.replace("-", ""))
    return text


def encode(key, rules, in_record=False):
    """Return the bytes that are hashed for a key."""
    if isinstance(key, list):
        return b"\xfb" + b"".join(encode(field, rules, in_record=True) for field in key) + b"\xfc"
    if isinstance(key, str):
        key = apply_rules(key, rules)
    if isinstance(key, (str, bytes)):
        body = key.encode() if isinstance(key, str) else key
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


def block_bits(shape):
    return 256 if shape.layout == SPLIT else 512


def region_count(shape):
    return ceil_div(shape.bit_count, 512 * REGION_LINES)


def probes(shape, digest):
    """Yield the numbers of the bits that a key sets in a table of this shape."""
    if shape.layout == CLASSIC:
        yield from (scale(draw, shape.bit_count) for draw in draws(digest, shape.hash_count))
        return
    blocks, regions = shape.bit_count // block_bits(shape), region_count(shape)
    size = blocks // regions
    for index, draw in enumerate(draws(digest, shape.hash_count // 8)):
        first, n = (0, blocks) if index == 0 else (scale(digest, regions) * size, size)
        block = first + scale(draw, n)
        if shape.layout == SPLIT:
            pattern = (place(draw) * n & U64) >> 32
            for lane, salt in enumerate(SALTS):
                yield 256 * block + 32 * lane + 31 - (pattern * salt % 2**32 >> 27)
        else:
            pattern = (draw ^ draw >> 32) * 0xBB67AE8584CAA73B & U64
            yield from (512 * block + 64 * lane + (pattern >> 8 * lane) % 64 for lane in range(8))


def read_header(data):
    """Return the header's bytes, once they are known to be intact and of a known version."""
    require(data[:8] == MAGIC, "not a Bloom filter file: wrong magic")
    require(len(data) >= 20, "damaged: the header is cut short")
    version, flags, length = struct.unpack_from("<3I", data, 8)
    require(0 < length <= 65536 and length % 64 == 0, "damaged: impossible header length")
    require(len(data) >= length, "damaged: the header is cut short")
    header = bytes(data[:length])
    # Every version keeps this checksum, so checking it first tells damage from a newer file.
    require(header[-8:] == u64_bytes(xxh3(header[:-8])), "damaged: wrong header checksum")
    require(version in (1, 2, 3), f"unknown format version {version}")
    require(not flags & ~LOG_FLAG, f"unknown flag in {flags:#x}")
    require(not flags & LOG_FLAG, "a server's log holds newer keys, so only that server may answer")
    return header


def read_words(header, start, count):
    require(start + 8 * count <= len(header) - 8, "invalid header: too short for its fields")
    return struct.unpack_from(f"<{count}Q", header, start)


def read_shapes(parameters):
    """Return the shapes of the tables that these parameters describe, three to each."""
    shapes = [Shape(a % 2**32, a >> 32, b) for a, b in zip(parameters[::3], parameters[1::3], strict=True)]
    for shape in shapes:
        require(shape.layout in (LINES, CLASSIC, SPLIT), f"unknown layout {shape.layout}")
        is_classic = shape.layout == CLASSIC
        require(shape.hash_count in (range(1, 257) if is_classic else range(8, 65, 8)), "invalid hash count")
        unit = 1 if is_classic else 512 * region_count(shape)
        require(shape.bit_count > 0 and shape.bit_count % unit == 0, "invalid bit count")
    return shapes


def counter_bits(kind):
    return 4 if kind == COUNTING else 1  # A plain bit is a one-bit counter.


def table_bytes(kind, shape):
    return 64 * counter_bits(kind) * ceil_div(shape.bit_count, 512)


def read_fields(header):
    """Return the lengths of the sections, the parameters and the strategy's name."""
    sections, parameters, name = struct.unpack_from("<3H", header, 72)
    words = read_words(header, 80, sections + parameters)
    return words[:sections], words[sections:], header[80 + 8 * len(words) : -8][:name]


def read_version_1_fields(header, kind):
    """Return what `read_fields` would for the same filter in version 2."""
    require(kind != STATIC, "invalid kind for version 1")
    tables = header[22]
    parameters = read_words(header, 72, 3 * tables + (4 if kind == WINDOW else 0))
    shapes = read_shapes(parameters[: 3 * tables])
    require(all(shape.layout != SPLIT for shape in shapes), "invalid layout for version 1")
    sizes = [table_bytes(kind, shape) for shape in shapes] + ([0] if kind == COUNTING else [])
    unused = {SCALABLE: (0, 0), WINDOW: (0,)}.get(kind, ())
    return sizes, parameters + unused, header[72 + 8 * len(parameters) : -8].rstrip(b"\0")


def read_sections(data, header, sizes):
    """Return each section's bytes, once the file's length, its seal and every part are verified."""
    list_start = len(header) + sum(sizes)
    length = list_start + 8 * sum(ceil_div(size, PART_BYTES) for size in sizes) + 8
    require(len(data) == length, f"damaged: the file's length is {len(data)} bytes, not {length}")
    checksums, seal = data[list_start:-8], data[-8:]
    require(seal == u64_bytes(xxh3(checksums, xxh3(header))), "damaged: wrong seal over the checksums")
    sections, start = [], len(header)
    for size in sizes:
        sections.append(data[start : start + size])
        start += size
    parts = (whole[at : at + PART_BYTES] for whole in sections for at in range(0, len(whole), PART_BYTES))
    require(checksums == b"".join(u64_bytes(xxh3(part)) for part in parts), "damaged: a part's checksum")
    return sections


class Tables:
    """The digests in a plain, scalable, counting or window filter."""

    def __init__(self, version, kind, sections, parameters):
        self.kind = kind
        count = {SCALABLE: max(len(sections), 1), WINDOW: 3}.get(kind, 1)
        require(len(sections) == count + (kind == COUNTING), "invalid number of sections")
        others = {SCALABLE: 3 if version >= 3 else 2, WINDOW: 5}.get(kind, 0)
        require(len(parameters) == 3 * count + others, "invalid number of parameters")
        shapes = read_shapes(parameters[: 3 * count])
        self.tables = list(zip(shapes, sections[:count], strict=True))
        for shape, table in self.tables:
            require(len(table) == table_bytes(kind, shape), "invalid length of a table")
        if kind == WINDOW:
            window, self.time, self.period, self.clock, _ = parameters[3 * count :]
            require(len(set(shapes)) == 1, "invalid window: its tables differ in shape")
            require(window > 0, "invalid window: its length is zero")
            self.period_length = ceil_div(window, 2)
            require(self.period <= self.time // self.period_length, "invalid window period")
            require(self.clock in (SYSTEM_CLOCK, CALLER_CLOCK), f"unknown clock {self.clock}")

    def live_tables(self):
        if self.kind != WINDOW:
            return self.tables
        latest = max(self.time, time.time_ns()) if self.clock == SYSTEM_CLOCK else self.time
        now = latest // self.period_length
        return [table for age, table in enumerate(self.tables) if now - (self.period - age) < 3]

    def is_set(self, shape, table, bit):
        """Say whether a bit's counter is above zero. A counter's bits lie in consecutive blocks."""
        block, planes = block_bits(shape), counter_bits(self.kind)
        first = planes * block * (bit // block) + bit % block
        return any(table[i // 8] >> i % 8 & 1 for i in range(first, first + planes * block, block))

    def __contains__(self, digest):
        return any(
            all(self.is_set(shape, table, bit) for bit in probes(shape, digest))
            for shape, table in self.live_tables()
        )


class Ribbon:
    """The digests in a static filter."""

    def __init__(self, sections, parameters):
        require(len(sections) == 2 and not parameters, "invalid number of sections or parameters")
        directory, self.blocks = sections
        require(len(directory) > 0 and len(directory) % 8 == 0, "invalid length of the directory")
        entries = struct.iter_unpack("<Q", directory)
        self.shards = [Shard(entry % 2**8, (entry >> 8) % 2**16, entry >> 24) for (entry,) in entries]
        for width, starts, offset in self.shards:
            end = offset + (2 * width * (starts + 3) if starts else 0)
            require(1 <= width <= 64 and end + 14 <= len(self.blocks), "invalid shard")

    def __contains__(self, digest):
        point = place(digest)
        shard, rest = divmod(point * len(self.shards), 2**64)
        width, starts, offset = self.shards[shard]
        if starts == 0:
            return False
        seeded = (point ^ starts * 0xBF58476D1CE4E5B9 & U64) * 0x94D049BB133111EB & U64
        start = seeded * 16 * starts >> 64
        high, low = divmod(point * 0xFF51AFD7ED558CCD, 2**64)
        mask = (high ^ low | 1) << start % 16 & U64
        words = struct.unpack_from(f"<{4 * width}H", self.blocks, offset + 2 * width * (start // 16))
        found = 0
        for bit in range(width):
            column = sum(word << 16 * block for block, word in enumerate(words[bit::width]))
            found |= bin(column & mask).count("1") % 2 << bit
        return found == rest >> 64 - width


class Filter:
    """A verified filter file. `key in filter` says whether the key may be present."""

    def __init__(self, data):
        header = read_header(data)
        require(len(header) >= 128, "invalid header: too short for its fields")
        version, kind, self.rules = header[8], header[20], header[21]
        require(kind <= STATIC, f"unknown kind {kind}")
        require(self.rules < (16 if version >= 3 else 8), f"unknown key rule in {self.rules:#x}")
        sizes, parameters, name = read_version_1_fields(header, kind) if version == 1 else read_fields(header)
        name = name.decode(errors="replace")
        require(name == "xxh3", f"the strategy is {name!r}, and only 'xxh3' is supported")
        self.seed, check = struct.unpack_from("<2Q", header, 32)
        require(check == check_value(self.seed), "wrong check value: the file's strategy hashes differently")
        sections = read_sections(memoryview(data), header, sizes)
        if kind == STATIC:
            self.digests = Ribbon(sections, parameters)
        else:
            self.digests = Tables(version, kind, sections, parameters)

    def __contains__(self, key):
        try:
            return xxh3(encode(key, self.rules), self.seed) in self.digests
        except UnknownCharacter:
            return True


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
