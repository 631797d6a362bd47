//! The Rust libraries that we race. None has a call that is faster for many keys than a loop.

use growable_bloom_filter::GrowableBloom;

use super::{
    heat::{Calls, Entry, Filter, Size, insert_each, look_up_each},
    keys::RaceKey,
};

/// The crates whose versions the page names.
pub(super) const CRATES: &[&str] = &[
    "sbbf-rs-safe",
    "fastbloom",
    "foldhash",
    "growable-bloom-filter",
    "qfilter",
];

pub(super) fn sbbf<K: RaceKey>(size: Size) -> Entry<K> {
    let bits = split_block_bits_per_key(size.rate) * size.count as f64;
    entry(
        "sbbf-rs-safe + foldhash",
        move || Ok(sbbf_rs_safe::Filter::new(1, bits as usize)),
        |filter, key: &K| filter.insert_hash(key.foldhash()),
        |filter, key| filter.contains_hash(key.foldhash()),
        |filter| filter.reset(),
        |filter| Some(filter.as_bytes().len()),
    )
}

/// With its default hash, SipHash.
pub(super) fn fastbloom<K: RaceKey>(size: Size) -> Entry<K> {
    entry(
        "fastbloom",
        move || Ok(new_fastbloom(size)),
        |filter, key: &K| filter.insert(key),
        |filter, key| filter.contains(key),
        |filter| filter.clear(),
        |filter| Some(filter.num_bits() / 8),
    )
    .slow_to_fill()
}

pub(super) fn fastbloom_with_foldhash<K: RaceKey>(size: Size) -> Entry<K> {
    entry(
        "fastbloom + foldhash",
        move || Ok(new_fastbloom(size)),
        |filter, key: &K| filter.insert_hash(key.foldhash()),
        |filter, key| filter.contains_hash(key.foldhash()),
        |filter| filter.clear(),
        |filter| Some(filter.num_bits() / 8),
    )
    .slow_to_fill()
}

fn new_fastbloom(size: Size) -> fastbloom::BloomFilter {
    let builder = fastbloom::BloomFilter::with_false_pos(size.rate);
    builder.seed(&1).expected_items(size.count)
}

pub(super) fn atomic_fastbloom<K: RaceKey>(size: Size) -> Entry<K> {
    let builder = fastbloom::AtomicBloomFilter::with_false_pos(size.rate);
    entry(
        "fastbloom atomic + foldhash",
        move || Ok(builder.seed(&1).expected_items(size.count)),
        |filter, key: &K| filter.insert_hash(key.foldhash()),
        |filter, key| filter.contains_hash(key.foldhash()),
        |filter| filter.clear(),
        |filter| Some(filter.num_bits() / 8),
    )
    .slow_to_fill()
}

/// Its rate is that of its first stage, not of the whole, so it is asked for a third of ours. It
/// takes no hash but XXH3, and does not tell its size.
pub(super) fn growable<K: RaceKey>(first: Size) -> Entry<K> {
    entry(
        "growable-bloom-filter",
        move || Ok(GrowableBloom::new(first.rate / 3.0, first.count)),
        |filter, key: &K| filter.insert(key),
        |filter, key| filter.contains(key),
        |filter| filter.clear(),
        |_| None,
    )
}

/// It must keep repeated fingerprints, or removing one key could lose another.
pub(super) fn quotient<K: RaceKey>(size: Size) -> Entry<K> {
    entry(
        "qfilter + foldhash",
        move || Ok(qfilter::Filter::new(size.count as u64, size.rate)?),
        |filter, key: &K| filter.insert_fingerprint(true, key.foldhash()).is_ok(),
        |filter, key| filter.contains_fingerprint(key.foldhash()),
        |filter| filter.clear(),
        |filter| Some(filter.memory_usage()),
    )
}

fn entry<K, F: 'static>(
    name: &str,
    build: impl FnOnce() -> anyhow::Result<F> + 'static,
    insert: impl Fn(&mut F, &K) -> bool + 'static,
    contains: impl Fn(&F, &K) -> bool + 'static,
    reset: fn(&mut F),
    bytes: fn(&F) -> Option<usize>,
) -> Entry<K> {
    Entry::peer(name, &[Calls::Single], move || {
        Ok(Peer {
            filter: build()?,
            insert,
            contains,
            reset,
            bytes,
        })
    })
}

/// The timed calls are closures, so that they are inlined into their loops.
struct Peer<F, I, C> {
    filter: F,
    insert: I,
    contains: C,
    reset: fn(&mut F),
    bytes: fn(&F) -> Option<usize>,
}

impl<K, F, I: Fn(&mut F, &K) -> bool, C: Fn(&F, &K) -> bool> Filter<K> for Peer<F, I, C> {
    fn insert_all(&mut self, _: Calls, keys: &[K]) {
        insert_each(&mut self.filter, keys, &self.insert);
    }

    fn look_up_all(&self, _: Calls, keys: &[K], answers: &mut [bool]) {
        look_up_each(&self.filter, keys, answers, &self.contains);
    }

    fn reset(&mut self) {
        (self.reset)(&mut self.filter);
    }

    fn bytes(&self) -> Option<usize> {
        (self.bytes)(&self.filter)
    }
}

/// `sbbf-rs-safe` takes a size, not a rate. A key sets one of 32 bits in each of the 8 words of a
/// block, and the keys in a block follow a Poisson distribution.
fn split_block_bits_per_key(rate: f64) -> f64 {
    let rate_at = |bits_per_key: f64| {
        let mean = 256.0 / bits_per_key;
        let mut chance = (-mean).exp();
        let terms = (1..500).map(|keys| {
            chance *= mean / f64::from(keys);
            chance * (1.0 - (31.0f64 / 32.0).powi(keys)).powi(8)
        });
        terms.sum::<f64>()
    };
    let sizes = (100..).map(|hundredths| f64::from(hundredths) / 100.0);
    let mut enough = sizes.skip_while(|&size| rate_at(size) > rate);
    enough.next().expect("sizes without end")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_block_sizes_match_the_parquet_specification() {
        for (rate, bits) in [(1e-2, 10.5), (1e-3, 16.9), (1e-4, 26.4)] {
            assert!((split_block_bits_per_key(rate) - bits).abs() < 0.1);
        }
    }
}
