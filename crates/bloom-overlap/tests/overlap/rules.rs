//! Single rules, each on the shortest texts that show it.

use bloom_core::{Config, ScalableFilter};
use bloom_overlap::Verdict::{Cut, Drop, Keep};
use bloom_overlap::{Error, Overlap};
use bloom_xxhash::Xxh3;

use crate::{dedup, empty};

fn overlap(length: u32, share: f64) -> Overlap {
    Overlap::new(length, share).unwrap()
}

#[test]
fn a_text_must_pass_the_share_and_not_just_reach_it() {
    let words = |range: std::ops::Range<u32>| String::from_iter(range.map(|n| format!("{n} ")));
    for (shared, verdict) in [(57, Keep), (58, Drop)] {
        let texts = [words(0..shared), words(0..100)];
        assert_eq!(dedup(overlap(1, 0.57), &texts), [Keep, verdict]);
    }
}

#[test]
fn a_text_does_not_repeat_itself_but_each_of_its_runs_counts() {
    let texts = ["la ".repeat(50), "la ".repeat(50) + "di da"];
    assert_eq!(dedup(overlap(3, 0.8), &texts), [Keep, Drop]);
}

#[test]
fn a_short_text_is_one_key_and_a_text_without_words_has_none() {
    let texts = ["a b c d", "a b", "A, b!", "b a", "", "", "* * *", "* * *"];
    let verdicts = [Keep, Keep, Drop, Keep, Keep, Keep, Keep, Keep];
    assert_eq!(dedup(overlap(3, 0.8), &texts), verdicts);
}

#[test]
fn cutting_keeps_every_other_byte() {
    for (text, rest) in [
        (&b"old\n\n new \xff\r\nold\n"[..], &b"\n new \xff\r\n"[..]),
        (b"new\r\nold", b"new"),
        (b"new\nnew\n---", b"new\n---"),
    ] {
        let verdicts = dedup(
            overlap(3, 0.8).by_paragraph(),
            &[b"old", text, b"old\n---\nold"],
        );
        assert_eq!(verdicts, [Keep, Cut(rest.into()), Drop]);
    }
}

#[test]
fn a_stored_filter_knows_its_runs_and_refuses_others() {
    let made = overlap(13, 0.5).by_paragraph();
    let bytes = empty(made).to_bytes().unwrap();
    let stored = ScalableFilter::read_from(&bytes[..], Xxh3::default()).unwrap();
    assert_eq!(Overlap::of(&stored).unwrap(), made);
    made.with_share(0.9).unwrap().ensure_suits(&stored).unwrap();

    let refusal = |asked: Overlap| asked.check(&stored, &["text"]).unwrap_err();
    assert!(matches!(refusal(overlap(13, 0.5)), Error::OtherRuns { .. }));
    assert!(matches!(
        refusal(overlap(8, 0.5).by_paragraph()),
        Error::OtherRuns { .. }
    ));
    assert!(matches!(
        refusal(made.with_share(0.4).unwrap()),
        Error::LowerShare { .. }
    ));
    assert!(matches!(Overlap::of(Config::default()), Err(Error::NoRuns)));
}

#[test]
fn settings_out_of_range_are_refused() {
    for (length, share) in [(0, 0.5), (129, 0.5), (13, 1.0), (13, -0.1), (13, f64::NAN)] {
        assert!(Overlap::new(length, share).is_err(), "{length} {share}");
    }
    assert!(overlap(13, 0.5).config(100, 1.5).is_err());
}

/// These follow from `docs/format.md`. If this fails, the runs of stored filters have moved.
#[test]
fn the_keys_are_pinned() {
    let runs = overlap(3, 0.0).runs(&["Don’t cross the STRAẞE, 日本!", "internationalisation"]);
    let keys = [
        0x236a_f16b_14ad_be0e,
        0x28ff_1554_711d_33be,
        0x9548_636b_ca33_722d,
        0xfa47_b83c_2c35_0b1a,
        0xe8d7_2cc6_bdfd_7bf0,
    ];
    assert_eq!(runs.keys(), keys);
}
