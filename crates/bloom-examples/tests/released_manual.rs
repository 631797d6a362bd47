//! The programs of the released manual. A change here needs an upgrade step in the changelog.

use std::time::Duration;

use bloom_core::file::{self, Header};
use bloom_core::{
    AtomicFilter, Binary, BloomFilter, Config, CountingFilter, FileFilter, FilterView, Hashed, Key,
    MappedFilter, ScalableFilter, StaticFilter, WindowFilter,
};
use bloom_xxhash::Xxh3;

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn saving_loading_mapping_and_locking() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("seen.bloom");

    let mut seen = BloomFilter::new(1_000_000, 0.01, Xxh3::default())?;
    seen.insert("alice");
    seen.insert_many(&[7u64, 8, 9]);
    assert!(seen.contains("alice") && !seen.contains("bob"));
    seen.save(path)?;
    assert!(BloomFilter::load(path, Xxh3::default())?.contains(&8));

    // SAFETY: the file is only ever replaced by a save.
    #[allow(unsafe_code)]
    let mapped = unsafe { MappedFilter::open(path, Xxh3::default()) }?;
    assert!(mapped.contains("alice")?);
    mapped.verify()?;

    let lock = file::Lock::acquire(path)?;
    let mut seen = BloomFilter::load(path, Xxh3::default())?;
    seen.insert("bob");
    lock.save(&seen)?;
    assert_eq!(file::verify(path)?, Header::read(path)?);
    Ok(())
}

#[test]
fn keeping_the_bits_elsewhere() -> Outcome {
    let config = Config::new(1_000, 0.01);
    let mut seen = BloomFilter::with_config(config, Xxh3::default())?;
    seen.insert("alice");
    let settings = Header::plain(&config, &Xxh3::default())?.to_bytes();

    let config = Header::from_bytes(&settings)?.config();
    let copy = BloomFilter::from_bits(config, Xxh3::default(), 1, |bits| {
        bits.copy_from_slice(seen.bits());
        Ok::<_, bloom_core::Error>(())
    })?;
    assert!(copy.contains("alice"));
    Ok(())
}

#[test]
fn choosing_a_kind() -> Outcome {
    let day = Duration::from_secs(24 * 3600);
    let mut recent = WindowFilter::new(1_000_000, 0.01, day, Xxh3::default())?;
    assert!(recent.insert("alice"));
    assert!(recent.contains("alice"));
    recent.set_time(recent.time() + 2 * day)?;
    assert!(!recent.contains("alice"));
    recent.follow_system_clock();

    let config = Config::new(1_000, 0.01).for_strategy(&Xxh3::default());
    let shared: AtomicFilter<_> = BloomFilter::with_config(config, Xxh3::default())?.into();
    assert!(shared.insert("alice") && !shared.stats().is_full);
    assert_eq!(shared.stats().byte_count, config.shape()?.byte_count());

    let mut growing = ScalableFilter::with_config(config, Xxh3::default())?;
    assert!(growing.insert("alice")?);
    assert_eq!(growing.stats().byte_count, config.scalable_byte_count(1)?);

    let mut counting = CountingFilter::with_config(config, Xxh3::default())?;
    assert!(counting.insert("alice") && counting.remove("alice"));
    assert!(config.window_byte_count()? < config.counting_byte_count()?);
    Ok(())
}

#[test]
fn having_the_keys_but_not_their_number() -> Outcome {
    let names = ["alice", "bob", "alice"];
    let seen = BloomFilter::from_keys(names, 0.01, Xxh3::default())?;
    let fixed = StaticFilter::from_keys(names, 1e-6, Xxh3::default())?;
    assert!(seen.contains("bob") && fixed.contains("bob"));

    let mut like = BloomFilter::with_config(Config::like(&seen), Xxh3::default())?;
    like.merge(&seen)?;
    assert!(like.contains(&seen.digester().digest("bob")) && !like.is_full());
    let config = Config::new(1_000_000, 0.01);
    assert!(config.static_byte_count()? < config.compact().shape()?.byte_count());
    Ok(())
}

#[test]
fn keys_and_their_rules() -> Outcome {
    #[derive(Key)]
    struct Person {
        name: &'static str,
        #[key(skip)]
        _age: u8,
    }
    #[derive(Key)]
    #[key(transparent)]
    struct Id(u64);

    let config = Config::default().ignore_case().trim().integers();
    let mut seen = BloomFilter::with_config(config, Xxh3::default())?;
    let person = |name, _age| Person { name, _age };
    seen.insert(&person(" Ann", 30));
    seen.insert("42");
    seen.insert(&Binary(b" A"));
    seen.insert(&Hashed(Some(1)));
    assert!(seen.contains(&person("ann", 31)) && seen.contains(&Id(42)));
    assert!(seen.contains(&Hashed(Some(1))) && !seen.contains(&Binary(b"a")));
    Ok(())
}

#[test]
fn reading_in_place_and_from_streams() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("seen.bloom");
    let mut seen = BloomFilter::new(1_000_000, 0.01, Xxh3::default())?;
    seen.insert("alice");
    seen.save(path)?;
    assert!(FileFilter::open(path, Xxh3::default())?.contains("alice")?);

    let mut bytes = Vec::new();
    seen.write_to(&mut bytes)?;
    assert!(FilterView::new(&bytes, Xxh3::default())?.contains("alice"));
    assert!(BloomFilter::read_from(&bytes[..], Xxh3::default())?.contains("alice"));

    bytes.extend(b"more");
    let mut stream = &bytes[..];
    let reader = file::Reader::new(&mut stream)?.allow_trailing_bytes();
    let loaded: BloomFilter<_> = reader.load(Xxh3::default())?;
    assert!(loaded.contains("alice") && stream == b"more");
    Ok(())
}
