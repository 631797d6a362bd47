//! Expected values come from Python's `mmh3`.

use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_murmur3::Murmur3;

#[test]
fn conforms() {
    check_seeded(Murmur3::with_seed);
}

#[test]
fn matches_the_reference() {
    check_values(
        &Murmur3::default(),
        "murmur3",
        &[
            (&sample_key(0), 0x0000_0000_0000_0000),
            (&sample_key(1), 0x9135_62e7_4f0b_afa6),
            (&sample_key(8), 0xcdc9_c4ac_ed3e_f5e0),
            (&sample_key(9), 0x9932_d8b5_b42a_185a),
            (&sample_key(15), 0xefe8_7f61_ea8a_0eb1),
            (&sample_key(16), 0x03ff_f95a_9a20_ca76),
            (&sample_key(17), 0x36d4_9006_e00b_ac28),
            (&sample_key(2500), 0x0422_68d9_1834_9754),
        ],
    );
    check_values(
        &Murmur3::with_seed(0x89ab_cdef),
        "murmur3",
        &[
            (&sample_key(0), 0x8314_a784_70f3_fec4),
            (&sample_key(8), 0x4d54_d74c_63e9_2924),
            (&sample_key(2500), 0xa8a6_ca91_a8cf_0c07),
        ],
    );
}
