//! A static filter's file, whose lookups go through its directory to its blocks.

use std::fs;

use bloom_core::file::{self, Header, Kind};
use bloom_core::{FileFilter, FilterView, StaticFilter};

use crate::forged::{exercise, reseal};
use crate::{Outcome, PART, assert_says, map, scratch, xxh3};

#[test]
fn every_way_of_reading_gives_the_same_answers() -> Outcome {
    let (_folder, path) = scratch()?;
    for (count, rate) in [(0, 0.01), (1, 0.5), (400_000, 1e-12)] {
        let filter = StaticFilter::from_keys(0..count, rate, xxh3())?;
        filter.save(&path)?;
        let (bytes, keys) = (fs::read(&path)?, Vec::from_iter(0..count + 1_000));
        let expected = (filter.contains_each(&keys), filter.stats());

        let header = file::verify(&path)?;
        assert_eq!((header.kind(), header.item_count()), (Kind::Static, count));
        assert_eq!(header.byte_count(), filter.byte_count());
        assert_eq!(StaticFilter::load(&path, xxh3())?, filter);

        let shifted = [&[0], &bytes[..]].concat();
        let view = FilterView::new(&shifted[1..], xxh3())?;
        assert!((view.contains_each(&keys), view.stats()) == expected);
        let (file, mapped) = (FileFilter::open(&path, xxh3())?, map(&path)?);
        assert!((file.contains_each(&keys)?, file.stats()?) == expected);
        assert!((mapped.contains_each(&keys)?, mapped.stats()?) == expected);
    }
    Ok(())
}

/// The windows of about one key in 200 lie across two parts here. Each key gets a new filter, in
/// which no other lookup has read the second part.
#[test]
fn a_first_lookup_reads_all_that_it_needs() -> Outcome {
    let (_folder, path) = scratch()?;
    StaticFilter::from_keys(0..12_000, 1e-14, xxh3())?.save(&path)?;
    assert!(Header::read(&path)?.byte_count() > PART as u64 + 8_000);
    for key in 0..2_000 {
        assert!(FileFilter::open(&path, xxh3())?.contains(&key)?, "{key}");
    }
    Ok(())
}

#[test]
fn damage_is_an_error_for_just_the_lookups_that_read_it() -> Outcome {
    let (_folder, path) = scratch()?;
    let mut bytes = StaticFilter::from_keys(0..100_000, 1e-9, xxh3())?.to_bytes()?;
    bytes[3 * PART + PART / 2] ^= 1;
    fs::write(&path, &bytes)?;
    let (file, mapped) = (FileFilter::open(&path, xxh3())?, map(&path)?);
    let answers = Vec::from_iter((0..300).map(|key| file.contains(&key).ok()));
    assert!(answers.contains(&None) && answers.contains(&Some(true)));
    assert!(!answers.contains(&Some(false)));
    assert!((0..300).map(|key| mapped.contains(&key).ok()).eq(answers));
    Ok(())
}

#[test]
fn a_forged_directory_is_refused_or_harmless() -> Outcome {
    let (_folder, path) = scratch()?;
    let bytes = StaticFilter::from_keys(0..5_000, 0.01, xxh3())?.to_bytes()?;
    let directory = Header::from_prefix(&bytes)?.to_bytes().len();
    let forge = |at: usize, value: u8| {
        let mut bytes = bytes.clone();
        bytes[directory + at] = value;
        reseal(&bytes).expect("the header is whole")
    };
    let forgeries = (0..16).flat_map(|at| [0, 1, 7, 64, 65, 255].map(|value| forge(at, value)));
    let loaded = Vec::from_iter(forgeries.map(|forged| exercise(&forged, &path)));
    assert!(loaded.contains(&true) && loaded.contains(&false));
    assert_says(FilterView::new(&forge(7, 1), xxh3()), "impossible shard");
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_directory_that_changes_after_its_check_causes_no_panic() -> Outcome {
    use std::os::unix::fs::FileExt;

    let (_folder, path) = scratch()?;
    StaticFilter::from_keys(0..5_000, 0.01, xxh3())?.save(&path)?;
    let (mapped, keys) = (map(&path)?, Vec::from_iter(0..100));
    mapped.verify()?;
    let directory = mapped.header().to_bytes().len() as u64;
    let file = fs::File::options().write(true).open(&path)?;
    for width in [0, 8, 64, 255] {
        file.write_all_at(&[width, 1, 0, 255, 255, 255, 255, 255].repeat(2), directory)?;
        assert!(mapped.contains(&0)? && !mapped.contains_each(&keys)?.contains(&false));
        mapped.stats()?;
    }
    Ok(())
}
