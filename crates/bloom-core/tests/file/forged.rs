//! Files with right checksums round wrong contents. The fuzz target shares this module.

use std::fs;
use std::path::Path;

use bloom_core::file::{self, Header, Kind, Reader, Save};
use bloom_core::{
    BloomFilter, CountingFilter, Identity, MappedFilter, ScalableFilter, Stats, WindowFilter,
};
use bloom_xxhash::Xxh3;
use twox_hash::XxHash3_64;

const MAX_TABLE_BYTES: u64 = 200_000;

/// `bytes` with a right checksum on its header, the tables that the header claims (repeating the
/// bytes that followed it, unless they would be large), and right checksums on those.
pub(crate) fn reseal(bytes: &[u8]) -> Option<Vec<u8>> {
    let length = u32::from_le_bytes(*bytes.get(16..)?.first_chunk()?) as usize;
    let (header, body) = bytes.split_at_checked(length).filter(|_| length >= 80)?;
    let mut file = header[..length - 8].to_vec();
    file.extend(XxHash3_64::oneshot(&file).to_le_bytes());
    let (seed, mut checksums) = (XxHash3_64::oneshot(&file), Vec::new());

    let line_bytes = if header[20] == 2 { 256 } else { 64 };
    for table in header[72..].chunks_exact(24).take(header[22].into()) {
        let bits = u64::from_le_bytes(*table[8..].first_chunk()?);
        let size = (bits.div_ceil(512) * line_bytes).min(MAX_TABLE_BYTES) as usize;
        let start = file.len();
        let offset = (start - length).checked_rem(body.len())?;
        file.extend(body.iter().cycle().skip(offset).take(size));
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
    let (mut answers, xxh3) = (vec![false; keys.len()], Xxh3::default());

    // Loads as `$kind`, notes what it says, and uses it.
    macro_rules! load {
        ($kind:ident) => {
            reader.load::<$kind<_>>(xxh3).ok().map(|mut filter| {
                assert_writes(&filter, &header, bytes);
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
    };

    // Overwriting would make ext4 wait for the disk.
    let _ = fs::remove_file(path);
    fs::write(path, bytes).unwrap();
    let is_verified = file::verify(path).is_ok();
    assert_eq!(is_verified, Reader::new(bytes).unwrap().verify().is_ok());
    let mapped = MappedFilter::open(path, xxh3).and_then(|mapped| {
        let mut answers = vec![false; keys.len()];
        mapped.contains_many(&keys, &mut answers)?;
        Ok((mapped.stats()?, answers))
    });
    if matches!(header.kind(), Kind::Plain | Kind::Scalable) {
        assert_eq!(mapped.ok(), stats.map(|stats| (stats, answers)));
    }
    let is_ours = *header.identity() == Identity::of(&xxh3);
    assert_eq!(stats.is_some(), is_verified && is_ours, "{header:?}");
    stats.inspect(assert_sane).is_some()
}

fn assert_writes(filter: &impl Save, header: &Header, bytes: &[u8]) {
    let mut written = Vec::new();
    filter.contents().write_to(&mut written).unwrap();
    assert_eq!(header.file_bytes(), written.len() as u64);
    assert!(written == bytes, "{header:?} is written differently");
}

fn assert_sane(stats: &Stats) {
    assert!(stats.set_bit_count <= stats.bit_count, "{stats:?}");
    assert!((0.0..=1.0).contains(&stats.estimated_rate), "{stats:?}");
    assert!(
        (0.0..f64::MAX).contains(&stats.estimated_distinct),
        "{stats:?}"
    );
}
