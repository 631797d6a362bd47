//! The hash, over any way to compute a round. The crate's documentation defines it.
//!
//! Keys of mixed lengths make a CPU mispredict branches, which costs more than the hashing. So there
//! are three wide classes of length, and within each the blocks overlap as much as they must.

use bloom_core::{Simd, mix};
use bytemuck::cast;

use crate::aes::{Aes, first, last};

/// The longest key that is hashed without a loop.
const PIECE: usize = 128;

/// Two rounds take every byte to every other, and the third removes the bias that they leave.
const FINAL_ROUNDS: usize = 3;

/// The round key that the seed expands to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Secret(u128);

impl Secret {
    pub(crate) fn new(seed: u64) -> Self {
        Self(cast(spread(seed.wrapping_add(0x9e37_79b9_7f4a_7c15))))
    }

    #[inline(always)]
    pub(crate) fn with<A: Aes>(self, aes: A) -> Hasher<A> {
        let secret = cast(self.0);
        Hasher { aes, secret }
    }
}

const fn spread(word: u64) -> [u64; 2] {
    [mix(word).to_le(), mix(mix(word)).to_le()]
}

/// Keeps lengths apart, and breaks the symmetry of a key that repeats itself, which a round would
/// preserve. It is zero for 8 bytes, which saves integers a step.
const fn length_mask(length: usize) -> [u64; 2] {
    spread(length as u64 ^ 8)
}

static LENGTH_MASKS: [[u64; 2]; PIECE + 1] = {
    let mut masks = [[0; 2]; PIECE + 1];
    let mut length = 0;
    while length <= PIECE {
        masks[length] = length_mask(length);
        length += 1;
    }
    masks
};

#[derive(Clone, Copy)]
pub(crate) struct Hasher<A: Aes> {
    aes: A,
    secret: A::Block,
}

impl<A: Aes> Hasher<A> {
    #[inline(always)]
    pub(crate) fn hash_word(self, word: u64) -> u64 {
        self.finish(cast([word.to_le(), 0]))
    }

    #[inline(always)]
    pub(crate) fn hash_words(self, simd: Simd, words: &mut [u64]) {
        for word in (self.aes).encrypt_words::<FINAL_ROUNDS>(simd, self.secret, words) {
            *word = self.hash_word(*word);
        }
    }

    #[inline(always)]
    pub(crate) fn hash(self, key: &[u8]) -> u64 {
        let length = key.len();
        let state = if (4..=16).contains(&length) {
            self.aes.load_short(key)
        } else if (17..=48).contains(&length) {
            self.medium(key)
        } else if (49..=PIECE).contains(&length) {
            self.long(key)
        } else if length < 4 {
            Self::tiny(key)
        } else {
            return Self::hash_in_pieces(self.aes, Secret(cast(self.secret)), key);
        };
        self.finish(self.aes.xor(state, cast(LENGTH_MASKS[length])))
    }

    #[inline(always)]
    fn tiny(key: &[u8]) -> A::Block {
        let byte = |at: usize| key.get(at).copied().unwrap_or(0);
        let bytes = [0, key.len() / 2, key.len().wrapping_sub(1), 3].map(byte);
        cast([u32::from_ne_bytes(bytes), 0, 0, 0])
    }

    #[inline(always)]
    fn medium(self, key: &[u8]) -> A::Block {
        let middle = last(&key[..key.len() / 2 + 8]);
        self.chain([first(key), middle, last(key)])
    }

    /// Two chains take half as long as one, since a CPU runs them side by side.
    #[inline(always)]
    fn long(self, key: &[u8]) -> A::Block {
        let (length, half) = (key.len(), key.len().min(PIECE / 2));
        let [a, b, c] = cast(first::<48>(key));
        let [x, y, z] = cast(last::<48>(key));
        let front = self.chain([a, b, c, last(&key[..half])]);
        let back = self.chain([z, y, x, first(&key[length - half..])]);
        self.absorb(front, back)
    }

    /// Takes a `Hasher`'s fields, since passing a whole one would copy it to memory for every key.
    #[inline(never)]
    fn hash_in_pieces(aes: A, secret: Secret, key: &[u8]) -> u64 {
        secret.with(aes).pieces(key)
    }

    #[inline(always)]
    fn pieces(self, key: &[u8]) -> u64 {
        let end = self.long(&key[key.len() - PIECE..]);
        let mut state = self.aes.round(end, self.secret);
        for piece in key[..key.len() - 1].as_chunks::<PIECE>().0 {
            state = self.absorb(state, self.long(piece));
        }
        self.finish(self.aes.xor(state, cast(length_mask(key.len()))))
    }

    #[inline(always)]
    fn chain<const N: usize>(self, blocks: [[u8; 16]; N]) -> A::Block {
        let mut state = self.aes.round(cast(blocks[0]), self.secret);
        for &block in &blocks[1..] {
            state = self.absorb(state, cast(block));
        }
        state
    }

    /// The block goes in twice. If it went in once, a change to four of its bytes could cancel a
    /// change to four bytes of the block before, with a chance of 2^-56. This way it is 2^-80.
    #[inline(always)]
    fn absorb(self, state: A::Block, block: A::Block) -> A::Block {
        self.aes.round(self.aes.round(state, block), block)
    }

    #[inline(always)]
    fn finish(self, mut state: A::Block) -> u64 {
        for _ in 0..FINAL_ROUNDS {
            state = self.aes.round(state, self.secret);
        }
        u64::from_le(cast::<_, [u64; 2]>(state)[0])
    }
}
