//! Keys with the kinds of regularity that break fast hashes. No family holds a key twice.

use std::io::Write;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::measure::effort::SEED;

type Emit<'a> = &'a mut dyn FnMut(&[u8]);

pub(super) struct Family {
    pub name: &'static str,
    /// Whether the keys have no pattern at all.
    pub is_random: bool,
    /// Emits this many keys, up to 50 million, or up to `MOST_RANDOM_KEYS` if they are random.
    pub generate: fn(usize, Emit),
}

/// Enough to show that a half has lost one bit, and long random keys are slow to hash.
const MOST_RANDOM_KEYS: usize = 2_000_000;

#[rustfmt::skip]
pub(super) static ALL: [Family; 7] = [
    Family { name: "sparse", is_random: false, generate: sparse },
    Family { name: "sequential", is_random: false, generate: |count, emit| numbered(count, emit, sequential) },
    Family { name: "repeated-block", is_random: false, generate: |count, emit| numbered(count, emit, repeated_block) },
    Family { name: "zero-padded", is_random: false, generate: |count, emit| numbered(count, emit, zero_padded) },
    Family { name: "shared-prefix", is_random: false, generate: |count, emit| numbered(count, emit, shared_prefix) },
    Family { name: "random", is_random: true, generate: random::<16> },
    // Fast hashes change their algorithm at 256 bytes or before.
    Family { name: "long random", is_random: true, generate: random::<264> },
];

fn random<const LENGTH: usize>(count: usize, emit: Emit) {
    let (mut rng, mut key) = (Xoshiro256PlusPlus::seed_from_u64(SEED), [0; LENGTH]);
    for _ in 0..count.min(MOST_RANDOM_KEYS) {
        rng.fill_bytes(&mut key);
        emit(&key);
    }
}

fn numbered(count: usize, emit: Emit, write_key: impl Fn(usize, &mut Vec<u8>)) {
    let mut key = Vec::new();
    for index in 0..count {
        key.clear();
        write_key(index, &mut key);
        emit(&key);
    }
}

/// At each of ten lengths, the keys with the fewest bits set.
fn sparse(count: usize, emit: Emit) {
    const LENGTHS: [usize; 10] = [4, 8, 12, 16, 24, 32, 48, 64, 96, 128];
    for (place, length) in LENGTHS.into_iter().enumerate() {
        let mut wanted = (count + place) / LENGTHS.len();
        for ones in 0..=8 * length {
            set_bits(&mut vec![0; length], ones, 8 * length, &mut wanted, emit);
        }
    }
}

/// Emits `key` with each choice of `ones` more bits below `limit`, while any are `wanted`.
fn set_bits(key: &mut [u8], ones: usize, limit: usize, wanted: &mut usize, emit: Emit) {
    if ones == 0 {
        if *wanted > 0 {
            *wanted -= 1;
            emit(key);
        }
        return;
    }
    for bit in 0..limit {
        if *wanted == 0 {
            return;
        }
        key[bit / 8] ^= 1 << (bit % 8);
        set_bits(key, ones - 1, bit, wanted, emit);
        key[bit / 8] ^= 1 << (bit % 8);
    }
}

/// A counter as 4 bytes, as 8 in either byte order, and as text.
fn sequential(index: usize, key: &mut Vec<u8>) {
    let counter = (index / 4 + 1) as u64;
    match index % 4 {
        0 => key.extend((counter as u32).to_le_bytes()),
        1 => key.extend(counter.to_le_bytes()),
        2 => key.extend(counter.to_be_bytes()),
        _ => push_text(key, format_args!("user_{counter}")),
    }
}

/// Blocks of 4, 8 or 16 bytes: one counter 2 to 8 times over, or four values in every order.
fn repeated_block(index: usize, key: &mut Vec<u8>) {
    let (width, number) = (4 << (index % 3), index / 6);
    let mut push = |block: u128| key.extend_from_slice(&block.to_le_bytes()[..width]);
    if index % 6 < 3 {
        (0..2 + number % 7).for_each(|_| push(number as u128 / 7 + 1));
    } else {
        let blocks = [0, 1, 1 << (8 * width - 1), u128::MAX];
        (0..13).for_each(|digit| push(blocks[number >> (2 * digit) & 3]));
    }
}

/// Three bytes other than zero, with up to 125 zeros before them or after.
fn zero_padded(index: usize, key: &mut Vec<u8>) {
    const MOST: usize = 125;
    let (number, padding) = (index / (2 * MOST + 1), index % (2 * MOST + 1));
    let (before, after) = padding
        .checked_sub(MOST + 1)
        .map_or((0, padding), |n| (n + 1, 0));
    key.resize(before, 0);
    key.extend([1, 255, 255 * 255].map(|place| (number / place % 255 + 1) as u8));
    key.resize(key.len() + after, 0);
}

/// The first 1 to 120 bytes of one URL, then a decimal counter.
fn shared_prefix(index: usize, key: &mut Vec<u8>) {
    const URL: &str = "https://shop.example/catalogue/garden/tools/spades-and-forks/stainless-steel/\
        long-handled/reviews/most-recent/?page-number=";
    let (counter, prefix) = (index / 120, &URL[..=index % 120]);
    push_text(key, format_args!("{prefix}{counter}"));
}

fn push_text(key: &mut Vec<u8>, text: std::fmt::Arguments) {
    key.write_fmt(text).expect("a vector takes any bytes");
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_family_gives_as_many_distinct_keys_as_asked() {
        for family in &ALL {
            let (mut keys, mut emitted) = (HashSet::new(), 0);
            (family.generate)(100_003, &mut |key| {
                keys.insert(key.to_vec());
                emitted += 1;
            });
            assert_eq!((emitted, keys.len()), (100_003, 100_003), "{}", family.name);
        }
    }
}
