//! The hash against its definition.

use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_core::{HashStrategy, mix};
use bloom_lanes::Lanes;

/// The definition in the crate's documentation, word for word.
fn by_definition(seed: u64, key: &[u8]) -> u64 {
    let secret =
        |i: u64| mix(mix(seed).wrapping_add((i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))) | 1;
    let mut padded = key.to_vec();
    padded.resize(key.len().max(1).next_multiple_of(128), 0);
    let mut state = secret(16).wrapping_add(secret(0).wrapping_mul(key.len() as u64));
    for block in padded.chunks(128) {
        for (i, &word) in (0..).zip(block.as_chunks().0) {
            let word = u64::from_le_bytes(word);
            let t = (word ^ (word >> 29)).wrapping_mul(secret(17));
            state = state.wrapping_add(if i == 0 {
                word
            } else {
                secret(i).wrapping_mul(t ^ (t >> 32))
            });
        }
        state = mix(state);
    }
    state
}

#[test]
fn conforms() {
    check_seeded(Lanes::with_seed);
}

/// The values come from a Python version of the definition.
#[test]
fn values_are_pinned() {
    let counting = |length: usize| (1..=length).map(|byte| byte as u8).collect::<Vec<_>>();
    check_values(
        &Lanes::default(),
        "lanes",
        &[
            (&counting(0), 0xe3e7_1579_6f82_2069),
            (&counting(3), 0x8f82_ade4_4c1b_086c),
            (&counting(8), 0x10be_0ba6_1d62_0fcd),
            (&counting(13), 0xc50e_cd77_ced0_6221),
            (&counting(16), 0x093f_4bb5_6889_fc56),
            (&counting(17), 0xa8ec_809d_1ea7_ca81),
            (&counting(64), 0x1b7b_608d_a871_1ede),
            (&counting(128), 0x4abb_f710_b87e_403e),
            (&counting(129), 0x06fc_0b91_d4f3_77d6),
            (&counting(1000), 0x15ab_f8b7_b078_fb8f),
        ],
    );
    check_values(
        &Lanes::with_seed(7),
        "lanes",
        &[
            (&counting(0), 0xa6a0_bca5_14ac_761f),
            (&counting(8), 0xae47_76b0_5c13_aece),
            (&counting(100), 0x7af2_05c4_c43a_ee17),
        ],
    );
}

#[test]
fn every_length_is_as_defined() {
    for length in 0..=520 {
        let (seed, key) = (length as u64, sample_key(length));
        assert_eq!(Lanes::with_seed(seed).hash(&key), by_definition(seed, &key));
    }
}
