//! One key, whoever spells it: with the canonical rule, and in filters that lack it.

use bloom_core::{
    Binary, BloomFilter, Config, CountingFilter, Digest, Key, KeyTypes, Spelling, Timestamp,
};
use bloom_xxhash::Xxh3;

use crate::{filter, most_hits};

const UUID_TEXT: &str = "0123abcd-ffff-4000-8000-00000000002a";
const UUID: Binary<[u8; 16]> = Binary(0x0123abcd_ffff_4000_8000_00000000002a_u128.to_be_bytes());

/// Each value with its text.
const PAIRS: [(&dyn Key, &dyn Key); 9] = [
    (&0, &"0"),
    (&42u8, &"42"),
    (&-5, &"-5"),
    (&u64::MAX, &"18446744073709551615"),
    (&(1u128 << 100), &"1267650600228229401496703205376"),
    (&i128::MIN, &"-170141183460469231731687303715884105728"),
    (&u128::MAX, &"340282366920938463463374607431768211455"),
    (&UUID, &UUID_TEXT),
    (&("a", -1, (UUID,)), &("a", "-1", (UUID_TEXT,))),
];

fn exact() -> Config {
    Config::new(100, 1e-12)
}

fn spelling_of(filter: &BloomFilter<Xxh3>) -> Spelling {
    Spelling::new(filter.digester().rules(), filter.key_types())
}

/// Every mix of the rules that came before the canonical one.
fn other_rules() -> impl Iterator<Item = Config> {
    (0..8).map(|bits| {
        let mut rules = exact().rules();
        (rules.trim, rules.ignore_case, rules.integers) =
            (bits & 1 > 0, bits & 2 > 0, bits & 4 > 0);
        exact().with_rules(rules)
    })
}

/// The digest of `key`, which must be the same alone and in a batch.
fn digest(config: Config, key: impl Key) -> Digest {
    let (filter, mut batch) = (filter(config), [Digest::default(); 70]);
    filter.digester().digest_many(&[&key; 70], &mut batch);
    assert_eq!(batch, [filter.digester().digest(&key); 70]);
    batch[0]
}

#[test]
fn the_rule_makes_a_text_its_value_and_moves_no_value() {
    for config in other_rules().map(Config::canonical) {
        for (value, text) in PAIRS {
            assert_eq!(digest(config, text), digest(exact(), value));
            assert_eq!(digest(config, value), digest(exact(), value));
        }
    }
}

#[test]
fn the_rule_leaves_every_other_spelling_as_text() {
    let too_large = "340282366920938463463374607431768211456";
    let (capitals, bare) = (UUID_TEXT.to_uppercase(), UUID_TEXT.replace('-', ""));
    let others = ["007", "+7", "7.0", "-0", "7 ", "", "-", "1e3", "٧"];
    for text in others.into_iter().chain([too_large, &capitals, &bare]) {
        assert_eq!(digest(exact().canonical(), text), digest(exact(), text));
        assert_eq!(
            digest(exact().canonical(), (text,)),
            digest(exact(), (text,))
        );
    }
    let raw = Binary("42");
    assert_eq!(digest(exact().canonical(), raw), digest(exact(), "42"));
}

#[test]
fn the_rule_comes_after_trimming_and_folding() {
    let config = exact().canonical().trim().ignore_case();
    assert_eq!(digest(config, "\u{a0}42 "), digest(exact(), 42));
    for text in [UUID_TEXT.to_uppercase(), UUID_TEXT.replace("ff", "ﬀ")] {
        assert_eq!(digest(config, &text), digest(exact(), UUID));
        assert_eq!(digest(config, (text,)), digest(exact(), (UUID,)));
    }
}

#[test]
fn a_timestamp_is_no_other_key() {
    let (instant, nanos) = (Timestamp::from_days(-1), -86_400_000_000_000_i128);
    let bytes = [&[0xfd][..], &nanos.to_le_bytes()].concat();
    assert_eq!(digest(exact(), instant), digest(exact(), &bytes));
    let record = [&[0xfb][..], &bytes, &[0xfc]].concat();
    assert_eq!(digest(exact(), (instant,)), digest(exact(), record));
}

/// Whatever came before and whatever comes after, a key that was added in either form, with or
/// without a `Spelling`, is found in both.
#[test]
fn every_form_finds_every_other_as_the_types_grow() {
    let unknown = Digest::from_bits(1);
    let company: [&[&dyn Key]; 6] = [
        &[],
        &[&"x"],
        &[&7],
        &[&Binary([7; 16])],
        &[&unknown],
        &[&"x", &7],
    ];
    let forms = PAIRS.map(|(value, text)| [(value, text), (text, value)]);
    for config in [exact(), exact().trim().ignore_case(), exact().integers()] {
        for (&(given, other), before) in
            (forms.as_flattened().iter()).flat_map(|pair| company.map(|before| (pair, before)))
        {
            for is_spelled in [false, true] {
                let mut start = filter(config);
                start.insert_many(before);
                let was_new = match is_spelled {
                    true => spelling_of(&start).insert(&mut start, given),
                    false => Ok(start.insert(given)),
                };
                assert_eq!(was_new, Ok(true));
                for after in company {
                    let mut filter = start.clone();
                    filter.insert_many(after);
                    let (spelling, mut found) = (spelling_of(&filter), [false; 3]);
                    let keys = [given, other, &"042x"];
                    let Ok(()) = spelling.contains_many(&filter, &keys, &mut found);
                    assert_eq!(found, [true, true, false]);
                    let digested = spelling.digest_many(filter.digester(), &keys);
                    let Ok(()) = digested.insert_many_new(&mut filter, &mut found);
                    assert_eq!(found, [false, false, true]);
                }
            }
        }
    }
}

#[test]
fn a_filter_of_one_type_stays_of_that_type() {
    for (held, given, stored) in [
        (&7 as &dyn Key, &"-42" as &dyn Key, &-42 as &dyn Key),
        (&"x", &-42, &"-42"),
        (&Binary([7; 16]), &UUID_TEXT, &UUID),
    ] {
        let (mut by_key, types) = (filter(exact()), KeyTypes::of(&[held]));
        by_key.insert(held);
        let (spelling, mut by_digest) = (spelling_of(&by_key), by_key.clone());
        let Ok(()) = spelling.insert_many(&mut by_key, &[given]);
        let digested = spelling.digest_many(by_digest.digester(), &[given]);
        let Ok(()) = digested.insert_many(&mut by_digest);
        for filter in [by_key, by_digest] {
            assert!(filter.contains(stored) && !filter.contains(given));
            assert_eq!(filter.key_types(), types);
        }
    }
}

#[test]
fn a_filter_of_one_type_is_asked_once_and_so_keeps_its_rate() {
    let texts = Vec::from_iter((0..60_000).map(|number| number.to_string()));
    let mut filter = filter(Config::new(10_000, 0.01));
    filter.extend(0..10_000);
    let mut found = vec![false; texts.len()];
    let Ok(()) = spelling_of(&filter).contains_many(&filter, &texts, &mut found);
    assert!(!found[..10_000].contains(&false));
    let hits = found[10_000..].iter().filter(|&&found| found).count();
    assert!(hits <= most_hits(50_000, 0.01), "{hits}");
}

#[test]
fn bytes_that_were_added_under_another_type_are_still_found() {
    let mut bytes = filter(exact());
    bytes.insert(&UUID.0);
    assert_eq!(spelling_of(&bytes).contains(&bytes, &UUID), Ok(true));

    let (mut cards, card) = (filter(exact()), "4111111111111111");
    cards.insert_many(&[&Binary(card) as &dyn Key, &7]);
    assert_eq!(spelling_of(&cards).contains(&cards, card), Ok(true));
}

#[test]
fn a_removal_takes_the_form_that_is_there_and_never_guesses() {
    let mut filter = CountingFilter::with_config(exact(), Xxh3::default()).unwrap();
    filter.insert_many(&[&1 as &dyn Key, &"2", &3, &"3"]);
    let spelling = Spelling::new(filter.digester().rules(), filter.key_types());
    let mut was_there = [false; 4];
    let Ok(()) = spelling.remove_many(&mut filter, &["1", "2", "3", "4"], &mut was_there);
    assert_eq!(was_there, [true, true, true, false]);
    assert!(!filter.contains(&1) && !filter.contains("2"));
    assert!(filter.contains(&3) && filter.contains("3"));
}
