//! From a group of digests to their probes, in a shape that [is narrow](Shape::is_narrow).

use super::round::Round;
use crate::cpu::Simd;
use crate::hash::GROUP;
use crate::sizing::{Layout, Probe, Shape};

/// Fills `rounds` with the first probes of each digest, using AVX2 if `vectors` has it. `layout` is
/// the shape's own, and is passed so that callers can make it a constant.
#[inline(always)]
pub(crate) fn locate(
    vectors: Option<Simd>,
    layout: Layout,
    shape: &Shape,
    digests: &[u64; GROUP],
    rounds: &mut [Round],
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = vectors.and_then(Simd::avx2) {
        return super::locate_avx2::locate(avx2, layout, shape, digests, rounds);
    }
    let _ = vectors;
    match layout {
        Layout::Split => locate_singly::<true>(shape, digests, rounds),
        _ => locate_singly::<false>(shape, digests, rounds),
    }
}

/// Kept out of line, so that all the pipelines of a program share one copy. On x86-64 it is cold,
/// since a pipeline that expects the call keeps less in registers.
#[inline(never)]
#[cfg_attr(target_arch = "x86_64", cold)]
fn locate_singly<const IS_SPLIT: bool>(
    shape: &Shape,
    digests: &[u64; GROUP],
    rounds: &mut [Round],
) {
    let layout = if IS_SPLIT {
        Layout::Split
    } else {
        Layout::Lines
    };
    for (key, &digest) in digests.iter().enumerate() {
        let probes = shape.locate(layout, rounds.len(), digest);
        for (round, Probe { block, pattern }) in rounds.iter_mut().zip(probes) {
            round.scaled[key] = [(pattern >> 32) as u32, block as u32];
            if layout == Layout::Lines {
                round.patterns[key] = pattern;
            }
        }
        // Stops auto-vectorisation, which would move each number out of a vector to multiply it.
        core::hint::black_box(());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::mix;

    /// The largest of these tables has nearly 2^32 blocks, and so cannot be tested in memory.
    #[test]
    fn every_level_locates_the_probes_of_the_definition() {
        let shapes = [Layout::Split, Layout::Lines].map(|layout| {
            [1, 1 << 20, 999_999_999, (1 << 40) - (1 << 30)]
                .map(|bits| Shape::new(layout, bits, 16).unwrap())
        });
        for (&shape, seed) in (shapes.as_flattened().iter().cycle()).zip(0..4_000) {
            assert!(shape.is_narrow());
            let mut digests = core::array::from_fn(|key| mix(seed << 8 | key as u64));
            (digests[0], digests[GROUP - 1]) = (seed, !seed);
            let bits = |probe: Probe| {
                let lanes: [_; 8] =
                    core::array::from_fn(|lane| Probe::bit(shape.layout, probe.pattern, lane));
                (probe.block, lanes)
            };
            for simd in Simd::available() {
                let mut rounds = [Round::EMPTY; 2];
                locate(Some(simd), shape.layout, &shape, &digests, &mut rounds);
                for (key, digest) in digests.into_iter().enumerate() {
                    let located = rounds.map(|round| bits(round.probe(shape.layout, key)));
                    assert!(
                        shape.probes(digest).map(bits).eq(located),
                        "{simd}, {shape}"
                    );
                }
            }
        }
    }
}
