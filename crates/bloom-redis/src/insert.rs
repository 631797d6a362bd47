//! Inserts. All the bits of a key are read and set by one command, so only one client finds it new.

use bloom_core::Digest;
use redis::Value;

use crate::error::{Error, Result};
use crate::head::unlink;
use crate::layout::{Generation, Shard};
use crate::net::{Delivery, Request, Router, parse};

/// A short command lets the client read replies while the server works on the next.
const BITS_PER_COMMAND: usize = 256;
/// Setting one bit by `BITFIELD` takes as long as merging this many bytes of a shard.
const BYTES_PER_BIT: u64 = 32;
/// The cost of running a script at all, in bytes merged.
const SCRIPT_BYTES: u64 = 8 << 10;

/// A key of the batch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    shard: u32,
    position: usize,
    digest: Digest,
}

/// Keys that one command puts into one shard.
struct Write<'a> {
    generation: &'a Generation,
    shard: Shard<'a>,
    entries: &'a [Entry],
    /// Whether they go as a string of the shard's size, rather than bit by bit.
    is_dense: bool,
}

/// Inserts `digests`, and tells `on_count` the item count of each shard that it writes to.
pub(crate) fn insert(
    router: &Router,
    generation: &Generation,
    digests: &[Digest],
    mut was_new: Option<&mut [bool]>,
    mut on_count: impl FnMut(usize, u64),
) -> Result<()> {
    let entries = by_shard(generation, digests);
    let wants_answers = was_new.is_some();
    let requests = entries
        .chunk_by(|a, b| a.shard == b.shard)
        .flat_map(|entries| writes(generation, entries))
        .map(|write| {
            let request = if write.is_dense {
                write.merge(wants_answers)
            } else {
                write.bitfield()
            };
            (write, request)
        });

    let mut strays = Vec::new();
    let outcome = router.run(Delivery::AtMostOnce, requests, |write, reply| {
        let count = if write.is_dense {
            write.read_merge(reply, was_new.as_deref_mut())
        } else {
            write.read_bitfield(reply, was_new.as_deref_mut())
        };
        if let Err(Error::ShardLost(_)) = count {
            strays.push(write.shard.key());
        }
        on_count(write.shard.index, count?);
        Ok(())
    });
    // A stray key is never taken for a shard, so one that cannot be removed only wastes memory.
    strays.dedup();
    let _ = unlink(router, strays.into_iter());
    outcome
}

/// Within a shard the keys keep their order, so that the first of a repeated key is the new one.
fn by_shard(generation: &Generation, digests: &[Digest]) -> Vec<Entry> {
    let entry = |(position, &digest)| Entry {
        shard: generation.shape.region_of(digest),
        position,
        digest,
    };
    let mut entries: Vec<_> = digests.iter().enumerate().map(entry).collect();
    entries.sort_by_key(|entry| entry.shard);
    entries
}

fn writes<'a>(generation: &'a Generation, entries: &'a [Entry]) -> impl Iterator<Item = Write<'a>> {
    let hash_count = generation.shape.hash_count() as usize;
    let bits = (entries.len() * hash_count) as u64;
    let is_dense = bits * BYTES_PER_BIT >= generation.shard_bytes() + SCRIPT_BYTES;
    let per_command = if is_dense {
        entries.len()
    } else {
        BITS_PER_COMMAND.div_ceil(hash_count)
    };
    entries.chunks(per_command).map(move |entries| Write {
        generation,
        shard: generation.shard(entries[0].shard as usize),
        entries,
        is_dense,
    })
}

impl Write<'_> {
    fn hash_count(&self) -> usize {
        self.generation.shape.hash_count() as usize
    }

    /// Reads the marker, raises the item count, and sets each bit.
    fn bitfield(&self) -> Request {
        let arguments = 3 + 6 + 4 * self.entries.len() * self.hash_count();
        let mut packer = self.shard.packer("BITFIELD", arguments);
        let marker = self.generation.marker_offset() * 8;
        packer.text("GET").text("i64").number(marker);
        packer.text("OVERFLOW").text("SAT");
        packer.text("INCRBY").text("i64").text("0");
        packer.number(self.entries.len());
        for entry in self.entries {
            // Redis counts a byte's bits from the most significant.
            self.shard.bits_of(entry.digest).for_each(|bit| {
                packer.text("SET").text("u1").number(bit ^ 7).text("1");
            });
        }
        packer.finish()
    }

    /// Returns the shard's item count.
    fn read_bitfield(&self, reply: Value, was_new: Option<&mut [bool]>) -> Result<u64> {
        let Some([Value::Int(marker), Value::Int(count), old_bits @ ..]) = reply.as_sequence()
        else {
            return Err(Error::unexpected_reply());
        };
        if marker.to_be_bytes() != self.generation.marker() {
            return Err(self.shard.lost());
        }
        if old_bits.len() != self.entries.len() * self.hash_count() {
            return Err(Error::unexpected_reply());
        }
        if let Some(was_new) = was_new {
            for (entry, old) in self.entries.iter().zip(old_bits.chunks(self.hash_count())) {
                was_new[entry.position] = old.iter().any(|bit| matches!(bit, Value::Int(0)));
            }
        }
        Ok(*count as u64)
    }

    /// Sets the bits here, for the server to merge.
    fn merge(&self, wants_answers: bool) -> Request {
        let mut string = vec![0; self.generation.marker_offset() as usize];
        for entry in self.entries {
            self.shard.set_bits(&mut string, entry.digest);
        }
        let (key, marker) = (self.shard.key(), self.generation.marker());
        let mut eval = redis::cmd("EVAL");
        eval.arg((include_str!("merge.lua"), 2, key, format!("{key}:scratch")));
        eval.arg((&marker[..], string, self.entries.len(), wants_answers));
        Request::new(key, &eval)
    }

    /// Returns the shard's item count.
    fn read_merge(&self, reply: Value, was_new: Option<&mut [bool]>) -> Result<u64> {
        let merged: Option<(u64, Vec<u8>)> = parse(reply)?;
        let (count, mut old) = merged.ok_or_else(|| self.shard.lost())?;
        if let Some(was_new) = was_new {
            if old.len() as u64 != self.generation.shard_bytes() {
                return Err(self.shard.lost());
            }
            for entry in self.entries {
                was_new[entry.position] = self.shard.set_bits(&mut old, entry.digest);
            }
        }
        Ok(count)
    }
}
