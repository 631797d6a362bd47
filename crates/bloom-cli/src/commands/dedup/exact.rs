//! De-duplicates without error, in three passes over the input.
//!
//! 1. One filter remembers every key. A key that it seems to have already goes in a second filter,
//!    of suspects. Every key that is really repeated ends up there.
//! 2. Each row whose key is among the suspects is a candidate. Candidates are compared in full.
//! 3. The rows are printed, but for those that turned out to be repeats.
//!
//! A false positive of either filter only makes one more candidate.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Result, ensure};
use bloom_core::{BloomFilter, Config, KeyRules, KeyTypes};
use bloom_input::Keys;
use bloom_strategies::AnyStrategy;

use crate::commands::dedup::args::Args;
use crate::commands::dedup::candidates::Candidates;
use crate::input::{Hasher, Sources};

/// The filters have room for one key in this many bytes of input, and take a twentieth of its size.
const BYTES_PER_KEY: u64 = 48;
const LEAST_CAPACITY: u64 = 100_000;
const RATE: f64 = 0.01;

const CHANGED: &str = "an input changed while it was read";

pub(super) fn run(args: &Args) -> Result<()> {
    let sources = args.sources(args.rules())?;
    // A bad name for the output is reported before the work, which may be long.
    let mut printer = args.printer(&sources)?;
    let sources = sources.repeatable()?;

    let suspects = Suspects::find(&sources, args.rules())?;
    let key_count = suspects.key_count;
    let mut repeats = vec![0u64; usize::try_from(key_count.div_ceil(64))?];
    let candidates = suspects.into_candidates(&sources, args.rules())?;
    candidates.find_repeats(|row| repeats[(row / 64) as usize] |= 1 << (row % 64))?;

    let is_repeat = |row: u64| repeats[(row / 64) as usize] >> (row % 64) & 1 == 1;
    let mut first_row = 0;
    let counts = printer.sift(
        &sources,
        |_| Ok(()),
        |batch, ()| {
            let rows = first_row..first_row + batch.key_count() as u64;
            ensure!(rows.end <= key_count, CHANGED);
            first_row = rows.end;
            Ok(Vec::from_iter(rows.map(|row| is_repeat(row) == args.repeats)).into())
        },
    )?;
    ensure!(counts.keys == key_count, CHANGED);
    printer.flush()?;
    counts.report(printer.kept());
    Ok(())
}

/// The keys that may be repeated.
struct Suspects {
    filter: BloomFilter<AnyStrategy>,
    key_count: u64,
}

impl Suspects {
    fn find(sources: &Sources, rules: KeyRules) -> Result<Self> {
        let capacity = LEAST_CAPACITY.max(sources.total_bytes().unwrap_or(0) / BYTES_PER_KEY);
        let config = Config::new(capacity, RATE).with_rules(rules);
        // With a secret seed, no input can be made to collide. The output does not depend on it.
        let strategy = AnyStrategy::new(bloom_strategies::DEFAULT, RandomState::new().hash_one(0))?;
        let mut seen = BloomFilter::with_config(config, strategy.clone())?;
        let mut filter = BloomFilter::with_config(config, strategy)?;

        let (hasher, mut is_new) = (
            Hasher::new(seen.digester(), KeyTypes::default()),
            Vec::new(),
        );
        let digest = |keys: &Keys<'_>| Ok(hasher.digest(keys).digests);
        let counts = sources.for_each(digest, |_, mut digests| {
            is_new.resize(digests.len(), false);
            seen.insert_many_new(&digests, &mut is_new);
            // A branch on each key would be mispredicted.
            let mut count = 0;
            for (index, &is_new) in is_new.iter().enumerate() {
                digests[count] = digests[index];
                count += usize::from(!is_new);
            }
            filter.insert_many(&digests[..count]);
            Ok(())
        })?;
        Ok(Self {
            filter,
            key_count: counts.keys,
        })
    }

    fn into_candidates(self, sources: &Sources, mut rules: KeyRules) -> Result<Candidates> {
        // The reader has trimmed the keys already, and one that needs no rule is not copied.
        rules.trim = false;
        let mut candidates = Candidates::new(sources.total_bytes().unwrap_or(0), self.key_count);
        let hasher = Hasher::new(self.filter.digester(), KeyTypes::default());
        let find_suspects = |keys: &Keys<'_>| {
            let digests = hasher.digest(keys).digests;
            Ok((self.filter.contains_each(&digests), digests))
        };
        let mut first_row = 0;
        sources.for_each(find_suspects, |batch, (is_suspect, digests)| {
            let keys = batch.keys();
            ensure!(first_row + keys.len() as u64 <= self.key_count, CHANGED);
            for index in (0..keys.len()).filter(|&index| is_suspect[index]) {
                let (row, hash) = (first_row + index as u64, digests[index].to_bits());
                let mut pushed = Ok(());
                keys.with_bytes(index, rules, |key| pushed = candidates.push(row, hash, key));
                pushed?;
            }
            first_row += keys.len() as u64;
            Ok(())
        })?;
        ensure!(first_row == self.key_count, CHANGED);
        Ok(candidates)
    }
}
