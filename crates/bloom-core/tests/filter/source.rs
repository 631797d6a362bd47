//! A filter knows how its keys were chosen.

use bloom_core::{Builder, Config, KeySource, Ngrams, Picked};
use bloom_xxhash::Xxh3;

use crate::filter;

fn columns(names: &str) -> KeySource {
    KeySource::fields(Picked::Column, names.split(' '))
}

fn runs(length: u32, splitter: u32, row_rate: f64) -> KeySource {
    KeySource::ngrams(Ngrams {
        length,
        splitter,
        row_rate,
        overlap: 0.8,
    })
}

#[test]
fn keys_that_cannot_match_are_refused_with_the_reason() {
    let long = "é".repeat(100);
    let (forth, back) = (format!("{long}a {long}b"), format!("{long}b {long}a"));
    let json = KeySource::fields(Picked::JsonPath, ["B", "A"]);
    for (stored, later, reason) in [
        (columns("a b"), columns("a"), "same number of fields"),
        (columns("a b"), KeySource::lines(), "same number of fields"),
        (
            columns("a b"),
            KeySource::records(3),
            "same number of fields",
        ),
        (columns("a b"), columns("b a"), "same order"),
        (columns("a b"), json, "same order"),
        (columns(&forth), columns(&back), "same order"),
        (runs(13, 1, 0.01), runs(8, 1, 0.01), "same number of words"),
        (runs(13, 1, 0.01), runs(13, 2, 0.01), "another release"),
        (runs(13, 1, 0.01), columns("text"), "only other runs"),
        (runs(13, 1, 0.01), KeySource::default(), "only other runs"),
    ] {
        for refusal in [stored.ensure_accepts(&later), later.ensure_accepts(&stored)] {
            let message = refusal.unwrap_err().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
    let refusal = columns("a b")
        .ensure_accepts(&columns("b\x1b"))
        .unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the filter's keys are 2 columns (a, b), but these are 1 column (b?): \
         choose the same number of fields"
    );
}

#[test]
fn fields_may_have_other_names_or_be_picked_in_another_way() {
    for (stored, later) in [
        (columns("a b"), columns("x y")),
        (columns("a b"), columns("A B")),
        (columns("from to"), columns("to next")),
        (columns("a b"), KeySource::records(2)),
        (columns("a b"), KeySource::records(0)),
        (columns("a b"), KeySource::default()),
        (columns("a"), KeySource::lines()),
        (runs(13, 1, 0.01), runs(13, 1, 0.5)),
    ] {
        assert_eq!(stored.ensure_accepts(&later), Ok(()));
        assert_eq!(later.ensure_accepts(&stored), Ok(()));
    }
}

#[test]
fn a_filter_keeps_its_source_and_merges_only_with_one_that_fits() {
    let config = Config::default().with_source(columns("a b"));
    let mut ours = filter(config);
    let like = Config::like(&ours);
    let built = Builder::with_config(like, Xxh3::default()).unwrap();
    let built = built.build_static().unwrap();
    assert_eq!(Config::like(&built).source(), config.source());

    let mut theirs = filter(like);
    theirs.insert("theirs");
    theirs.set_source(columns("b a"));
    let message = ours.merge(&theirs).unwrap_err().to_string();
    assert!(
        message.contains("(a, b) against 2 columns (b, a)"),
        "{message}"
    );
    assert!(ours.is_empty());
    theirs.set_source(columns("x y"));
    ours.merge(&theirs).unwrap();
    assert_eq!(ours.digester().source(), config.source());
}

#[test]
fn the_source_plays_no_part_in_equality() {
    let of = |source| filter(Config::default().with_source(source));
    assert_eq!(of(columns("a b")), of(KeySource::default()));
    assert_eq!(of(columns("a b")), of(columns("b a")));
}
