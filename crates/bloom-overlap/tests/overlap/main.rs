//! Overlap as a user of the library meets it.

mod exact;
mod prose;
mod rate;
mod rules;

use bloom_core::ScalableFilter;
use bloom_overlap::{Overlap, Verdict};
use bloom_xxhash::Xxh3;

/// A filter that starts small, with a rate so low that no test meets a false positive.
fn empty(overlap: Overlap) -> ScalableFilter<Xxh3> {
    ScalableFilter::with_config(overlap.config(100, 1e-6).unwrap(), Xxh3::default()).unwrap()
}

fn dedup(overlap: Overlap, texts: &[impl AsRef<[u8]>]) -> Vec<Verdict> {
    overlap.dedup(&mut empty(overlap), texts).unwrap()
}
