//! The keys that filters are filled with and asked about.

use std::{collections::HashSet, path::Path};

use anyhow::{Result, ensure};
use bench_kit::{keys, thousands};

use super::effort::SEED;
use crate::record::{KeySetSummary, USUAL_RATE};
use crate::stats::keys_needed;

/// Distinct keys, end to end in memory in the order of use.
pub(crate) struct KeySet {
    name: String,
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

/// The first half of a key set, and the second.
pub(crate) struct Split<'a> {
    pub inserted: Vec<&'a [u8]>,
    pub held_out: Vec<&'a [u8]>,
}

impl KeySet {
    pub(super) fn new(name: &str, keys: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let (mut bytes, mut lengths) = (Vec::new(), Vec::new());
        for key in keys {
            bytes.extend_from_slice(key.as_ref());
            lengths.push(key.as_ref().len());
        }
        Self {
            name: name.into(),
            bytes,
            lengths,
        }
    }

    /// In sorted order, the two halves would differ and the lengths would be easy to predict.
    fn shuffled(name: &str, mut keys: Vec<&[u8]>) -> Self {
        let mut seen = HashSet::new();
        keys.retain(|&key| seen.insert(key));
        keys::shuffle(&mut keys, SEED);
        Self::new(name, keys)
    }

    /// The distinct ones among the keys of a user's file.
    pub(crate) fn of_file(path: &Path, keys: &[Vec<u8>]) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let keys = Self::shuffled(&name, keys.iter().map(Vec::as_slice).collect());
        ensure!(
            keys.lengths.len() >= 2,
            "too few keys in {}: it has {}, and measuring a rate takes {} distinct ones",
            path.display(),
            keys.lengths.len(),
            thousands(keys_needed(USUAL_RATE)),
        );
        Ok(keys)
    }

    /// Up to `limit` words, from all over the list, then as many keys of other kinds.
    pub(super) fn standard(limit: usize) -> Vec<Self> {
        let step = keys::words().len().div_ceil(limit);
        let words = keys::words()
            .iter()
            .step_by(step)
            .map(|word| word.as_bytes());
        let words = Self::shuffled("words", words.collect());
        let count = words.lengths.len();
        let ids = 0..count as u64;
        vec![
            words,
            Self::new("integers", ids.clone().map(u64::to_le_bytes)),
            Self::new("text ids", ids.map(|id| format!("user_{id}"))),
            Self::new("URLs", keys::urls(count, SEED)),
        ]
    }

    pub(super) fn split(&self) -> Split<'_> {
        let mut rest = self.bytes.as_slice();
        let lengths = self.lengths.iter();
        let mut inserted: Vec<_> = lengths.filter_map(|&end| rest.split_off(..end)).collect();
        let held_out = inserted.split_off(inserted.len() / 2);
        Split { inserted, held_out }
    }

    pub(super) fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    pub(super) fn summary(&self) -> KeySetSummary {
        let count = self.lengths.len() as u64;
        KeySetSummary {
            name: self.name.clone(),
            inserted: count / 2,
            held_out: count - count / 2,
            mean_length: self.bytes.len() as f64 / count as f64,
        }
    }
}
