//! Files with right checksums round wrong contents. The fuzz target shares this module.

use std::fs;
use std::path::Path;

use bloom_core::file::{self, Header, Kind, Reader};
use bloom_core::{
    BloomFilter, CountingFilter, FileFilter, FilterView, Identity, MappedFilter, ScalableFilter,
    StaticFilter, Stats, WindowFilter,
};
use bloom_xxhash::Xxh3;
use twox_hash::XxHash3_64;

/// Enough for a section of two parts.
const MAX_FILE_BYTES: u64 = 80_000;

/// `bytes` with a right checksum on its header, the sections that the header claims, and right
/// checksums on those. The sections repeat the bytes that followed the header. A header that is
/// invalid, or that claims a large file, is returned alone.
pub(crate) fn reseal(bytes: &[u8]) -> Option<Vec<u8>> {
    let length = u32::from_le_bytes(*bytes.get(16..)?.first_chunk()?) as usize;
    let (header, body) = bytes.split_at_checked(length).filter(|_| length >= 80)?;
    let mut file = header[..length - 8].to_vec();
    file.extend(XxHash3_64::oneshot(&file).to_le_bytes());
    if !Header::from_bytes(&file).is_ok_and(|header| header.file_bytes() <= MAX_FILE_BYTES) {
        return Some(file);
    }
    let (seed, mut checksums) = (XxHash3_64::oneshot(&file), Vec::new());

    let words = header[80..]
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word));
    let sections: Vec<_> = if header[8] == 1 {
        let line_bytes = if header[20] == 2 { 256 } else { 64 };
        let bit_counts = words.step_by(3).take(header[22].into());
        bit_counts
            .map(|bits| bits.div_ceil(512) * line_bytes)
            .collect()
    } else {
        words.take(header[72].into()).collect()
    };
    for size in sections {
        let start = file.len();
        let end = start + size as usize;
        while file.len() < end {
            let rest = &body[(file.len() - length).checked_rem(body.len())?..];
            file.extend(&rest[..rest.len().min(end - file.len())]);
        }
        for part in file[start..].chunks(64 << 10) {
            checksums.extend(XxHash3_64::oneshot(part).to_le_bytes());
        }
    }
    file.extend(&checksums);
    file.extend(XxHash3_64::oneshot_with_seed(seed, &checksums).to_le_bytes());
    Some(file)
}

/// Reads `bytes` in every way, using `path` for a file, and says whether they load. Panics if the
/// ways disagree, or if a filter that loads misbehaves.
pub(crate) fn exercise(bytes: &[u8], path: &Path) -> bool {
    let Ok(reader) = Reader::new(bytes) else {
        return false;
    };
    let (header, keys) = (reader.header().clone(), Vec::from_iter(0..100u64));
    assert_eq!(Header::from_bytes(&header.to_bytes()).unwrap(), header);
    assert!(
        !header
            .config()
            .source()
            .to_string()
            .contains(char::is_control)
    );
    let (mut answers, xxh3) = (vec![false; keys.len()], Xxh3::default());

    // Time passes between two looks at a window that follows the clock.
    let keeps_still = header
        .window()
        .is_none_or(|window| window.as_secs() > 1 << 20);

    // Loads as `$kind`, notes what it says, and uses it.
    macro_rules! load {
        ($kind:ident) => {
            reader.load::<$kind<_>>(xxh3).ok().map(|mut filter| {
                let copy = $kind::read_from(&filter.to_bytes().unwrap()[..], xxh3).unwrap();
                assert!(
                    copy == filter || !keeps_still,
                    "{header:?} is written differently"
                );
                filter.contains_many(&keys, &mut answers);
                let stats = filter.stats();
                let _ = filter.insert_many(&keys);
                // A scalable filter may be unable to grow, and a window may be a millisecond.
                let keeps_keys = matches!(header.kind(), Kind::Plain | Kind::Counting);
                assert!(keys.iter().all(|key| filter.contains(key)) || !keeps_keys);
                filter.clear();
                stats
            })
        };
    }
    let stats = match header.kind() {
        Kind::Plain => load!(BloomFilter),
        Kind::Scalable => load!(ScalableFilter),
        Kind::Counting => load!(CountingFilter),
        Kind::Window => load!(WindowFilter),
        Kind::Static => reader.load::<StaticFilter<_>>(xxh3).ok().map(|filter| {
            let is_rewritten = filter.to_bytes().unwrap() == bytes;
            assert!(is_rewritten || header.version() < 3, "{header:?}");
            filter.contains_many(&keys, &mut answers);
            filter.stats()
        }),
        kind => panic!("no test loads a {kind} filter"),
    };

    // Overwriting would make ext4 wait for the disk.
    let _ = fs::remove_file(path);
    fs::write(path, bytes).unwrap();
    let is_verified = file::verify(path).is_ok();
    assert_eq!(is_verified, Reader::new(bytes).unwrap().verify().is_ok());
    // SAFETY: the map is gone before the file is written again.
    let mapped = unsafe { MappedFilter::open(path, xxh3) };
    let (file, view) = (FileFilter::open(path, xxh3), FilterView::new(bytes, xxh3));
    for found in [
        mapped.and_then(|mapped| Ok((mapped.contains_each(&keys)?, mapped.stats()?))),
        file.and_then(|file| Ok((file.contains_each(&keys)?, file.stats()?))),
        view.map(|view| (view.contains_each(&keys), view.stats())),
    ] {
        assert_eq!(found.is_ok(), stats.is_some());
        assert!(found.ok() == stats.map(|stats| (answers.clone(), stats)) || !keeps_still);
    }
    let is_ours = *header.identity() == Identity::of(&xxh3);
    assert_eq!(stats.is_some(), is_verified && is_ours, "{header:?}");
    stats.inspect(assert_sane).is_some()
}

fn assert_sane(stats: &Stats) {
    assert!(stats.set_bit_count <= stats.bit_count, "{stats:?}");
    assert!((0.0..=1.0).contains(&stats.estimated_rate), "{stats:?}");
    assert!(
        (0.0..f64::MAX).contains(&stats.estimated_distinct),
        "{stats:?}"
    );
}
