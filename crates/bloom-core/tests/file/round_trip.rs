use std::fs;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;

use bloom_core::file::{self, Header, Kind, Reader};
use bloom_core::{
    AtomicFilter, BloomFilter, Config, CountingFilter, Error, HashStrategy, Identity,
    ScalableFilter, Simd, WindowFilter,
};
use bloom_fnv::Fnv1a;
use bloom_xxhash::Xxh3;

use crate::{FUTURE, HOUR, Outcome, Plain, assert_says, bytes_of, plain, scratch, xxh3};

/// Delivers odd amounts, as a socket does.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(1_021);
        self.0.read(&mut buffer[..count])
    }
}

/// Hashes every key to its length, under any name.
struct Named<'a>(&'a str);

impl HashStrategy for Named<'_> {
    fn name(&self) -> &str {
        self.0
    }

    fn hash(&self, key: &[u8]) -> u64 {
        key.len() as u64
    }
}

#[test]
fn a_plain_filter_comes_back_whole_from_a_file_or_a_stream() -> Outcome {
    let (_folder, path) = scratch()?;
    for config in [
        Config::new(0, 0.5),
        Config::exact(100, 3),
        Config::exact(8 * 65_536, 1),
        Config::textbook(10_000, 0.01).trim(),
        Config::new(3_000_000, 1e-6).ignore_case().integers(),
    ] {
        let filter = plain(config, 5_000)?;
        filter.save(&path)?;
        let bytes = fs::read(&path)?;
        assert!(bytes == bytes_of(&filter)?);
        for copy in [
            Plain::load(&path, xxh3())?,
            Plain::read_from(Trickle(&bytes), xxh3())?,
        ] {
            assert_eq!(copy, filter);
            assert_eq!(copy.stats(), filter.stats());
        }
        let header = file::verify(&path)?;
        assert_eq!(header, Header::read(&path)?);
        assert_eq!(header.file_bytes(), bytes.len() as u64);
        assert_eq!((header.kind(), header.item_count()), (Kind::Plain, 5_000));
        assert_eq!(header.config(), Config::like(&filter));
    }
    Ok(())
}

#[test]
fn every_instruction_set_writes_the_same_file() -> Outcome {
    let config = Config::new(5_000, 1e-4);
    let expected = bytes_of(&plain(config, 5_000)?)?;
    for simd in Simd::available() {
        let mut filter = plain(config, 0)?;
        filter.set_simd(simd);
        filter.extend(0..5_000);
        assert!(bytes_of(&filter)? == expected, "{simd:?}");
    }
    Ok(())
}

#[test]
fn a_loaded_scalable_filter_grows_as_the_original_does() -> Outcome {
    let (_folder, path) = scratch()?;
    let mut original = ScalableFilter::new(100, 0.001, xxh3())?;
    original.try_extend(0..1_000)?;
    original.save(&path)?;
    assert_eq!(Header::read(&path)?.table_count(), original.stage_count());
    let mut loaded = ScalableFilter::load(&path, xxh3())?;
    assert!((0..1_000).all(|key| loaded.contains(&key)));
    original.try_extend(500..20_000)?;
    loaded.try_extend(500..20_000)?;
    assert!(bytes_of(&loaded)? == bytes_of(&original)?);
    Ok(())
}

#[test]
fn a_loaded_counting_filter_has_its_counts() -> Outcome {
    let (_folder, path) = scratch()?;
    let mut original = CountingFilter::new(100_000, 0.01, xxh3())?;
    original.insert_many(&["alice"; 19]);
    original.save(&path)?;
    let mut loaded = CountingFilter::load(&path, xxh3())?;
    assert_eq!((0..20).filter(|_| loaded.remove("alice")).count(), 19);
    Ok(())
}

#[test]
fn a_loaded_window_filter_has_its_time_and_expires_keys() -> Outcome {
    let (_folder, path) = scratch()?;
    let mut original = WindowFilter::new(100, 0.001, HOUR, xxh3())?;
    for (key, time) in [("alice", FUTURE), ("bob", FUTURE + HOUR)] {
        original.set_time(time)?;
        original.insert(key);
    }
    original.save(&path)?;
    assert_eq!(Header::read(&path)?.window(), Some(HOUR));
    let mut loaded = WindowFilter::load(&path, xxh3())?;
    assert_eq!((loaded.time(), loaded.window()), (FUTURE + HOUR, HOUR));
    assert!(loaded.contains("alice"));
    loaded.set_time(FUTURE + 2 * HOUR)?;
    assert!(!loaded.contains("alice") && loaded.contains("bob"));
    Ok(())
}

#[test]
fn an_atomic_filter_saves_as_a_plain_one_while_threads_insert() -> Outcome {
    let (_folder, path) = scratch()?;
    let shared = AtomicFilter::new(2_000_000, 0.01, xxh3())?;
    let (inserted, stop) = (AtomicU64::new(0), AtomicBool::new(false));
    let snapshot = |_| {
        let before = inserted.load(SeqCst);
        Ok((before, bytes_of(&shared)?))
    };
    let snapshots: Outcome<Vec<_>> = thread::scope(|scope| {
        scope.spawn(|| {
            for key in (0..1_000_000u64).take_while(|_| !stop.load(SeqCst)) {
                shared.insert(&key);
                inserted.store(key + 1, SeqCst);
            }
        });
        let snapshots = (0..5).map(snapshot).collect();
        stop.store(true, SeqCst);
        snapshots
    });
    for (before, bytes) in snapshots? {
        let copy = Plain::read_from(&bytes[..], xxh3())?;
        assert!((0..before).all(|key| copy.contains(&key)));
    }
    shared.save(&path)?;
    assert_eq!(
        Plain::from(AtomicFilter::load(&path, xxh3())?),
        Plain::from(shared)
    );
    Ok(())
}

#[test]
fn the_wrong_strategy_or_kind_is_told_what_the_file_needs() -> Outcome {
    let bytes = &bytes_of(&Plain::new(10, 0.01, Xxh3::with_seed(7))?)?[..];
    assert_says(
        BloomFilter::read_from(bytes, Fnv1a),
        "xxh3 with seed 7, not fnv1a",
    );
    assert_says(
        Plain::read_from(bytes, xxh3()),
        "seed 7, not xxh3 with seed 0",
    );
    assert_says(
        ScalableFilter::read_from(bytes, Xxh3::with_seed(7)),
        "is a plain filter",
    );
    let bytes = &bytes_of(&plain(Config::default(), 0)?)?[..];
    assert_says(
        BloomFilter::read_from(bytes, Named("xxh3")),
        "hashes differently",
    );
    Ok(())
}

#[test]
fn a_name_is_stored_as_it_is_or_not_at_all() -> Outcome {
    for name in [
        "",
        "å\0b\0",
        &"n".repeat(8),
        &"n".repeat(9),
        &"n".repeat(60_000),
    ] {
        let bytes = bytes_of(&BloomFilter::new(10, 0.01, Named(name))?)?;
        BloomFilter::read_from(&bytes[..], Named(name))?;
    }
    let name = "n".repeat(70_000);
    let filter = BloomFilter::new(10, 0.01, Named(&name))?;
    assert_says(filter.write_to(io::sink()), "name cannot be stored");
    Ok(())
}

#[test]
fn settings_and_bits_can_travel_apart() -> Outcome {
    for config in [Config::new(1_000, 1e-6).trim(), Config::exact(100, 3)] {
        let filter = plain(config, 20)?;
        let settings = Header::plain(&config, &xxh3())?.to_bytes();
        assert_says(Header::from_bytes(&settings[..100]), "cut short");
        assert_says(Header::from_bytes(&settings.repeat(2)), "bytes follow");

        let header = Header::from_bytes(&settings)?;
        assert_eq!(header.identity(), &Identity::of(&xxh3()));
        let copy = Plain::from_bits(header.config(), xxh3(), 20, |bits| {
            bits.copy_from_slice(filter.bits());
            Ok::<_, Error>(())
        })?;
        assert!(copy == filter && copy.stats() == filter.stats());
    }
    let full = Plain::from_bits(Config::exact(100, 3), xxh3(), 0, |bits| {
        bits.fill(0xff);
        Ok::<_, Error>(())
    })?;
    assert_eq!(full.stats().set_bit_count, 100);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn serde_uses_the_bytes_of_a_file() -> Outcome {
    use serde::Deserialize;
    use serde::de::value::{BytesDeserializer, Error};

    let filter = plain(Config::new(100, 0.01).trim(), 50)?;
    let json = serde_json::to_string(&filter)?;
    let mut bytes: Vec<u8> = serde_json::from_str(&json)?;
    assert_eq!(bytes, bytes_of(&filter)?);
    assert_eq!(serde_json::from_str::<Plain>(&json)?, filter);
    assert_eq!(
        Plain::deserialize(BytesDeserializer::<Error>::new(&bytes))?,
        filter
    );
    bytes[130] ^= 1;
    let error = Plain::deserialize(BytesDeserializer::<Error>::new(&bytes)).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
    Ok(())
}

#[test]
fn a_loaded_window_filter_takes_its_time_from_where_the_saved_one_did() -> Outcome {
    let reload = |filter: &WindowFilter<_>| -> Outcome<_> {
        Ok(WindowFilter::read_from(&bytes_of(filter)?[..], xxh3())?)
    };
    let (mut original, past) = (WindowFilter::new(100, 0.001, HOUR, xxh3())?, 400_000 * HOUR);
    original.set_time(past)?;
    original.insert("alice");
    let mut loaded = reload(&original)?;
    assert_eq!((loaded.item_count(), loaded.time()), (1, past));
    loaded.set_time(past + HOUR)?;
    assert!(loaded.contains("alice"));

    loaded.follow_system_clock();
    assert!(!reload(&loaded)?.contains("alice") && !loaded.contains("alice"));
    Ok(())
}

#[test]
fn a_filter_can_be_followed_by_other_bytes() -> Outcome {
    let filter = plain(Config::default(), 100)?;
    let bytes = [&bytes_of(&filter)?[..], b"footer"].concat();
    assert_says(Plain::read_from(&bytes[..], xxh3()), "bytes follow its end");
    let mut stream = Trickle(&bytes);
    let reader = Reader::new(&mut stream)?.allow_trailing_bytes();
    assert_eq!(reader.load::<Plain>(xxh3())?, filter);
    assert_eq!(stream.0, b"footer");
    assert_eq!(
        Header::from_prefix(&bytes)?.file_bytes(),
        bytes.len() as u64 - 6
    );
    Ok(())
}
