//! A hash's own values, before any mixing: where a bad rate comes from.

use std::collections::HashSet;

use anyhow::Result;
use bloom_core::Config;

use super::key_set::Split;
use super::rates::{self, config};
use crate::contender::Strategy;
use crate::record::{Layout, OnKeySet, Tally, USUAL_RATE};
use crate::stats::unevenness;

const MAX_BUCKET_BITS: u32 = 12;
/// Chi-squared needs a good few keys in each bucket.
const KEYS_PER_BUCKET: usize = 16;
const SAMPLE_CHARS: usize = 32;

/// The top bits are those of a value of `width` bits.
pub(super) fn study(strategy: &Strategy, width: u32, keys: &Split) -> Result<OnKeySet> {
    let all_keys = [keys.inserted.as_slice(), &keys.held_out].concat();
    let values: Vec<_> = all_keys.iter().map(|key| strategy.hash(key)).collect();
    let (inserted, held_out) = values.split_at(keys.inserted.len());
    let inserted_values: HashSet<_> = inserted.iter().collect();

    let mut sorted = values.clone();
    sorted.sort_unstable();
    let piles = || sorted.chunk_by(u64::eq);
    let pile = piles().max_by_key(|pile| pile.len()).unwrap_or_default();
    let keyed = all_keys.iter().zip(&values);
    let mut piled = keyed.filter(|(_, value)| pile.first() == Some(value));
    let mut sample = || piled.next().map(|(key, _)| shortened(key));

    let bits = (values.len() / KEYS_PER_BUCKET)
        .max(2)
        .ilog2()
        .min(MAX_BUCKET_BITS);
    let spread_by = |shift: u32| {
        let mut counts = vec![0; 1 << bits];
        for value in &values {
            counts[(value >> shift) as usize % (1 << bits)] += 1;
        }
        unevenness(&counts)
    };

    let config = config(Layout::Default, inserted.len(), USUAL_RATE, strategy)?;
    Ok(OnKeySet {
        ours: rates::false_positives(config, strategy, keys)?,
        unmixed: hand_written_filter(inserted, held_out)?,
        floor: Tally::of(held_out.iter().map(|value| inserted_values.contains(value))),
        distinct_values: piles().count() as u64,
        largest_pile: pile.len() as u64,
        pile_sample: sample().zip(sample()).map(Into::into),
        buckets: 1 << bits,
        low_bits_unevenness: spread_by(0),
        top_bits_unevenness: spread_by(width.saturating_sub(bits)),
    })
}

/// The usual recipe: textbook size, and double hashing from the two halves of the value.
fn hand_written_filter(inserted: &[u64], held_out: &[u64]) -> Result<Tally> {
    let shape = Config::textbook(inserted.len() as u64, USUAL_RATE).shape()?;
    let (size, hashes) = (shape.bit_count(), u64::from(shape.hash_count()));
    let positions = |value: &u64| {
        let (low, high) = (value & 0xffff_ffff, value >> 32);
        (0..hashes).map(move |i| ((low + i * high) % size) as usize)
    };
    let mut bits = vec![false; size as usize];
    for position in inserted.iter().flat_map(positions) {
        bits[position] = true;
    }
    let contains = |value| positions(value).all(|position| bits[position]);
    Ok(Tally::of(held_out.iter().map(contains)))
}

fn shortened(key: &[u8]) -> String {
    let text = String::from_utf8_lossy(key);
    match text.char_indices().nth(SAMPLE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bloom_core::HashStrategy;
    use bloom_strategies::AnyStrategy;

    use super::*;
    use crate::measure::KeySet;

    #[test]
    fn anagrams_pile_up_under_the_additive_hash() -> Result<()> {
        let keys = KeySet::new("", ["stop", "a", "pots", "tops", "b", "c"]);
        let additive: Strategy = Arc::new(AnyStrategy::new("additive", 0)?);
        let found = study(&additive, 64, &keys.split())?;
        assert_eq!((found.distinct_values, found.largest_pile), (4, 3));
        assert_eq!(found.pile_sample, Some(["stop".into(), "pots".into()]));
        assert_eq!((found.floor.hits, found.floor.asked), (1, 3));
        Ok(())
    }

    /// Eight bits, too few for any rate that the report asks for.
    struct Narrow(AnyStrategy);

    impl HashStrategy for Narrow {
        fn name(&self) -> &str {
            "narrow"
        }

        fn hash(&self, key: &[u8]) -> u64 {
            self.0.hash(key) & 0xff
        }

        fn hash_bits(&self) -> u32 {
            8
        }
    }

    #[test]
    fn a_hash_too_narrow_for_the_rate_is_measured_all_the_same() -> Result<()> {
        let keys = KeySet::new("", (0..10_000u64).map(u64::to_le_bytes));
        let narrow: Strategy = Arc::new(Narrow(AnyStrategy::default()));
        assert_eq!(study(&narrow, 8, &keys.split())?.ours.rate(), 1.0);
        Ok(())
    }
}
