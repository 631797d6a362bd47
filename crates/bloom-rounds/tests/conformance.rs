//! The hash's values, and the keys on which too few rounds would show.

use bloom_core::HashStrategy;
use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_rounds::Rounds;

#[test]
fn conforms() {
    check_seeded(Rounds::with_seed);
}

/// The values come from a Python version of the definition.
#[test]
fn values_are_pinned() {
    check_values(
        &Rounds::default(),
        "rounds",
        &[
            (&sample_key(0), 0xccff_a36c_9df4_095c),
            (&sample_key(1), 0x1ebf_95ce_aa0c_9592),
            (&sample_key(2), 0xdf38_c92b_e41f_28a7),
            (&sample_key(3), 0x4a94_1003_9cea_7831),
            (&sample_key(4), 0x1d9d_4cc3_a50e_636e),
            (&sample_key(7), 0x449f_a0d2_0124_11c0),
            (&sample_key(8), 0x47fb_bf49_b40e_818f),
            (&sample_key(9), 0x5738_a6d2_7ff3_2e19),
            (&sample_key(15), 0x8b3b_4c79_6f5c_a49d),
            (&sample_key(16), 0xe159_6d99_8fc8_f9f7),
            (&sample_key(17), 0x1e7b_3952_6e3f_e48b),
            (&sample_key(33), 0x13d3_c082_284f_ed81),
            (&sample_key(48), 0xac73_b384_bc33_15c7),
            (&sample_key(49), 0xa0cf_fae2_0a9f_f3a7),
            (&sample_key(63), 0xd9a4_6130_a3ce_82aa),
            (&sample_key(64), 0x43dd_cc1b_f611_bc97),
            (&sample_key(100), 0x2b88_070c_b6ca_9928),
            (&sample_key(128), 0x4b4e_b833_b686_f562),
            (&sample_key(129), 0x65bf_0e60_1802_2532),
            (&sample_key(256), 0xafc7_7b10_617e_274f),
            (&sample_key(257), 0xa17b_f067_65f8_744a),
            (&sample_key(2500), 0xf01f_752b_2df2_e8e6),
        ],
    );
    check_values(
        &Rounds::with_seed(7),
        "rounds",
        &[
            (&sample_key(0), 0x8a03_e009_60e5_bb2b),
            (&sample_key(8), 0x7350_69dd_697c_27de),
            (&sample_key(30), 0xd230_1e0c_2539_0043),
            (&sample_key(100), 0xae2b_d3a7_8cb8_b091),
            (&sample_key(300), 0x7999_8996_3d78_e38f),
        ],
    );
}

fn assert_distinct(mut hashes: Vec<u64>, what: &str) {
    hashes.sort_unstable();
    assert!(
        hashes.is_sorted_by(|a, b| a < b),
        "a collision among {what}"
    );
}

#[test]
fn every_byte_and_the_length_count() {
    let rounds = Rounds::default();
    let mut hashes = Vec::new();
    for length in 0..=400 {
        let mut key = vec![0; length];
        hashes.push(rounds.hash(&key));
        for place in 0..length {
            key[place] = 1;
            hashes.push(rounds.hash(&key));
            key[place] = 0;
        }
    }
    assert_distinct(hashes, "keys with at most one bit set");
}

/// With only one round between blocks, many of these keys would collide.
#[test]
fn changes_in_different_blocks_do_not_cancel() {
    let rounds = Rounds::default();
    for length in [48, 128, 256] {
        for first in (0..length).step_by(16) {
            for second in (0..length).step_by(16).filter(|&second| second != first) {
                let mut key = vec![0; length];
                let hash = |number: u32| {
                    key[first] = (number >> 8) as u8;
                    // These are the differences that one round makes of a single byte.
                    let byte = number as u8;
                    let twice = (byte << 1) ^ ((byte >> 7) * 0x1b);
                    let column = if first < second {
                        [twice, byte, byte, twice ^ byte]
                    } else {
                        [byte, 0, 0, 0]
                    };
                    key[second..][..4].copy_from_slice(&column);
                    rounds.hash(&key)
                };
                let what = format!("changes at {first} and {second} of {length} bytes");
                assert_distinct((0..1 << 13).map(hash).collect(), &what);
            }
        }
    }
}

/// Batches inline the hash into loops of their own, which `dyn` does not reach.
#[test]
fn batches_set_the_bits_that_single_calls_do() {
    fn check<K: bloom_core::Key>(keys: &[K]) {
        for simd in bloom_core::Simd::available() {
            let mut singly =
                bloom_core::BloomFilter::new(1_000, 0.01, Rounds::with_seed(3)).unwrap();
            singly.set_simd(simd);
            let mut together = singly.clone();
            keys.iter().for_each(|key| _ = singly.insert(key));
            together.insert_many(keys);
            assert_eq!(together, singly, "{simd}");
            assert!(!singly.contains_each(keys).contains(&false), "{simd}");
        }
    }
    check(&Vec::from_iter((0..301).map(bloom_core::mix)));
    check(&Vec::from_iter(
        (0..301).map(bloom_core::testing::sample_key),
    ));
}
