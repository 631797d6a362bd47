use twox_hash::XxHash3_64;

use super::digests;
use crate::LogFault;
use crate::file::format::{Encoder, Log};

const SECOND: usize = 32 + 24 + 3 * 8;
const LAST: usize = SECOND + 24 + 2 * 8;

/// A log of records with three, two and four digests.
fn sample() -> Vec<u8> {
    let (mut encoder, header) = Encoder::start(7);
    let records = [0..3, 3..5, 5..9].map(|keys| encoder.digests(&digests(keys)));
    [header, records.concat()].concat()
}

#[test]
fn a_log_cut_anywhere_gives_its_whole_records() {
    let bytes = sample();
    for length in 32..=bytes.len() {
        let (whole, end) = match length {
            ..SECOND => (0, 32),
            SECOND..LAST => (3, SECOND),
            _ if length < bytes.len() => (5, LAST),
            _ => (9, length),
        };
        let log = Log::decode(&bytes[..length]).unwrap();
        assert_eq!(log.digests, digests(0..whole));
        assert_eq!((log.damage, log.torn_bytes), (None, length - end));
    }
}

#[test]
fn a_changed_byte_is_a_tear_only_in_the_last_record() {
    for index in 0..sample().len() {
        let mut bytes = sample();
        bytes[index] ^= 0x10;
        let Ok(log) = Log::decode(&bytes) else {
            assert!(index < 32);
            continue;
        };
        let expected = match index {
            ..32 => panic!("a changed header passed"),
            32..SECOND => (Some(32), digests(3..9)),
            SECOND..LAST => (Some(SECOND), [digests(0..3), digests(5..9)].concat()),
            LAST.. => (None, digests(0..5)),
        };
        assert_eq!((log.damage, log.digests), expected);
    }
}

#[test]
fn stale_blocks_of_another_log_or_place_are_not_records() {
    let (mut other, header) = Encoder::start(8);
    let bytes = [
        header,
        other.digests(&digests(0..3)),
        sample()[SECOND..].to_vec(),
    ]
    .concat();
    let log = Log::decode(&bytes).unwrap();
    assert_eq!((log.damage, log.digests), (None, digests(0..3)));

    let log = Log::decode(&sample().repeat(2)).unwrap();
    assert_eq!((log.damage, log.digests), (None, digests(0..9)));
}

#[test]
fn a_later_version_is_refused() {
    let mut bytes = sample();
    bytes[8] = 2;
    let check = XxHash3_64::oneshot(&bytes[..24]);
    bytes[24..32].copy_from_slice(&check.to_le_bytes());
    assert!(matches!(Log::decode(&bytes), Err(LogFault::Unsupported(2))));
}
