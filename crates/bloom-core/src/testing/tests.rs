//! Each check catches the fault that it is there for.

use super::{Noise, check_seeded, check_strategy, check_values};
use crate::cpu::{Level, Simd};
use crate::hash::HashStrategy;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    SpaceInName,
    PanicsOnEmptyKey,
    UsesAddress,
    SkipsLastOfLongBatch,
    PortableWordsAreBigEndian,
    IgnoresTopBitOfEachByte,
    HidesSeed,
    IgnoresHighHalfOfSeed,
}

struct Faulty(Fault, u64);

impl HashStrategy for Faulty {
    fn name(&self) -> &str {
        if self.0 == Fault::SpaceInName {
            "my hash"
        } else {
            "faulty"
        }
    }

    fn hash(&self, key: &[u8]) -> u64 {
        let start = match self.0 {
            Fault::PanicsOnEmptyKey => key[0].into(),
            Fault::UsesAddress => key.as_ptr().addr() as u64 % 8,
            Fault::IgnoresHighHalfOfSeed => self.1 & 0xffff_ffff,
            _ => self.1,
        };
        let mask = if self.0 == Fault::IgnoresTopBitOfEachByte {
            0x7f
        } else {
            0xff
        };
        key.iter().fold(start, |hash, byte| {
            Noise(hash ^ u64::from(byte & mask)).word()
        })
    }

    fn seed(&self) -> u64 {
        if self.0 == Fault::HidesSeed {
            0
        } else {
            self.1
        }
    }

    fn is_well_mixed(&self) -> bool {
        matches!(self.0, Fault::None | Fault::IgnoresTopBitOfEachByte)
    }

    fn hash_words(&self, simd: Simd, words: &mut [u64]) {
        let swaps = self.0 == Fault::PortableWordsAreBigEndian && simd.level() == Level::Portable;
        let limit = match self.0 {
            Fault::SkipsLastOfLongBatch => 256,
            _ => words.len(),
        };
        for word in words.iter_mut().take(limit) {
            *word = self.hash(&if swaps {
                word.to_be_bytes()
            } else {
                word.to_le_bytes()
            });
        }
    }
}

#[test]
fn a_strategy_without_a_fault_passes() {
    check_strategy(&Faulty(Fault::None, 0));
}

#[test]
#[should_panic(expected = "not printable ASCII")]
fn catches_a_space_in_the_name() {
    check_strategy(&Faulty(Fault::SpaceInName, 0));
}

#[test]
#[should_panic(expected = "out of bounds")]
fn catches_a_panic_on_the_empty_key() {
    check_strategy(&Faulty(Fault::PanicsOnEmptyKey, 0));
}

#[test]
#[should_panic(expected = "two different hashes")]
fn catches_a_hash_that_depends_on_the_address() {
    check_strategy(&Faulty(Fault::UsesAddress, 0));
}

#[test]
#[should_panic(expected = "at word 256 of 257")]
fn catches_a_key_left_out_of_a_batch() {
    check_strategy(&Faulty(Fault::SkipsLastOfLongBatch, 0));
}

#[test]
#[should_panic(expected = "hash_words (portable) differs")]
fn catches_a_fault_at_one_level_only() {
    check_strategy(&Faulty(Fault::PortableWordsAreBigEndian, 0));
}

#[test]
#[should_panic(expected = "well mixed, but bit 7")]
fn catches_a_false_claim_to_be_well_mixed() {
    check_strategy(&Faulty(Fault::IgnoresTopBitOfEachByte, 0));
}

#[test]
#[should_panic(expected = "wrong seed")]
fn catches_an_unreported_seed() {
    check_seeded(|seed| Faulty(Fault::HidesSeed, seed));
}

#[test]
#[should_panic(expected = "under seeds 4294967296 and 0")]
fn catches_a_seed_cut_short() {
    check_seeded(|seed| Faulty(Fault::IgnoresHighHalfOfSeed, seed));
}

#[test]
#[should_panic(expected = "not 0x0000000000000001")]
fn catches_a_changed_value() {
    check_values(&Faulty(Fault::None, 0), "faulty", &[(b"", 1)]);
}
