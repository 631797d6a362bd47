//! The library and Python agree on every type of key. `bloom-python/tests/test_interfaces.py` checks
//! the same file from Python's side, and Python against the command and the servers.

use bloom_core::file::FileError;
use bloom_core::{Binary, BloomFilter, Key, Timestamp};
use bloom_xxhash::Xxh3;

#[derive(Key)]
struct Person(&'static str, &'static str, u8, &'static str);

fn from_python() -> Result<BloomFilter<Xxh3>, FileError> {
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/../bloom-python");
    let path = format!("{package}/tests/golden/every-key.bloom");
    BloomFilter::load(path, Xxh3::default())
}

const UUID: Binary<[u8; 16]> = Binary(((1u128 << 127) + 0xAB_CDEF).to_be_bytes());

#[test]
fn typed_keys_set_the_bits_that_python_does() -> Result<(), FileError> {
    let theirs = from_python()?;
    let mut ours = theirs.clone();
    ours.clear();
    ours.insert_many(&["alice", "Straße", "007", "+8", "9.0"]);
    ours.insert_many(&[0, 7, i64::MAX, -5, i64::MIN]);
    ours.insert_many(&[(1 << 63) + 1, u64::MAX - 1]);
    ours.insert_many(&[1i128 << 100, -1 << 100]);
    ours.insert(&u128::MAX);
    ours.insert(&UUID);
    ours.insert(&Person("Ada", "Lovelace", 36, "a@b"));
    ours.insert(&Timestamp::from_days(-1));
    ours.insert(&Timestamp::from_nanos(1_000_000_000_000_005_000));
    ours.insert(&("Ada", Timestamp::from_days(2)));
    assert_eq!(ours, theirs);
    Ok(())
}

#[test]
fn a_key_is_found_in_any_type_that_spells_it() -> Result<(), FileError> {
    let seen = from_python()?;
    assert!(seen.contains(&7u8) && seen.contains("7") && seen.contains(&-5i16));
    assert!(seen.contains(&UUID) && seen.contains("80000000-0000-0000-0000-000000abcdef"));
    assert!(seen.contains(&("Ada", "Lovelace", "36", "a@b")));
    assert!(!seen.contains(&8) && !seen.contains("07") && !seen.contains(&Timestamp::default()));
    Ok(())
}
