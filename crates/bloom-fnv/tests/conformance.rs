//! Expected values come from Python's `fnvhash`.

use bloom_core::testing::{check_strategy, check_values, sample_key};
use bloom_fnv::Fnv1a;

#[test]
fn conforms() {
    check_strategy(&Fnv1a);
}

#[test]
fn matches_the_reference() {
    check_values(
        &Fnv1a,
        "fnv1a",
        &[
            (b"foobar", 0x8594_4171_f739_67e8),
            (&sample_key(0), 0xcbf2_9ce4_8422_2325),
            (&sample_key(1), 0xaf63_c04c_8601_bcf8),
            (&sample_key(8), 0xa528_774b_6d6f_16f5),
            (&sample_key(2500), 0xdcdd_5a41_a15e_8e3d),
        ],
    );
}
