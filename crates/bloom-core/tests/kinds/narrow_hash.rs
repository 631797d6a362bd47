//! Every kind keeps its rate with a hash of fewer than 64 bits, or says that it cannot.

use bloom_core::{
    AtomicFilter, BloomFilter, Config, CountingFilter, Error, HashStrategy, ScalableFilter,
    WindowFilter,
};
use bloom_xxhash::Xxh3;
use std::time::Duration;

use crate::{assert_near, assert_within};

/// With [`KEYS`] keys its floor is 0.38%.
struct Narrow;

const KEYS: u64 = 16_000;
const WINDOW: Duration = Duration::from_secs(3600);

impl HashStrategy for Narrow {
    fn name(&self) -> &str {
        "narrow"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        Xxh3::default().hash(key) >> (64 - self.hash_bits())
    }

    fn hash_bits(&self) -> u32 {
        22
    }
}

#[test]
fn a_fixed_size_allows_for_shared_hashes() -> Result<(), Error> {
    let wide = BloomFilter::new(KEYS, 0.01, Xxh3::default())?;
    for config in [
        Config::new(KEYS, 0.01),
        Config::classic(KEYS, 0.01),
        Config::like(&wide),
    ] {
        let mut plain = BloomFilter::with_config(config, Narrow)?;
        plain.extend(0..KEYS);
        let measured = assert_within(0.01, |k, a| plain.contains_many(k, a));
        assert_near(plain.stats().estimated_rate, measured, 0.1);
        assert_eq!(config.for_strategy(&Narrow).shape()?, plain.shape());
        assert_eq!(
            AtomicFilter::with_config(config, &Narrow)?.shape(),
            plain.shape()
        );
        assert_eq!(
            CountingFilter::with_config(config, Narrow)?
                .stats()
                .bit_count,
            plain.stats().bit_count
        );
    }
    Ok(())
}

#[test]
fn two_bursts_in_a_window_filter_keep_the_rate() -> Result<(), Error> {
    let mut filter = WindowFilter::new(KEYS, 0.01, WINDOW, Narrow)?;
    filter.set_time(WINDOW / 2 - WINDOW / 100)?;
    filter.extend(0..KEYS);
    filter.set_time(WINDOW * 3 / 2 - WINDOW / 200)?;
    filter.extend(KEYS..2 * KEYS);
    assert_within(0.01, |k, a| filter.contains_many(k, a));
    Ok(())
}

#[test]
fn a_scalable_filter_stops_growing_before_it_misses_the_rate() -> Result<(), Error> {
    let mut filter = ScalableFilter::new(100, 0.01, Narrow)?;
    let refusal = filter.try_extend(0..10 * KEYS).unwrap_err();
    assert!(
        matches!(refusal, Error::CannotGrow { hash_bits: 22, .. }),
        "{refusal}"
    );
    assert!(filter.current_capacity() > KEYS);
    assert_within(0.01, |k, a| filter.contains_many(k, a));

    #[cfg(feature = "std")]
    {
        let mut bytes = Vec::new();
        filter.write_to(&mut bytes).unwrap();
        let mut loaded = ScalableFilter::read_from(&bytes[..], Narrow).unwrap();
        assert_eq!(loaded.try_extend(0..10 * KEYS), Err(refusal));
    }
    Ok(())
}

#[test]
fn a_rate_under_the_floor_is_refused() {
    let refusal = BloomFilter::new(KEYS, 0.003, Narrow).unwrap_err();
    assert!(refusal.to_string().contains("22-bit"), "{refusal}");
}
