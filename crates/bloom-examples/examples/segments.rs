//! A store whose segment files each start with a filter of their keys, so that a lookup reads only
//! the segments that may have its key.
//!
//!     cargo run --release -p bloom-examples --example segments

use std::fs;

use bloom_core::file::Header;
use bloom_core::{BloomFilter, Digester, FilterView, KeyRules};
use bloom_xxhash::Xxh3;

const SEGMENTS: usize = 200;
const ROWS_EACH: usize = 1_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut files = Vec::new();
    for segment in 0..SEGMENTS {
        let keys = Vec::from_iter((0..ROWS_EACH).map(|row| format!("user-{segment}-{row}")));
        let mut bytes = BloomFilter::from_keys(&keys, 0.01, Xxh3::default())?.to_bytes()?;
        bytes.extend(keys.join("\n").as_bytes());
        let path = folder.path().join(format!("{segment}.segment"));
        fs::write(&path, bytes)?;
        files.push(fs::read(path)?);
    }

    // A view borrows its segment's bytes, so opening one copies nothing.
    let mut segments = Vec::new();
    for bytes in &files {
        let (filter, rows) = bytes.split_at(Header::from_prefix(bytes)?.file_bytes() as usize);
        segments.push((FilterView::new(filter, Xxh3::default())?, rows));
    }

    // The key is hashed once, and its digest serves for every segment.
    let key = "user-137-42";
    let digest = Digester::new(Xxh3::default(), KeyRules::default()).digest(key);
    let mut searched = 0;
    for (number, (filter, rows)) in segments.iter().enumerate() {
        if filter.contains(&digest) {
            searched += 1;
            if rows
                .split(|&byte| byte == b'\n')
                .any(|row| row == key.as_bytes())
            {
                println!("{key} is in segment {number}");
            }
        }
    }
    println!("searched {searched} of {SEGMENTS} segments");
    Ok(())
}
