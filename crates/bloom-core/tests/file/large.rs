use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use bloom_core::{Config, file};

use crate::{Outcome, Plain, assert_says, plain, scratch, xxh3};

/// The most memory that this process has held, where the system tells.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mut words = status.split_once("VmHWM:")?.1.split_whitespace();
    Some(words.next()?.parse::<u64>().ok()? << 10)
}

#[test]
#[ignore = "needs 5 GB of memory and of disk"]
fn a_file_over_4_gib_works_with_one_copy_in_memory() -> Outcome {
    let (_folder, path) = scratch()?;
    let filter = plain(Config::new(3_600_000_000, 0.01), 100_000)?;
    let (shape, stats) = (filter.shape(), filter.stats());
    let far = (0..100_000u64).find_map(|key| {
        let mut bits = shape.bits_of(filter.digester().digest(&key));
        Some((key, bits.find(|bit| bit / 8 > 1 << 32)? / 8))
    });
    let (far_key, far_byte) = far.ok_or("no key lies past 4 GiB")?;
    filter.save(&path)?;
    drop(filter);

    let assert_whole = |loaded: Plain| {
        assert_eq!(loaded.stats(), stats);
        assert!((0..100_000).all(|key| loaded.contains(&key)));
    };
    assert_whole(Plain::load(&path, xxh3())?);
    assert_whole(Plain::read_from(File::open(&path)?, xxh3())?);
    assert!(peak_memory().is_none_or(|peak| peak < shape.byte_count() / 10 * 11));
    assert!(crate::map(&path)?.contains(&far_key)?);

    let mut file = File::options().write(true).open(&path)?;
    file.seek(SeekFrom::Start(128 + far_byte))?;
    file.write_all(&[0])?;
    assert_says(crate::map(&path)?.contains(&far_key), "damaged");
    assert_says(file::verify(&path), "damaged");
    Ok(())
}
