//! Inserts line by line. A script gathers the keys' lines into one string, merges it with ours by
//! `BITOP`, writes back the lines that changed, and returns the string as it was.
//!
//! The server works as long as for `BITFIELD`, but the client reads one reply instead of eight
//! for each key, which was a third of the time.
//!
//! The script's arguments are the marker, the number of keys, our string, and then the first and
//! last byte of each line. Like that of [`super::shard`], it returns nothing if the shard is lost.

use std::collections::HashMap;

use redis::Value;

use super::Group;
use crate::error::{Error, Result};
use crate::layout::{COUNT_BYTES, LINE_BITS, LINE_BYTES, set_bits};
use crate::net::Request;

/// Where the bits of a group's keys lie in the gathered string.
pub(super) struct Places {
    bits: Vec<u64>,
    string_bytes: usize,
}

pub(super) fn request(group: Group<'_>) -> (Places, Request) {
    let mut bits = Vec::with_capacity(group.bit_count());
    for entry in group.entries {
        let in_shard = group.shard.bits_of(entry.digest);
        in_shard.for_each(|bit| bits.push(bit - COUNT_BYTES * 8));
    }
    // A line appears once, or a later copy would be written over an earlier one.
    let (mut lines, mut indices) = (Vec::new(), HashMap::with_capacity(bits.len() / 8));
    for run in bits.chunk_by_mut(|a, b| a / LINE_BITS == b / LINE_BITS) {
        let index = *indices
            .entry(run[0] / LINE_BITS)
            .or_insert_with_key(|&line| {
                lines.push(line);
                lines.len() as u64 - 1
            });
        for bit in run {
            *bit = index * LINE_BITS + *bit % LINE_BITS;
        }
    }
    let string_bytes = lines.len() * LINE_BYTES as usize;
    let mut string = vec![0; string_bytes];
    set_bits(&mut string, bits.iter().copied());

    let (key, marker) = (group.shard.key(), group.generation.marker());
    let mut eval = redis::cmd("EVAL");
    eval.arg((include_str!("lines.lua"), 3, key));
    eval.arg((group.scratch_key(1), group.scratch_key(2)));
    eval.arg((&marker[..], group.entries.len(), string));
    for line in lines {
        let first = COUNT_BYTES + line * LINE_BYTES;
        eval.arg(first).arg(first + LINE_BYTES - 1);
    }
    let request = Request::new(key, &eval).handling(string_bytes as u64);
    (Places { bits, string_bytes }, request)
}

/// Returns the shard's item count.
pub(super) fn read(
    group: Group<'_>,
    places: &Places,
    reply: Value,
    was_new: Option<&mut [bool]>,
) -> Result<u64> {
    let (count, mut old) = group.merged(reply)?;
    if old.len() != places.string_bytes {
        return Err(Error::unexpected_reply());
    }
    if let Some(was_new) = was_new {
        for (entry, bits) in group
            .entries
            .iter()
            .zip(places.bits.chunks(group.hash_count()))
        {
            was_new[entry.position] = set_bits(&mut old, bits.iter().copied());
        }
    }
    Ok(count)
}
