//! Looks for twins: keys that differ by one simple change, and get the same value whatever their
//! other bytes are. The change then names the hash's fault.

use std::mem::discriminant;

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::measure::effort::SEED;
use crate::record::{Change, Twins};

/// A collision counts only if `REPEATS` of `RETRIES` fresh pairs collide too. Even a hash of 8 bits
/// does that by chance less than once in 10^12 tries.
const RETRIES: usize = 32;
const REPEATS: usize = 8;
const BLOCK_WIDTHS: [usize; 14] = [1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024];
/// More than any hash pads its last block with.
const MANY_ZEROS: usize = 256;

/// Every length below `dense`, which is a power of two, and then two in each doubling up to
/// `longest`: one that fills its blocks, and one that leaves the longest tail.
pub(super) fn lengths(dense: usize, longest: usize) -> impl Iterator<Item = usize> {
    let powers = (dense.ilog2()..=longest.ilog2()).map(|power| 1 << power);
    let sparse = powers.flat_map(|power| [power, power + power / 2 - 1]);
    (1..dense).chain(sparse.filter(move |&length| length <= longest))
}

/// Puts random keys to one hash.
pub(super) struct Trials<'a> {
    pub hash: &'a dyn Fn(&[u8]) -> u64,
    pub rng: Xoshiro256PlusPlus,
}

impl<'a> Trials<'a> {
    pub(super) fn new(hash: &'a dyn Fn(&[u8]) -> u64) -> Self {
        let rng = Xoshiro256PlusPlus::seed_from_u64(SEED);
        Self { hash, rng }
    }

    /// The shortest twins for each kind of change.
    pub(super) fn search(&mut self) -> Vec<Twins> {
        let mut found: Vec<Twins> = Vec::new();
        for length in lengths(64, 4_096) {
            for change in self.changes(length) {
                let is_same_kind =
                    |twins: &Twins| discriminant(&twins.change) == discriminant(&change);
                if !found.iter().any(is_same_kind)
                    && self.collides(length, change)
                    && self.confirms(length, change)
                {
                    found.push(Twins { length, change });
                }
            }
        }
        found
    }

    /// Whether `change` goes unnoticed in so many keys that the cause cannot be chance.
    pub(super) fn confirms(&mut self, length: usize, change: Change) -> bool {
        let mut collisions = (0..RETRIES).filter(|_| self.collides(length, change));
        collisions.nth(REPEATS - 1).is_some()
    }

    /// Random bytes. None is zero, so that a fault with zeros shows only in its own test.
    pub(super) fn key(&mut self, length: usize) -> Vec<u8> {
        let mut key = vec![0; length];
        self.rng.fill_bytes(&mut key);
        for byte in &mut key {
            *byte = (*byte).max(1);
        }
        key
    }

    fn collides(&mut self, length: usize, change: Change) -> bool {
        let [key, twin] = self.pair(length, change);
        key != twin && (self.hash)(&key) == (self.hash)(&twin)
    }

    fn pair(&mut self, length: usize, change: Change) -> [Vec<u8>; 2] {
        let mut key = self.key(length);
        let mut twin = key.clone();
        match change {
            Change::FlipBit(bit) => flip(&mut twin, bit),
            Change::FlipTwoBits(bits) => bits.into_iter().for_each(|bit| flip(&mut twin, bit)),
            Change::FlipBesideZeros { width, byte } => {
                key[width..2 * width].fill(0);
                twin.copy_from_slice(&key);
                flip(&mut twin, 8 * byte);
            }
            Change::AppendZeros(count) => twin.resize(length + count, 0),
            Change::PrependZero => twin.insert(0, 0),
            Change::AppendByte(byte) => twin.push(byte),
            Change::LengthenRun => {
                twin = vec![key[0]; length + 1];
                key.copy_from_slice(&twin[1..]);
            }
            Change::SwapBlocks { width, at: [a, b] } => {
                twin[a..a + width].copy_from_slice(&key[b..b + width]);
                twin[b..b + width].copy_from_slice(&key[a..a + width]);
            }
            Change::ReplaceEqualBlocks { width, at: [a, b] } => {
                key.copy_within(a..a + width, b);
                twin.copy_within(b..b + width, a);
            }
        }
        [key, twin]
    }

    fn changes(&mut self, length: usize) -> Vec<Change> {
        let mut changes = vec![Change::AppendZeros(MANY_ZEROS), Change::PrependZero];
        changes.extend((0..=u8::MAX).map(Change::AppendByte));
        changes.push(Change::LengthenRun);
        for width in BLOCK_WIDTHS {
            let blocks = length / width;
            if blocks >= 3 {
                changes.extend([0, length - 1].map(|byte| Change::FlipBesideZeros { width, byte }));
            }
            // Blocks that meet in one lane of a hash lie a few blocks or a power of two apart.
            for distance in (1..blocks).filter(|&n| n <= 16 || n.is_power_of_two()) {
                for first in [0, self.rng.random_range(..blocks - distance)] {
                    let at = [first * width, (first + distance) * width];
                    changes.push(Change::ReplaceEqualBlocks { width, at });
                    changes.push(Change::SwapBlocks { width, at });
                }
            }
        }
        changes
    }
}

pub(super) fn flip(key: &mut [u8], bit: usize) {
    key[bit / 8] ^= 1 << (bit % 8);
}
