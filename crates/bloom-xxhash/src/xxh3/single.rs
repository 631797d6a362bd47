//! One key, through the entry points of `twox-hash` that optimise best.

use twox_hash::XxHash3_64;

/// The longest key for which XXH3 needs no loop.
pub(super) const MAX_SHORT: usize = 128;

#[inline(always)]
pub(super) fn hash(seed: u64, key: &[u8]) -> u64 {
    if key.len() <= MAX_SHORT {
        hash_short(seed, key)
    } else {
        hash_long(seed, key)
    }
}

/// Up to 240 bytes this entry point ignores the secret given and uses the standard one, as
/// constants. `oneshot_with_seed` hides it from the optimiser, so loops over words stay scalar.
#[inline(always)]
pub(super) fn hash_short(seed: u64, key: &[u8]) -> u64 {
    let hash = XxHash3_64::oneshot_with_seed_and_secret(seed, &[], key);
    hash.expect("short keys need no secret")
}

#[inline(never)]
fn hash_long(seed: u64, key: &[u8]) -> u64 {
    // Lets the compiler leave out the code for short keys.
    assert!(key.len() > MAX_SHORT);
    XxHash3_64::oneshot_with_seed(seed, key)
}
