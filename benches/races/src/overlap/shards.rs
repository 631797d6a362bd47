//! A corpus of made-up prose, in gzipped shards of JSON Lines.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SHARD_COUNT: u64 = 8;
pub(super) const WORDS_PER_DOCUMENT: u64 = 500;

pub(super) struct Shards {
    pub(super) names: Vec<String>,
    pub(super) documents: u64,
    /// The documents that are no copy of an earlier one.
    pub(super) originals: u64,
}

/// Writes the shards to `folder/documents`. A fifth of the documents copy an earlier one.
pub(super) fn write(folder: &Path, documents_per_shard: u64) -> Result<Shards> {
    let mut vocabulary = bench_kit::keys::words().to_vec();
    vocabulary.sort_by_key(|word| word.len());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(u64::MAX);
    let (mut names, mut originals) = (Vec::new(), 0);
    fs::create_dir(folder.join("documents"))?;
    for shard in 0..SHARD_COUNT {
        let name = format!("documents/{shard}.jsonl.gz");
        let file = GzEncoder::new(File::create(folder.join(&name))?, Compression::default());
        let mut file = BufWriter::new(file);
        for row in 0..documents_per_shard {
            let is_copy = originals > 0 && random.random_ratio(1, 5);
            let number = match is_copy {
                true => random.random_range(0..originals),
                false => originals,
            };
            originals += u64::from(!is_copy);
            // Each copy starts differently, so that no comparison of whole texts would find it.
            let text = format!("Part {row}. {}", prose(&vocabulary, number));
            writeln!(file, r#"{{"id":"{shard}-{row}","text":"{text}"}}"#)?;
        }
        file.into_inner()
            .map_err(|error| error.into_error())?
            .finish()?;
        names.push(name);
    }
    Ok(Shards {
        names,
        documents: SHARD_COUNT * documents_per_shard,
        originals,
    })
}

/// Words whose ranks follow Zipf's law, with punctuation and JSON's line breaks between them.
fn prose(vocabulary: &[&str], seed: u64) -> String {
    /// The commonest words are too short to be like real ones.
    const FIRST_RANK: f64 = 100.0;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut text = String::new();
    for _ in 0..WORDS_PER_DOCUMENT {
        let rank = FIRST_RANK * (vocabulary.len() as f64 / FIRST_RANK).powf(random.random());
        text += vocabulary[rank as usize - 1];
        text += match random.random_range(0..100) {
            0..2 => ".\\n",
            2..6 => ". ",
            6..12 => ", ",
            12 => " — ",
            _ => " ",
        };
    }
    text
}
