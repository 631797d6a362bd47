use std::io::{BufReader, Cursor};
use std::ops::Range;

use bloom_core::{Digest, KeyTypes};
use twox_hash::XxHash3_64;

use super::digests;
use crate::LogFault;
use crate::log::change::{Action, Change};
use crate::log::format::{Decoder, Encoder, Outline};

/// A record's head, and the six words of an add beside its digests.
const EMPTY_ADD: usize = 24 + 6 * 8;
const SECOND: usize = 32 + EMPTY_ADD + 3 * 8;
const LAST: usize = SECOND + EMPTY_ADD + 2 * 8;

pub(super) fn record(encoder: &mut Encoder, keys: Range<u64>) -> Vec<u8> {
    let (mut body, repeats) = (Vec::new(), Vec::new().into());
    let action = Action::Add {
        time: 0,
        types: KeyTypes::UNKNOWN,
        digests: digests(keys).into(),
        repeats,
    };
    Change { name: b"", action }.encode(&mut body);
    encoder.changes(&body)
}

/// The outline of a log, and the digests that it adds.
fn decode(bytes: &[u8]) -> Result<(Outline, Vec<Digest>), LogFault> {
    let (mut log, mut added) = (
        Decoder::new(BufReader::new(Cursor::new(bytes)))?,
        Vec::new(),
    );
    while let Some(changes) = log.next_record()? {
        for change in changes {
            match change.action {
                Action::Add { digests, .. } => added.extend(&*digests),
                _ => panic!("not an add"),
            }
        }
    }
    Ok((log.outline, added))
}

/// A log of records with three, two and four digests.
fn sample() -> Vec<u8> {
    let (mut encoder, header) = Encoder::start(7);
    let records = [0..3, 3..5, 5..9].map(|keys| record(&mut encoder, keys));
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
        let (log, added) = decode(&bytes[..length]).unwrap();
        assert_eq!(added, digests(0..whole));
        assert_eq!((log.damage, log.is_torn), (None, length > end));
    }
}

#[test]
fn zeros_after_the_last_record_are_padding_and_zeros_before_it_are_damage() {
    let mut bytes = [sample(), vec![0; 1001]].concat();
    let (log, added) = decode(&bytes).unwrap();
    assert_eq!(
        (log.damage, log.is_torn, added),
        (None, false, digests(0..9))
    );

    bytes[SECOND..LAST].fill(0);
    assert_eq!(decode(&bytes).unwrap().0.damage, Some(SECOND as u64));
}

#[test]
fn a_changed_byte_is_a_tear_only_in_the_last_record() {
    for index in 0..sample().len() {
        let mut bytes = sample();
        bytes[index] ^= 0x10;
        let Ok((log, added)) = decode(&bytes) else {
            assert!(index < 32);
            continue;
        };
        let expected = match index {
            ..32 => panic!("a changed header passed"),
            32..SECOND => (Some(32), digests(3..9)),
            SECOND..LAST => (Some(SECOND as u64), [digests(0..3), digests(5..9)].concat()),
            LAST.. => (None, digests(0..5)),
        };
        assert_eq!((log.damage, added), expected);
    }
}

#[test]
fn stale_blocks_of_another_log_or_place_are_not_records() {
    let (mut other, header) = Encoder::start(8);
    let bytes = [
        header,
        record(&mut other, 0..3),
        sample()[SECOND..].to_vec(),
    ]
    .concat();
    let (log, added) = decode(&bytes).unwrap();
    assert_eq!((log.damage, added), (None, digests(0..3)));

    let bytes = sample().repeat(2);
    let (log, added) = decode(&bytes).unwrap();
    assert_eq!((log.damage, added), (None, digests(0..9)));
}

#[test]
fn a_later_version_is_refused() {
    let mut bytes = sample();
    bytes[8] = 4;
    let check = XxHash3_64::oneshot(&bytes[..24]);
    bytes[24..32].copy_from_slice(&check.to_le_bytes());
    assert!(matches!(decode(&bytes), Err(LogFault::Unsupported(4))));
}

#[test]
fn a_malformed_last_record_with_sound_checksums_is_damage_and_not_a_tear() {
    let (mut encoder, header) = Encoder::start(7);
    let bytes = [header, encoder.changes(&[0xff; 16])].concat();
    assert_eq!(decode(&bytes).unwrap().0.damage, Some(32));
}
