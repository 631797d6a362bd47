//! Inserts. One command reads and sets all the bits of a key, so only one client finds it new.
//!
//! Which command depends on how many keys a shard gets: [`bitfield`] for a few, [`lines`] for more,
//! and [`shard`] for so many that they touch much of it.

mod bitfield;
mod lines;
mod shard;

use bloom_core::{Digest, Layout};
use redis::Value;

use crate::error::{Error, Result};
use crate::head::unlink;
use crate::layout::{Generation, Shard};
use crate::net::{Delivery, Request, Router, parse};
use crate::watermarks::Floor;

/// Below this many bits, starting a script costs more than it saves.
const LEAST_BITS_FOR_SCRIPT: usize = 128;
/// Setting one bit by itself takes as long as merging this many bytes of a whole shard.
const BYTES_PER_BIT: u64 = 24;
/// Longer commands cost the server more for each key.
const BITS_PER_BITFIELD: usize = 256;
const BITS_PER_LINES_SCRIPT: usize = 1024;

/// A key of the batch.
#[derive(Clone, Copy)]
struct Entry {
    shard: u32,
    position: usize,
    digest: Digest,
}

/// Keys that one command puts into one shard.
#[derive(Clone, Copy)]
struct Group<'a> {
    generation: &'a Generation,
    shard: Shard<'a>,
    entries: &'a [Entry],
    /// The least item count that the shard may have once these keys are in.
    floor: Floor,
}

/// A kind of command, with what is needed to read its reply.
enum Method {
    Bitfield,
    Lines(lines::Places),
    Shard,
}

type Write<'a> = ((Group<'a>, Method), Request);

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
    let writes = entries
        .chunk_by(|a, b| a.shard == b.shard)
        .flat_map(|entries| Group::new(generation, entries).writes(wants_answers));

    let (mut strays, mut counts) = (Vec::new(), Vec::new());
    let mut on_reply = |group: Group<'_>, method, reply| {
        let was_new = was_new.as_deref_mut();
        let count = match method {
            Method::Bitfield => bitfield::read(group, reply, was_new),
            Method::Lines(places) => lines::read(group, &places, reply, was_new),
            Method::Shard => shard::read(group, reply, was_new),
        };
        if let Err(Error::ShardLost(key)) = &count {
            strays.push(key.clone());
        }
        let (shard, count) = (group.shard.index, count?);
        on_count(shard, count);
        counts.push((shard, count));
        generation.watermarks.check(shard, count, group.floor)
    };

    // While a slot moves, its node turns away scripts with scratch keys, but not `BITFIELD`.
    let mut turned_away = Vec::new();
    let outcome = router.run(Delivery::AtMostOnce, writes, |(group, method), reply| {
        if let Value::ServerError(_) = reply {
            turned_away.push(group);
            return Ok(());
        }
        on_reply(group, method, reply)
    });
    let outcome = outcome.and_then(|()| {
        let writes = turned_away.into_iter().flat_map(Group::bitfields);
        router.run(Delivery::AtMostOnce, writes, |(group, method), reply| {
            on_reply(group, method, reply)
        })
    });

    // A stray key is never taken for a shard, so one that cannot be removed only wastes memory.
    strays.dedup();
    let _ = unlink(router, strays.into_iter());
    outcome?;
    for (shard, count) in counts {
        generation.watermarks.raise(shard, count);
    }
    Ok(())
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

impl<'a> Group<'a> {
    fn new(generation: &'a Generation, entries: &'a [Entry]) -> Self {
        let index = entries[0].shard as usize;
        Self {
            generation,
            shard: generation.shard(index),
            entries,
            floor: generation.watermarks.floor(index, entries.len() as u64),
        }
    }

    fn hash_count(self) -> usize {
        self.generation.shape.hash_count() as usize
    }

    fn bit_count(self) -> usize {
        self.entries.len() * self.hash_count()
    }

    fn writes(self, wants_answers: bool) -> Vec<Write<'a>> {
        let bits = self.bit_count();
        if bits < LEAST_BITS_FOR_SCRIPT {
            self.bitfields().collect()
        } else if bits as u64 * BYTES_PER_BIT >= self.generation.shard_bytes() {
            vec![((self, Method::Shard), shard::request(self, wants_answers))]
        } else if self.generation.shape.layout() != Layout::Classic {
            let write = |group| {
                let (places, request) = lines::request(group);
                ((group, Method::Lines(places)), request)
            };
            self.split(BITS_PER_LINES_SCRIPT).map(write).collect()
        } else {
            self.bitfields().collect()
        }
    }

    fn bitfields(self) -> impl Iterator<Item = Write<'a>> {
        self.split(BITS_PER_BITFIELD)
            .map(|group| ((group, Method::Bitfield), bitfield::request(group)))
    }

    /// Splits the keys into groups of about `bits` bits.
    fn split(self, bits: usize) -> impl Iterator<Item = Self> {
        self.entries
            .chunks(bits.div_ceil(self.hash_count()))
            .map(move |entries| Self::new(self.generation, entries))
    }

    /// A key in the shard's slot, which exists only while a script runs.
    fn scratch_key(self, number: u8) -> String {
        format!("{}:scratch{number}", self.shard.key())
    }

    /// The item count and the old bytes in a script's reply.
    fn merged(self, reply: Value) -> Result<(u64, Vec<u8>)> {
        parse::<Option<_>>(reply)?.ok_or_else(|| self.shard.lost())
    }
}
