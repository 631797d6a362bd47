//! The store over storage that loses whatever was not synced. A kill cannot show a missing sync.

mod commits;
mod crashes;
mod format;
mod limits;
mod repairs;
mod volatile;

use std::ops::Range;

use bloom_core::{Digest, KeyTypes, mix};

use crate::{FileStore, Options, Refusal, Store};

/// Makes a checkpoint after a few adds, as the filters of these tests are small.
const EAGER: Options = Options {
    salvage: false,
    max_memory: u64::MAX,
    min_log_bytes: 256,
};

fn add(store: &FileStore, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
    store.add(digests, KeyTypes::UNKNOWN)
}

fn digests(keys: Range<u64>) -> Vec<Digest> {
    keys.map(|key| Digest::from_bits(mix(key + 1))).collect()
}
