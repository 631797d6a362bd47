//! Expected values come from the reference C library, through Python's `xxhash`.

use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_core::{HashStrategy, mix};
use bloom_xxhash::{Xxh3, Xxh64};
use twox_hash::XxHash3_64;

const SEED: u64 = 0x0123_4567_89ab_cdef;

#[test]
fn xxh3_conforms() {
    check_seeded(Xxh3::with_seed);
}

#[test]
fn xxh64_conforms() {
    check_seeded(Xxh64::with_seed);
}

#[test]
fn xxh3_matches_the_reference_in_every_length_class() {
    check_values(
        &Xxh3::default(),
        "xxh3",
        &[
            (&sample_key(0), 0x2d06_8005_38d3_94c2),
            (&sample_key(1), 0x8a21_d78b_1538_b1c0),
            (&sample_key(3), 0x5f1f_a6d2_a3aa_5a3b),
            (&sample_key(4), 0xa8a9_b82c_8154_2a43),
            (&sample_key(8), 0x67b8_f67a_80d3_08a6),
            (&sample_key(9), 0x7df1_6679_8fe3_7670),
            (&sample_key(16), 0xc096_7fee_676a_5837),
            (&sample_key(17), 0xbc30_7578_d06e_9d93),
            (&sample_key(33), 0x27b5_1459_1ef3_7d2d),
            (&sample_key(65), 0x31d8_db19_1816_7d5c),
            (&sample_key(97), 0x4a2c_fee5_178b_de3c),
            (&sample_key(128), 0xa456_17bf_e9bb_88d6),
            (&sample_key(129), 0x4ca3_1f6b_2cfd_9a3e),
            (&sample_key(240), 0x2817_ed3c_df95_47e7),
            (&sample_key(241), 0x02f8_38dd_4820_0ee8),
            (&sample_key(2500), 0x72b6_67a0_e55c_1568),
        ],
    );
    check_values(
        &Xxh3::with_seed(SEED),
        "xxh3",
        &[
            (&sample_key(0), 0xcc1c_a35a_1b08_9c5c),
            (&sample_key(3), 0x2012_c8f0_19ee_149c),
            (&sample_key(8), 0x2d24_c300_5af8_71ae),
            (&sample_key(16), 0x2f87_156f_82ee_f8a6),
            (&sample_key(100), 0x5d07_338d_7694_a62c),
            (&sample_key(200), 0x2d52_eea3_cf0c_2770),
            (&sample_key(2500), 0xd2d6_3e1f_88dc_2f64),
        ],
    );
}

#[test]
fn xxh3_matches_the_library_at_every_short_length() {
    for seed in (0..200).map(mix).chain([1, u64::MAX]) {
        let bytes: Vec<u8> = (0..130).map(|index| mix(seed ^ index) as u8).collect();
        for key in (0..=bytes.len()).map(|length| &bytes[..length]) {
            let expected = XxHash3_64::oneshot_with_seed(seed, key);
            assert_eq!(Xxh3::with_seed(seed).hash(key), expected, "{key:?}");
        }
    }
}

#[test]
fn xxh64_matches_the_reference() {
    check_values(
        &Xxh64::default(),
        "xxh64",
        &[
            (&sample_key(0), 0xef46_db37_51d8_e999),
            (&sample_key(1), 0x2078_e1ad_38ad_738b),
            (&sample_key(4), 0xeed3_4090_8a1a_c6c6),
            (&sample_key(8), 0x76f9_16c7_bb52_3126),
            (&sample_key(31), 0x65c5_feb0_1da7_464d),
            (&sample_key(32), 0x7665_c921_c9bf_2ec7),
            (&sample_key(2500), 0x1001_f627_7321_4336),
        ],
    );
    check_values(
        &Xxh64::with_seed(SEED),
        "xxh64",
        &[
            (&sample_key(0), 0x51e2_4c0e_9077_a48c),
            (&sample_key(8), 0xd1f0_dbff_0acf_db8b),
            (&sample_key(2500), 0x85f4_0043_c1e1_16fc),
        ],
    );
}
