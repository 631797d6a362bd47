//! The Rust libraries that we race. None has a call that is faster for many keys than a loop.

use super::{Entry, Filter};
use crate::{
    heat::{Calls, Course, Rate, Side},
    keys::RaceKey,
};

pub(crate) const FASTBLOOM: &str = "fastbloom";
pub(crate) const FASTBLOOM_FOLDHASH: &str = "fastbloom + foldhash";
pub(crate) const SBBF_FOLDHASH: &str = "sbbf-rs-safe + foldhash";

/// The crates whose versions the page names.
pub(crate) const CRATES: &[&str] = &[
    "bloomfilter",
    "fastbloom",
    "foldhash",
    "growable-bloom-filter",
    "qfilter",
    "sbbf-rs-safe",
    "twox-hash",
];

pub(crate) fn entries<K: RaceKey>(course: Course) -> Vec<Entry<K>> {
    fn peer<K, F: Filter<K> + 'static>(name: &str, build: impl Fn() -> F + 'static) -> Entry<K> {
        Entry::new(name, Side::Peer, &[Calls::Single], build)
    }
    let (count, rate) = (course.count, course.rate.value());
    let fastbloom = move || {
        let builder = fastbloom::BloomFilter::with_false_pos(rate);
        builder.seed(&1).expected_items(count)
    };
    let sbbf = move || {
        let bits = split_block_bits_per_key(rate) * count as f64;
        sbbf_rs_safe::Filter::new(1, bits as usize)
    };
    let bloomfilter = move || {
        let seed = std::array::from_fn(|i| i as u8);
        bloomfilter::Bloom::new_for_fp_rate_with_seed(count, rate, &seed).expect("a filter")
    };
    let mut entries = vec![
        peer(SBBF_FOLDHASH, move || Sbbf::<true>(sbbf())),
        peer("sbbf-rs-safe + XXH3", move || Sbbf::<false>(sbbf())),
        peer(FASTBLOOM_FOLDHASH, move || Fastbloom::<true>(fastbloom())),
    ];
    // Filling these two at that size and rate would add over a minute, and decide no comparison.
    if !(course.keys.is_huge() && course.rate == Rate::Low) {
        entries.push(peer(FASTBLOOM, move || Fastbloom::<false>(fastbloom())));
        entries.push(peer("bloomfilter", bloomfilter));
    }
    entries
}

/// Hashes with foldhash, or else with its default, SipHash.
struct Fastbloom<const FOLDHASH: bool>(fastbloom::BloomFilter);

impl<K: RaceKey, const FOLDHASH: bool> Filter<K> for Fastbloom<FOLDHASH> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        match FOLDHASH {
            true => self.0.insert_hash(key.foldhash()),
            false => self.0.insert(key),
        };
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        match FOLDHASH {
            true => self.0.contains_hash(key.foldhash()),
            false => self.0.contains(key),
        }
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn bytes(&self) -> usize {
        self.0.num_bits() / 8
    }
}

/// Hashes with foldhash, or else with XXH3.
struct Sbbf<const FOLDHASH: bool>(sbbf_rs_safe::Filter);

impl<K: RaceKey, const FOLDHASH: bool> Filter<K> for Sbbf<FOLDHASH> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.0
            .insert_hash(if FOLDHASH { key.foldhash() } else { key.xxh3() });
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.0
            .contains_hash(if FOLDHASH { key.foldhash() } else { key.xxh3() })
    }

    fn clear(&mut self) {
        self.0.reset();
    }

    fn bytes(&self) -> usize {
        self.0.as_bytes().len()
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

impl<K: RaceKey> Filter<K> for bloomfilter::Bloom<K> {
    #[inline(always)]
    fn insert(&mut self, key: &K) {
        self.set(key);
    }

    #[inline(always)]
    fn contains(&self, key: &K) -> bool {
        self.check(key)
    }

    fn clear(&mut self) {
        bloomfilter::Bloom::clear(self);
    }

    fn bytes(&self) -> usize {
        self.as_slice().len()
    }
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
