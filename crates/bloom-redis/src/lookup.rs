//! Lookups: the server sends whole lines, and the client tests their bits.
//!
//! A `GETRANGE` has 3 arguments where a `BITFIELD_RO` of the same eight bits has 24, and the
//! server's time grows with the number of arguments.

use bloom_core::{Digest, Layout};

use crate::error::Result;
use crate::layout::{COUNT_BYTES, Generation, LINE_BITS, LINE_BYTES};
use crate::net::{Delivery, Router};
use crate::watermarks::Floor;

/// Lines this close share a read: a command costs about as much as sending the lines between.
const MAX_GAP_LINES: u64 = 16;
/// Keeps each read too short to hold up the server's other clients.
const MAX_READ_LINES: u64 = 4096;

/// The bits that one key needs of one line.
struct Probe {
    line: u64,
    key: usize,
    /// Always eight bits. The classic layout repeats its one bit.
    bits: [u16; 8],
}

/// What a range of a shard is read for.
enum Read<'a> {
    Lines(&'a [Probe]),
    Count(Floor),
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
    let requests = probes
        .chunk_by(|a, b| a.line / region_lines == b.line / region_lines)
        .flat_map(|probes| {
            let shard = generation.shard((probes[0].line / region_lines) as usize);
            let lines = probes.chunk_by(share_a_read).map(move |probes| {
                let (first, last) = (probes[0].line, probes[probes.len() - 1].line);
                let start = COUNT_BYTES + first % region_lines * LINE_BYTES;
                let bytes = start..start + (last - first + 1) * LINE_BYTES;
                (shard, bytes, Read::Lines(probes))
            });
            // The item count is read last, so it reveals a rollback that affected any line.
            lines.chain([(shard, 0..COUNT_BYTES, Read::Count(shard.floor()))])
        })
        .map(|(shard, bytes, read)| {
            let request = shard.read(&bytes);
            ((shard, bytes, read), request)
        });

    answers.fill(true);
    router.run(Delivery::Repeatable, requests, |purpose, reply| {
        let (shard, bytes, read) = purpose;
        let string = shard.bytes_read(&bytes, reply)?;
        match read {
            Read::Lines(probes) => test_bits(probes, &string, answers),
            Read::Count(floor) => shard.check_count(&string, floor)?,
        }
        Ok(())
    })
}

fn share_a_read(a: &Probe, b: &Probe) -> bool {
    b.line - a.line <= MAX_GAP_LINES && a.line / MAX_READ_LINES == b.line / MAX_READ_LINES
}

/// Clears the answer of each key that lacks a bit in `lines`, which start at the first probe's.
fn test_bits(probes: &[Probe], lines: &[u8], answers: &mut [bool]) {
    for probe in probes {
        let line = &lines[((probe.line - probes[0].line) * LINE_BYTES) as usize..];
        let found = |all, &bit: &u16| all & line[usize::from(bit / 8)] >> (bit % 8);
        answers[probe.key] &= probe.bits.iter().fold(1, found) == 1;
    }
}

fn probes(generation: &Generation, digests: &[Digest]) -> Vec<Probe> {
    let shape = &generation.shape;
    // A split block lies within one line, so both blocked layouts are read by the line.
    let bits_per_probe = match shape.layout() {
        Layout::Split | Layout::Lines => 8,
        _ => 1,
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
