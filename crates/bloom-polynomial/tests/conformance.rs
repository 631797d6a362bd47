//! Long expected values are the polynomial written out in Python's unbounded integers.

use bloom_core::HashStrategy;
use bloom_core::testing::{check_strategy, check_values, sample_key};
use bloom_polynomial::{LengthMod, Polynomial};

const BASE: u64 = Polynomial::DEFAULT_BASE;
const MERSENNE: u64 = Polynomial::DEFAULT_MODULUS;
const LARGEST_PRIME: u64 = u64::MAX - 58;

fn polynomial(base: u64, modulus: u64) -> Polynomial {
    Polynomial::new(base, modulus).unwrap()
}

#[test]
fn conforms() {
    check_strategy(&Polynomial::default());
    check_strategy(&Polynomial::java());
    check_strategy(&polynomial(u64::MAX, LARGEST_PRIME));
    check_strategy(&polynomial(0, 2));
    check_strategy(&LengthMod);
}

#[test]
fn matches_unbounded_arithmetic() {
    check_values(
        &Polynomial::default(),
        "polynomial",
        &[
            (&sample_key(0), 0x0000_0000_0000_0001),
            (&sample_key(1), 0x13c6_ef37_2fe9_4f9b),
            (&sample_key(7), 0x12c7_fb1f_684e_9993),
            (&sample_key(8), 0x1bb9_14cf_5875_7757),
            (&sample_key(9), 0x1f1d_b49c_eaae_795e),
            (&sample_key(16), 0x1a30_22db_ea92_3644),
            (&sample_key(2500), 0x1c46_2de2_3274_1375),
        ],
    );
    check_values(
        &polynomial(u64::MAX, LARGEST_PRIME),
        "polynomial-18446744073709551615-18446744073709551557",
        &[
            (&sample_key(0), 0x0000_0000_0000_0001),
            (&sample_key(2500), 0x72c2_2e83_2343_8115),
        ],
    );
    check_values(
        &polynomial(257, 1_000_000_007),
        "polynomial-257-1000000007",
        &[
            (&sample_key(0), 0x0000_0000_0000_0000),
            (&sample_key(2500), 0x0000_0000_0ec6_c331),
        ],
    );
}

#[test]
fn the_mersenne_shortcut_agrees_with_division() {
    for base in [0, 1, BASE, MERSENNE - 1, MERSENNE, u64::MAX] {
        let strategy = polynomial(base, MERSENNE);
        for key in (0..100).flat_map(|len| [sample_key(len), vec![0xff; len], vec![1; len]]) {
            let step =
                |hash, &byte| (hash * u128::from(base) + u128::from(byte)) % u128::from(MERSENNE);
            assert_eq!(u128::from(strategy.hash(&key)), key.iter().fold(1, step));
        }
    }
}

#[test]
fn java_matches_string_hash_code() {
    check_values(
        &polynomial(31, 1 << 32),
        "polynomial-java",
        &[
            (b"", 0),
            (b"hello", 99_162_322),
            (b"Aa", 2112),
            (b"BB", 2112),
            (b"polygenelubricants", 1 << 31),
        ],
    );
}

#[test]
fn zero_bytes_count_by_default() {
    let keys: [&[u8]; 6] = [b"", b"\0", b"\0\0", b"a", b"a\0", b"\0a"];
    let hashes = keys.map(|key| Polynomial::default().hash(key));
    assert_eq!(std::collections::HashSet::from(hashes).len(), keys.len());
}

#[test]
fn weak_parameters_are_named() {
    assert_eq!(Polynomial::default().weakness(), None);
    assert_eq!(polynomial(BASE, LARGEST_PRIME).weakness(), None);
    let a_third = (2 * MERSENNE + 1) / 3;
    for (base, modulus, cause) in [
        (31, 1 << 32, "modulus is below"),
        (BASE, 1_000_000_007, "modulus is below"),
        (BASE, 1 << 63, "not prime"),
        (BASE, u64::MAX, "not prime"),
        (0, MERSENNE, "base"),
        (31, MERSENNE, "base"),
        (256, MERSENNE, "base"),
        (MERSENNE - 1, MERSENNE, "base"),
        (a_third, MERSENNE, "base"),
    ] {
        let weakness = polynomial(base, modulus).weakness();
        assert!(
            weakness.is_some_and(|reason| reason.contains(cause)),
            "{base} modulo {modulus}: {weakness:?}"
        );
    }
}

#[test]
fn a_modulus_below_two_is_refused() {
    for modulus in [0, 1] {
        let message = Polynomial::new(31, modulus).unwrap_err().to_string();
        assert!(message.ends_with(&format!("at least 2, not {modulus}")));
    }
}

#[test]
fn length_mod_gives_the_tutorial_values() {
    check_values(
        &LengthMod,
        "length-mod",
        &[
            (b"", 7),
            (b"amicabilities", 11),
            (b"Aldermaston", 0),
            (b"Achille", 1),
            (b"0\0\x01", (-1_i64).cast_unsigned()),
        ],
    );
}
