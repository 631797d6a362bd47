//! A filter's keys and bytes in Redis, as `LAYOUT.md` specifies them. Stored filters depend on it.
//!
//! A shard is one string: an item count, a region's bytes, then a marker. Inserts never write the
//! marker, so a string that an insert creates in the place of a lost shard is always too short.

use std::ops::Range;

use bloom_core::file::Header;
use bloom_core::{Digest, Layout, Shape};
use redis::Value;

use crate::Address;
use crate::error::{Error, Result};
use crate::net::{Packer, Request, slot_of};
use crate::watermarks::{Floor, Watermarks};

pub(crate) const VERSION: &str = "1";
pub(crate) const COUNT_BYTES: u64 = 8;
pub(crate) const LINE_BYTES: u64 = 64;
pub(crate) const LINE_BITS: u64 = 512;
const MARKER_BYTES: u64 = 8;
/// The largest region of a layout that has several.
const MAX_REGION_BYTES: u64 = (8 << 20) - 4096;
pub(crate) const MAX_SHARDS: u32 = 1 << 20;

pub(crate) fn head_key(name: &str) -> String {
    format!("bloom:{name}")
}

/// The braces keep a shard and its scratch keys in one slot.
pub(crate) fn shard_key(name: &str, generation: u64, index: u32) -> String {
    format!("bloom:{name}:{{{generation:016x}:{index}}}")
}

/// The key of the queue of batches that are being inserted. It exists only while there are any.
pub(crate) fn reservations_key(name: &str, generation: u64) -> String {
    format!("bloom:{name}:{{{generation:016x}}}:reserved")
}

/// An id for a generation or a reservation. It is never 0, since a missing marker reads as 0.
pub(crate) fn random_id() -> u64 {
    getrandom::u64().expect("the system has random numbers") | 1
}

/// One set of shards. Each creation or replacement makes another, under keys never used before.
pub(crate) struct Generation {
    pub(crate) id: u64,
    pub(crate) settings: Header,
    pub(crate) shape: Shape,
    pub(crate) watermarks: Watermarks,
    /// Each shard's key, with its cluster slot.
    keys: Vec<(String, u16)>,
}

impl Generation {
    pub(crate) fn new(address: &Address, id: u64, settings: Header) -> Result<Self> {
        let shape = settings.config().shape()?;
        if shape.layout() == Layout::Classic && shape.byte_count() > MAX_REGION_BYTES {
            return Err(Error::ClassicTooLarge(shape.byte_count()));
        }
        if shape.region_count() > MAX_SHARDS {
            return Err(Error::TooLarge(shape.byte_count()));
        }
        let with_slot = |key: String| {
            let slot = slot_of(&key);
            (key, slot)
        };
        let keys = (0..shape.region_count()).map(|index| shard_key(&address.name, id, index));
        Ok(Self {
            id,
            settings,
            shape,
            watermarks: Watermarks::new(address, shape.region_count()),
            keys: keys.map(with_slot).collect(),
        })
    }

    pub(crate) fn shard(&self, index: usize) -> Shard<'_> {
        Shard {
            generation: self,
            index,
        }
    }

    pub(crate) fn shards(&self) -> impl Iterator<Item = Shard<'_>> {
        (0..self.keys.len()).map(|index| self.shard(index))
    }

    pub(crate) fn marker(&self) -> [u8; MARKER_BYTES as usize] {
        self.id.to_be_bytes()
    }

    /// Where a shard's marker starts.
    pub(crate) fn marker_offset(&self) -> u64 {
        COUNT_BYTES + self.shape.region_bytes()
    }

    pub(crate) fn shard_bytes(&self) -> u64 {
        self.marker_offset() + MARKER_BYTES
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Shard<'a> {
    generation: &'a Generation,
    pub(crate) index: usize,
}

impl<'a> Shard<'a> {
    pub(crate) fn key(self) -> &'a str {
        &self.generation.keys[self.index].0
    }

    /// Starts the command `name` on this shard, for `arguments` more.
    #[inline]
    pub(crate) fn packer(self, name: &str, arguments: usize) -> Packer {
        let (key, slot) = &self.generation.keys[self.index];
        Packer::new(name, key, *slot, arguments)
    }

    /// The command `name` on this shard, with `arguments` after the key.
    pub(crate) fn request(self, name: &str, arguments: impl redis::ToRedisArgs) -> Request {
        Request::new(self.key(), redis::cmd(name).arg(self.key()).arg(arguments))
    }

    /// This shard's part of a local filter's bytes.
    pub(crate) fn region(self) -> Range<usize> {
        let bytes = self.generation.shape.region_bytes() as usize;
        self.index * bytes..(self.index + 1) * bytes
    }

    /// The bits of `digest`, counted from the start of this shard's string as a local filter counts
    /// them: from the least significant of each byte.
    pub(crate) fn bits_of(self, digest: Digest) -> impl Iterator<Item = u64> {
        let shape = &self.generation.shape;
        let start = self.index as u64 * shape.region_bytes() * 8;
        shape
            .bits_of(digest)
            .map(move |bit| bit - start + COUNT_BYTES * 8)
    }

    /// Reads `bytes` of the string. The end is counted back from where the marker ends, so the reply
    /// has its full length only if the marker is there: the check costs no second command.
    pub(crate) fn read(self, bytes: &Range<u64>) -> Request {
        let from_end = bytes.end as i64 - 1 - self.generation.shard_bytes() as i64;
        let mut packer = self.packer("GETRANGE", 2);
        packer.number(bytes.start).number(from_end);
        packer.finish().handling(bytes.end - bytes.start)
    }

    /// The bytes in the reply to [`read`](Self::read).
    pub(crate) fn bytes_read(self, bytes: &Range<u64>, reply: Value) -> Result<Vec<u8>> {
        match reply {
            Value::BulkString(read) if read.len() as u64 == bytes.end - bytes.start => Ok(read),
            _ => Err(self.lost()),
        }
    }

    /// The least item count that a read sent from now on may find.
    pub(crate) fn floor(self) -> Floor {
        self.generation.watermarks.floor(self.index, 0)
    }

    /// Fails if the item count at the start of `string` is below `floor`.
    pub(crate) fn check_count(self, string: &[u8], floor: Floor) -> Result<()> {
        let watermarks = &self.generation.watermarks;
        watermarks.check(self.index, item_count(string), floor)
    }

    pub(crate) fn lost(self) -> Error {
        Error::ShardLost(self.key().into())
    }
}

/// The item count at the start of a shard's string.
pub(crate) fn item_count(string: &[u8]) -> u64 {
    u64::from_be_bytes(*string.first_chunk().expect("the length was checked"))
}

/// Sets `bits` in `string`. Returns whether any was clear.
pub(crate) fn set_bits(string: &mut [u8], bits: impl Iterator<Item = u64>) -> bool {
    bits.fold(false, |was_new, bit| {
        let (byte, mask) = (&mut string[(bit / 8) as usize], 1 << (bit % 8));
        let was_clear = *byte & mask == 0;
        *byte |= mask;
        was_new | was_clear
    })
}
