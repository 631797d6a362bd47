//! Fetching a key's words with plain loads, none of which passes the key's end.

use core::hint::select_unpredictable;

use crate::secret::{BLOCK, Secret, Words};

#[inline(always)]
pub(crate) fn hash_short(secret: &Secret, key: &[u8]) -> u64 {
    secret.hash_pair(key.len() as u64, padded_pair(key))
}

/// At most 16 bytes as two words. From 4 bytes up it takes no branch, which words of mixed lengths
/// would mispredict: three overlapping reads are shifted into place.
#[inline(always)]
fn padded_pair(key: &[u8]) -> [u64; 2] {
    let Some(last) = key.len().checked_sub(4) else {
        return [
            key.iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            0,
        ];
    };
    let read = |at: usize| {
        u64::from(u32::from_le_bytes(
            *key[at..].first_chunk().expect("at <= last"),
        ))
    };
    let second = last.min(4);
    let longer = select_unpredictable(key.len() > 8, key, &[0; 8]);
    [read(0) | read(second) << (8 * second), last_word(longer)]
}

/// The word that a key of at least 8 bytes ends in, whole or not. It is read backwards from the end.
#[inline(always)]
fn last_word(key: &[u8]) -> u64 {
    let end = u64::from_le_bytes(*key.last_chunk().expect("the key has 8 bytes"));
    end >> (8 * (key.len().wrapping_neg() % 8))
}

#[inline(never)]
pub(crate) fn hash_long(secret: &Secret, key: &[u8]) -> u64 {
    let last_word = last_word(key);
    let (words, _) = key[..key.len() - 1].as_chunks::<8>();
    let (blocks, rest) = words.as_chunks::<{ BLOCK / 8 }>();
    let mut state = secret.start(key.len() as u64);
    for block in blocks {
        state = state.round(sum(secret, block));
    }
    let last_part = match rest.len() {
        0 => last_word,
        index => last_word.weigh(secret, secret.weights[index]),
    };
    state.round(sum(secret, rest).wrapping_add(last_part))
}

/// Bounded by the block as well as by `words`, so it unrolls to a run with one unforeseen exit. As a
/// plain loop it is vectorised, with emulated products and three such exits.
#[inline(always)]
fn sum(secret: &Secret, words: &[[u8; 8]]) -> u64 {
    let mut sum = 0;
    for (index, &weight) in secret.weights.iter().enumerate() {
        let Some(&word) = words.get(index) else { break };
        let word = u64::from_le_bytes(word);
        sum = sum.plus(if index == 0 {
            word
        } else {
            word.weigh(secret, weight)
        });
    }
    sum
}
