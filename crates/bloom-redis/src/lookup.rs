//! Lookups: the server sends whole lines, and the client tests their bits.
//!
//! A `GETRANGE` has 3 arguments where a `BITFIELD_RO` of the same eight bits has 24, and the
//! server's time goes by the argument.

use std::ops::Range;

use bloom_core::{Digest, Layout};

use crate::error::Result;
use crate::layout::{COUNT_BYTES, Generation, LINE_BITS, LINE_BYTES};
use crate::net::{Delivery, Router};

/// Lines this close share a read: a command costs about as much as sending the lines between.
const MAX_GAP_LINES: u64 = 16;
/// Keeps each read too short to hold up the server's other clients.
const MAX_READ_LINES: u64 = 4096;

/// The bits that one key needs of one line.
struct Probe {
    line: u64,
    key: usize,
    /// In the classic layout, one bit eight times.
    bits: [u16; 8],
}

pub(crate) fn contains(
    router: &Router,
    generation: &Generation,
    digests: &[Digest],
    answers: &mut [bool],
) -> Result<()> {
    let mut probes = probes(generation, digests);
    probes.sort_unstable_by_key(|probe| probe.line);

    let region_lines = generation.shape.region_bytes() / LINE_BYTES;
    let share_a_read = |a: &Probe, b: &Probe| {
        b.line - a.line <= MAX_GAP_LINES
            && a.line / region_lines == b.line / region_lines
            && a.line / MAX_READ_LINES == b.line / MAX_READ_LINES
    };
    let requests = probes.chunk_by(share_a_read).map(|probes| {
        let (first, last) = (probes[0].line, probes[probes.len() - 1].line);
        let shard = generation.shard((first / region_lines) as usize);
        let start = COUNT_BYTES + first % region_lines * LINE_BYTES;
        let bytes: Range<u64> = start..start + (last - first + 1) * LINE_BYTES;
        let request = shard.read(&bytes);
        ((shard, bytes, probes), request)
    });

    answers.fill(true);
    router.run(Delivery::Repeatable, requests, |read, reply| {
        let (shard, bytes, probes) = read;
        let lines = shard.bytes_read(&bytes, reply)?;
        for probe in probes {
            let line = &lines[((probe.line - probes[0].line) * LINE_BYTES) as usize..];
            let found = |all, &bit: &u16| all & line[usize::from(bit / 8)] >> (bit % 8);
            answers[probe.key] &= probe.bits.iter().fold(1, found) == 1;
        }
        Ok(())
    })
}

fn probes(generation: &Generation, digests: &[Digest]) -> Vec<Probe> {
    let shape = &generation.shape;
    let bits_per_probe = match shape.layout() {
        Layout::Lines => 8,
        Layout::Classic => 1,
    };
    let per_key = shape.hash_count() as usize / bits_per_probe;
    let (mut probes, mut bits) = (Vec::with_capacity(digests.len() * per_key), Vec::new());
    for (key, &digest) in digests.iter().enumerate() {
        bits.clear();
        shape.bits_of(digest).for_each(|bit| bits.push(bit));
        probes.extend(bits.chunks(bits_per_probe).map(|bits| Probe {
            line: bits[0] / LINE_BITS,
            key,
            bits: std::array::from_fn(|i| (bits[i.min(bits.len() - 1)] % LINE_BITS) as u16),
        }));
    }
    probes
}
