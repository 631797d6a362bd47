//! Expected values are sums that can be checked against an ASCII table.

use bloom_additive::Additive;
use bloom_core::testing::{check_strategy, check_values};

#[test]
fn conforms() {
    check_strategy(&Additive);
}

#[test]
fn sums_the_bytes() {
    check_values(
        &Additive,
        "additive",
        &[
            (b"", 0),
            (b"123", 6),
            (b"amicabilities", 736),
            (b"Aldermaston", 618),
            (b"Achille", 354),
            ("é".as_bytes(), 0xc3 + 0xa9 - 96),
            (b" ", (-16_i64).cast_unsigned()),
        ],
    );
}
