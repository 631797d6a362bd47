//! The hash against values from outside the `rapidhash` crate.

use bloom_core::HashStrategy;
use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_rapidhash::Rapidhash;
use rapidhash::v3::RapidSecrets;

#[test]
fn conforms() {
    check_seeded(Rapidhash::with_seed);
}

/// SMHasher3 publishes this summary of 256 lengths, each under its own seed.
#[test]
fn has_the_published_verification_value() {
    let counting: Vec<u8> = (0..=255).collect();
    let hash = |length| Rapidhash::with_seed(256 - length as u64).hash(&counting[..length]);
    let hashes: Vec<u8> = (0..256).map(hash).flat_map(u64::to_le_bytes).collect();
    assert_eq!(Rapidhash::default().hash(&hashes) as u32, 0x1fdc_65ee);
}

/// The values come from `rapidhash-js`.
#[test]
fn matches_another_implementation_in_every_length_class() {
    check_values(
        &Rapidhash::default(),
        "rapidhash",
        &[
            (&sample_key(0), 0x0338_dc4b_e2ce_cdae),
            (&sample_key(1), 0xe8d3_b882_6711_25a6),
            (&sample_key(3), 0xc76c_8514_de0e_b9f0),
            (&sample_key(4), 0x54ce_ab03_3b17_ed48),
            (&sample_key(7), 0x6c91_739e_1116_6758),
            (&sample_key(8), 0xcb1c_6149_1fd8_ed0c),
            (&sample_key(16), 0x51cf_6b59_dc9a_f20b),
            (&sample_key(17), 0xd727_87ae_7a29_63b8),
            (&sample_key(33), 0xc8c2_c656_2d2e_c99b),
            (&sample_key(49), 0x842b_e8c2_28f5_0882),
            (&sample_key(65), 0xf6bb_ae84_4d4d_4181),
            (&sample_key(81), 0xdd5c_fced_ca04_9d93),
            (&sample_key(97), 0x8e58_ae9f_5ee5_7b08),
            (&sample_key(112), 0x6286_b402_1fd2_dd8d),
            (&sample_key(113), 0x5244_e163_0212_c36d),
            (&sample_key(225), 0x73dd_b2d3_e0e6_80f3),
            (&sample_key(2500), 0x92db_899a_dbb5_2cae),
        ],
    );
    check_values(
        &Rapidhash::with_seed(0x0123_4567_89ab_cdef),
        "rapidhash",
        &[
            (&sample_key(0), 0x565e_f32c_d8ef_b3dd),
            (&sample_key(3), 0x18b7_b918_fd1e_0036),
            (&sample_key(8), 0xce78_e354_a550_a9d5),
            (&sample_key(16), 0x1a56_5709_2569_21ad),
            (&sample_key(100), 0xf880_f242_d92b_ff29),
            (&sample_key(2500), 0xf0dd_e279_f892_b3d3),
        ],
    );
}

#[test]
fn integers_collide_in_pairs_which_costs_one_bit() {
    let RapidSecrets { seed, secrets } = RapidSecrets::seed_cpp(0);
    let strategy = Rapidhash::default();
    let hash = |word: u64| strategy.hash(&word.to_le_bytes());
    assert_eq!(hash(7), hash(7 ^ seed ^ secrets[1] ^ 8));
    assert_eq!(strategy.hash_bits(), 63);
}
