//! Many keys, taken in order of XXH3's length classes.
//!
//! XXH3 branches on a key's length, and on mixed keys the wrong guesses cost as much as the
//! hashing. Class by class, the CPU guesses wrong about once a class, not once in two keys.

use core::ops::RangeInclusive;

use super::single::{MAX_SHORT, hash, hash_short};

/// Keys sorted at a time: one for each bit of a [`KeySet`].
const CHUNK: usize = u64::BITS as usize;

/// Sorting fewer keys costs more than it saves.
const MIN_SORTED: usize = 12;

/// The lengths that take each path through XXH3. All others are in the class `REST`.
const CLASSES: [RangeInclusive<usize>; 6] =
    [4..=8, 9..=16, 17..=32, 33..=64, 65..=96, 97..=MAX_SHORT];
const REST: usize = CLASSES.len();

/// The last four classes, which share one function in `twox-hash`.
const MEDIUM: RangeInclusive<usize> = 17..=MAX_SHORT;

/// For each length, a byte with only its class's bit set. The last entry stands for all long keys.
const CLASS_FLAGS: [u8; MAX_SHORT + 2] = {
    let mut flags = [1 << REST; MAX_SHORT + 2];
    let (mut class, mut length) = (0, *CLASSES[0].start());
    while class < REST {
        flags[length] = 1 << class;
        class += (length == *CLASSES[class].end()) as usize;
        length += 1;
    }
    flags
};

#[inline(always)]
pub(super) fn hash_many(seed: u64, keys: &[&[u8]], hashes: &mut [u64]) {
    if keys.len() < MIN_SORTED {
        return hash_in_order(seed, keys, hashes);
    }
    for (keys, hashes) in keys.chunks(CHUNK).zip(hashes.chunks_mut(CHUNK)) {
        let length = keys[0].len();
        if keys.iter().any(|key| key.len() != length) {
            hash_by_class(seed, keys, hashes);
        } else if MEDIUM.contains(&length) {
            hash_medium(seed, &[KeySet::first(keys.len())], keys, hashes);
        } else {
            hash_in_order(seed, keys, hashes);
        }
    }
}

#[inline(always)]
fn hash_in_order(seed: u64, keys: &[&[u8]], hashes: &mut [u64]) {
    for (slot, key) in hashes.iter_mut().zip(keys) {
        *slot = hash(seed, key);
    }
}

#[inline]
fn hash_by_class(seed: u64, keys: &[&[u8]], hashes: &mut [u64]) {
    let mut flags = [0; CHUNK];
    for (flag, key) in flags.iter_mut().zip(keys) {
        *flag = CLASS_FLAGS[key.len().min(MAX_SHORT + 1)];
    }
    let members = |class| KeySet::flagged(&flags, class);

    let (shorter, longer) = (members(0), members(1));
    shorter.hash_each(keys, hashes, |key| hash_within(&CLASSES[0], seed, key));
    longer.hash_each(keys, hashes, |key| hash_within(&CLASSES[1], seed, key));

    // Words leave only a few keys at this point.
    let mut left = KeySet(KeySet::first(keys.len()).0 & !(shorter.0 | longer.0));
    if left.0.count_ones() as usize >= MIN_SORTED {
        hash_medium(seed, &[2, 3, 4, 5].map(members), keys, hashes);
        left = members(REST);
    }
    left.hash_each(keys, hashes, |key| hash(seed, key));
}

/// Not `#[inline]`, unlike its neighbours: that leaves it the only caller in this crate of the
/// library's code for medium keys, which is then inlined here. That saves about 1 ns a key.
#[inline(never)]
fn hash_medium(seed: u64, classes: &[KeySet], keys: &[&[u8]], hashes: &mut [u64]) {
    for class in classes {
        class.hash_each(keys, hashes, |key| hash_within(&MEDIUM, seed, key));
    }
}

#[inline(always)]
fn hash_within(lengths: &RangeInclusive<usize>, seed: u64, key: &[u8]) -> u64 {
    // Lets the compiler leave out the code for other lengths.
    assert!(lengths.contains(&key.len()));
    hash_short(seed, key)
}

/// Some of a chunk's keys: bit `i` stands for key `i`.
#[derive(Clone, Copy)]
struct KeySet(u64);

impl KeySet {
    #[inline]
    fn first(count: usize) -> Self {
        Self(u64::MAX >> (CHUNK - count))
    }

    #[inline(always)]
    fn flagged(flags: &[u8; CHUNK], class: usize) -> Self {
        let groups = flags.as_chunks().0.iter().enumerate();
        Self(groups.fold(0, |set, (index, &group)| {
            let low_bits = u64::from_le_bytes(group) >> class & 0x0101_0101_0101_0101;
            // The multiplication gathers the low bits of eight bytes into the top byte.
            let gathered = low_bits.wrapping_mul(0x0102_0408_1020_4080) >> 56;
            set | gathered << (8 * index)
        }))
    }

    #[inline(always)]
    fn hash_each(mut self, keys: &[&[u8]], hashes: &mut [u64], hash: impl Fn(&[u8]) -> u64) {
        let hashes = &mut hashes[..keys.len()];
        while self.0 != 0 {
            let index = self.0.trailing_zeros() as usize;
            hashes[index] = hash(keys[index]);
            self.0 &= self.0 - 1;
        }
    }
}
