//! Inserts by setting the bits here, in a string of the shard's size, for the server to merge.

use redis::Value;

use super::Group;
use crate::error::{Error, Result};
use crate::layout::set_bits;
use crate::net::Request;

pub(super) fn request(group: Group<'_>, wants_answers: bool) -> Request {
    let mut string = vec![0; group.generation.marker_offset() as usize];
    for entry in group.entries {
        set_bits(&mut string, group.shard.bits_of(entry.digest));
    }
    let (key, marker) = (group.shard.key(), group.generation.marker());
    let mut eval = redis::cmd("EVAL");
    eval.arg((include_str!("shard.lua"), 2, key, group.scratch_key(1)));
    eval.arg((&marker[..], string, group.entries.len(), wants_answers));
    Request::new(key, &eval)
}

/// Returns the shard's item count.
pub(super) fn read(group: Group<'_>, reply: Value, was_new: Option<&mut [bool]>) -> Result<u64> {
    let (count, mut old) = group.merged(reply)?;
    if let Some(was_new) = was_new {
        if old.len() as u64 != group.generation.shard_bytes() {
            return Err(Error::unexpected_reply());
        }
        for entry in group.entries {
            was_new[entry.position] = set_bits(&mut old, group.shard.bits_of(entry.digest));
        }
    }
    Ok(count)
}
