//! Reads that cover every shard.

use bloom_core::{Digest, Fill, Stats};

use crate::error::Result;
use crate::layout::{COUNT_BYTES, Generation, Shard, item_count, set_bits};
use crate::net::{Delivery, Router, parse};

/// Hands over the first `bytes` of each shard's string, in no set order.
fn read_each<'a>(
    router: &Router,
    generation: &'a Generation,
    bytes: u64,
    mut on_string: impl FnMut(Shard<'a>, Vec<u8>),
) -> Result<()> {
    let range = 0..bytes;
    let requests = generation
        .shards()
        .map(|shard| ((shard, shard.floor()), shard.read(&range)));
    router.run(Delivery::Repeatable, requests, |(shard, floor), reply| {
        let string = shard.bytes_read(&range, reply)?;
        shard.check_count(&string, floor)?;
        on_string(shard, string);
        Ok(())
    })
}

/// The item count of each shard. This also proves that none is lost.
pub(crate) fn item_counts(router: &Router, generation: &Generation) -> Result<Vec<u64>> {
    let mut counts = vec![0; generation.shape.region_count() as usize];
    read_each(router, generation, COUNT_BYTES, |shard, string| {
        counts[shard.index] = item_count(&string);
    })?;
    Ok(counts)
}

pub(crate) fn total(counts: &[u64]) -> u64 {
    counts.iter().copied().fold(0, u64::saturating_add)
}

/// Fills in the bytes of a local filter.
pub(crate) fn download(router: &Router, generation: &Generation, bits: &mut [u8]) -> Result<()> {
    let bytes = generation.marker_offset();
    read_each(router, generation, bytes, |shard, string| {
        bits[shard.region()].copy_from_slice(&string[COUNT_BYTES as usize..]);
    })
}

/// The statistics that the filter would have after inserting `digests`.
pub(crate) fn stats(router: &Router, generation: &Generation, digests: &[Digest]) -> Result<Stats> {
    let mut fill = Fill::new(&generation.settings.config())?;
    let (mut items, bytes) = (digests.len() as u64, generation.marker_offset());
    read_each(router, generation, bytes, |shard, mut string| {
        for &digest in digests {
            if generation.shape.region_of(digest) as usize == shard.index {
                set_bits(&mut string, shard.bits_of(digest));
            }
        }
        items = items.saturating_add(item_count(&string));
        fill.add(&string[COUNT_BYTES as usize..]);
    })?;
    Ok(fill.stats(items))
}

/// The statistics to expect after `new_keys` more, from bits that the servers count themselves.
pub(crate) fn forecast(
    router: &Router,
    generation: &Generation,
    item_count: u64,
    new_keys: u64,
) -> Result<Stats> {
    let (shape, mut ones) = (&generation.shape, 0);
    let requests = generation.shards().map(|shard| {
        let request = shard.request("BITCOUNT", (COUNT_BYTES, generation.marker_offset() - 1));
        ((), request.handling(shape.region_bytes()))
    });
    router.run(Delivery::Repeatable, requests, |(), reply| {
        ones += parse::<u64>(reply)?;
        Ok(())
    })?;
    Ok(Fill::new(&generation.settings.config())?.forecast(ones, item_count, new_keys))
}
