//! Tests the report itself. Each hash here is sound, or has the one fault that it is named for.
//! With `--quick`, the report must pass the first kind, and name the fault of the second.
//! `.ci/checks/report.sh` checks that.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use bloom_bench::{HashStrategy, Report};
use bloom_core::mix;

/// Takes the key and the seed.
type Function = fn(&[u8], u64) -> u64;

/// Each hash's name, its declared width, and whether it claims to be well mixed.
#[rustfmt::skip]
const HASHES: &[(&str, u32, bool, Function)] = &[
    ("sound-64", 64, true, sound),
    ("siphash-64", 64, false, siphash),
    ("sound-32", 32, false, |key, seed| sound(key, seed) >> 32),
    ("siphash-32", 32, false, |key, seed| siphash(key, seed) & 0xffff_ffff),
    ("spread-32", 32, true, |key, seed| mix(sound(key, seed) >> 32)),
    ("bytewise-32", 32, false, |key, seed| {
        let step = |state: u32, &byte: &u8| mix_32(state ^ u32::from(byte));
        key.iter().fold(mix(!seed) as u32, step).into()
    }),

    ("first-160-bytes", 64, true, |key, seed| sound(&key[..key.len().min(160)], seed)),
    ("one-byte-of-long-keys", 64, true, |key, seed| sound(&blanked(key, 3_000..3_001), seed)),
    ("one-word-of-longer-keys", 64, true, |key, seed| sound(&blanked(key, 5_000..5_008), seed)),
    ("one-byte-at-a-seam", 64, true, |key, seed| sound(&blanked(key, 65_535..65_536), seed)),
    ("middle-of-huge-keys", 32, false, |key, seed| {
        sound(&blanked(key, 50_000..key.len().saturating_sub(50_000)), seed) >> 32
    }),
    ("no-length", 64, true, |key, seed| words(key).fold(mix(!seed), absorb)),
    ("trailing-zeros", 64, true, |key, seed| {
        let end = key.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        sound(&key[..end], seed)
    }),
    ("long-blocks-commute", 64, true, |key, seed| by_blocks(key, seed, u64::wrapping_add)),
    ("long-blocks-cancel", 64, true, |key, seed| by_blocks(key, seed, |a, b| a ^ b)),
    ("top-bits-cancel", 64, false, |key, seed| {
        let step = |state: u64, word: u64| (state ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        words(key).fold(start(key, seed), step)
    }),
    ("dead-seed", 64, true, |key, _| sound(key, 0)),
    ("half-a-seed", 64, true, |key, seed| sound(key, seed & 0xffff_ffff)),
    ("weak-top-half", 64, false, |key, seed| sound(key, seed) & 0x000f_ff00_ffff_ffff),
    ("biased-bottom-half", 64, true, |key, seed| {
        sound(key, seed) & !1 | words(key).next().unwrap_or(0) & 1
    }),
    ("undeclared-32", 64, false, |key, seed| sound(key, seed) >> 32),
];

fn sound(key: &[u8], seed: u64) -> u64 {
    words(key).fold(start(key, seed), absorb)
}

fn siphash(key: &[u8], seed: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write_u64(seed);
    hasher.write(key);
    hasher.finish()
}

fn start(key: &[u8], seed: u64) -> u64 {
    absorb(mix(!seed), key.len() as u64)
}

fn absorb(state: u64, word: u64) -> u64 {
    mix(state ^ word)
}

/// MurmurHash3's finaliser, which gives no two states the same value.
fn mix_32(state: u32) -> u32 {
    let state = (state ^ state >> 16).wrapping_mul(0x85eb_ca6b);
    let state = (state ^ state >> 13).wrapping_mul(0xc2b2_ae35);
    state ^ state >> 16
}

/// The last word is padded with zeros.
fn words(key: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, tail) = key.as_chunks();
    let padded = tail
        .iter()
        .rev()
        .fold(0, |word, &byte| word << 8 | u64::from(byte));
    let whole = whole.iter().map(|&word| u64::from_le_bytes(word));
    whole.chain((!tail.is_empty()).then_some(padded))
}

fn blanked(key: &[u8], bytes: Range<usize>) -> Cow<'_, [u8]> {
    let mut key = Cow::from(key);
    if key.get(bytes.clone()).is_some() {
        key.to_mut()[bytes].fill(0);
    }
    key
}

/// Hashes blocks of 256 bytes each by itself, and combines their hashes.
fn by_blocks(key: &[u8], seed: u64, combine: fn(u64, u64) -> u64) -> u64 {
    let hashes = key.chunks(256).map(|block| sound(block, seed));
    mix(hashes.fold(start(key, seed), combine))
}

#[derive(Clone)]
struct Specimen {
    name: &'static str,
    bits: u32,
    is_well_mixed: bool,
    function: Function,
    seed: u64,
}

impl HashStrategy for Specimen {
    fn name(&self) -> &str {
        self.name
    }

    fn hash(&self, key: &[u8]) -> u64 {
        (self.function)(key, self.seed)
    }

    fn seed(&self) -> u64 {
        self.seed
    }

    fn hash_bits(&self) -> u32 {
        self.bits
    }

    fn is_well_mixed(&self) -> bool {
        self.is_well_mixed
    }
}

fn main() -> std::process::ExitCode {
    let mut report = Report::new();
    for &(name, bits, is_well_mixed, function) in HASHES {
        let with_seed = |seed| Specimen {
            name,
            bits,
            is_well_mixed,
            function,
            seed,
        };
        report = report.with_seeded(with_seed, "a test of this report");
    }
    report.run()
}
