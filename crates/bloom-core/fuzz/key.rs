//! Hashes arbitrary text under every mix of key rules. The short cuts for single keys and for batches
//! must agree with the general encoder, and an integer with its canonical text. From `crates/bloom-core`:
//!
//! ```sh
//! cargo +nightly fuzz run key -- -max_len=300 -max_total_time=600
//! ```
#![no_main]

use bloom_core::{Digest, Digester, KeyRules, Whole};
use bloom_xxhash::Xxh3;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&flags, text)) = bytes.split_first() else {
        return;
    };
    let mut rules = KeyRules::default();
    [
        rules.ignore_case,
        rules.trim,
        rules.integers,
        rules.canonical,
    ] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
    let digester = Digester::new(Xxh3::default(), rules);

    // `Whole` has no short cut, so it always goes through the encoder.
    let expected = digester.digest(&Whole(text));
    assert_eq!(digester.digest(text), expected);
    let mut batch = [Digest::default(); 9];
    digester.digest_many(&[text; 9], &mut batch);
    assert_eq!(batch, [expected; 9]);

    let integer = str::from_utf8(text)
        .ok()
        .and_then(|text| text.parse::<i128>().ok());
    if let Some(integer) = integer {
        let is_canonical = integer.to_string().as_bytes() == text;
        let is_same = digester.digest(&(text,)) == digester.digest(&(integer,));
        assert_eq!(is_same, rules.integers || rules.canonical && is_canonical);
    }
});
