//! Inserts bit by bit, with no script.

use redis::Value;

use super::Group;
use crate::error::{Error, Result};
use crate::net::Request;

/// Reads the marker, raises the item count, and sets each bit.
pub(super) fn request(group: Group<'_>) -> Request {
    let arguments = 3 + 6 + 4 * group.bit_count();
    let mut packer = group.shard.packer("BITFIELD", arguments);
    let marker = group.generation.marker_offset() * 8;
    packer.text("GET").text("i64").number(marker);
    packer.text("OVERFLOW").text("SAT");
    packer.text("INCRBY").text("i64").text("0");
    packer.number(group.entries.len());
    for entry in group.entries {
        // Redis counts a byte's bits from the most significant.
        group.shard.bits_of(entry.digest).for_each(|bit| {
            packer.text("SET").text("u1").number(bit ^ 7).text("1");
        });
    }
    packer.finish()
}

/// Returns the shard's item count.
pub(super) fn read(group: Group<'_>, reply: Value, was_new: Option<&mut [bool]>) -> Result<u64> {
    let Some([Value::Int(marker), Value::Int(count), old_bits @ ..]) = reply.as_sequence() else {
        return Err(Error::unexpected_reply());
    };
    if marker.to_be_bytes() != group.generation.marker() {
        return Err(group.shard.lost());
    }
    if old_bits.len() != group.bit_count() {
        return Err(Error::unexpected_reply());
    }
    if let Some(was_new) = was_new {
        for (entry, old) in group
            .entries
            .iter()
            .zip(old_bits.chunks(group.hash_count()))
        {
            was_new[entry.position] = old.iter().any(|bit| matches!(bit, Value::Int(0)));
        }
    }
    Ok(*count as u64)
}
