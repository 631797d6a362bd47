//! Rows that are skipped rather than refused.

use bloom_input::{MAX_LINE_BYTES, Options};

use crate::any_bytes::outcome;
use crate::{assert_refused, choose};

fn skipping(options: Options) -> Options {
    Options {
        skips_bad_rows: true,
        ..options
    }
}

/// What is printed of `file`, and the lines of the rows that are skipped.
#[track_caller]
fn sifted(file: impl AsRef<[u8]>, step: usize, options: Options) -> (String, Vec<u64>) {
    let outcome = outcome(file.as_ref(), step, &skipping(options)).unwrap();
    let lines = outcome.skipped_lines.into_iter().flatten().collect();
    (String::from_utf8(outcome.printed).unwrap(), lines)
}

#[test]
fn each_bad_row_is_named_and_the_others_are_kept() {
    for step in [1, 20, usize::MAX] {
        let json = choose(|choice| choice.json_fields = vec!["a".into(), "b".into()]);
        let deep = "[".repeat(200) + &"]".repeat(200);
        let good = "{\"a\":\"\\n1\",\"b\":2}\n";
        let file = format!("{{\n\0\0\0\n{{\"a\":\"x\\ny\",\"b\":{deep}}}\n{good}[]\n{{}}\n");
        assert_eq!(
            sifted(file, step, json),
            (format!("{good}{{}}\n"), vec![1, 2, 3, 5])
        );

        let table = b"n,k\n1,a\n2,\"b\nb\",c\n3,\xe9\n4,\n5,\"d\"d\n6,e\n7,\"f\n8,g\n";
        assert_eq!(
            sifted(table, step, Options::column("k")),
            ("n,k\n1,a\n4,\n6,e\n8,g\n".into(), vec![3, 5, 7, 9])
        );

        let mut list = choose(|choice| choice.encoding = "shift_jis".parse().ok());
        list.integers = true;
        assert_eq!(
            sifted(b"1\n2.0\n3\0\0\n4\x81\n5\n", step, list),
            ("1\n5\n".into(), vec![2, 3, 4])
        );
    }
}

#[test]
fn a_line_past_the_limit_is_skipped_wherever_it_is() {
    let long = "x".repeat(MAX_LINE_BYTES + 300_000);
    let file = format!("{long}\na\r\n{long}\r\nb\0\nc\n{long}");
    assert_eq!(
        sifted(file, usize::MAX, Options::default()),
        ("a\r\nc\n".into(), vec![1, 3, 4, 6])
    );
}

#[test]
fn a_fault_of_the_whole_input_is_still_an_error() {
    let options = skipping(Options::column("k"));
    assert_refused("a,b\n1,2\n", &options, "no column is named");
    assert_refused(b"k\n\0\n\x1f\x8b\x08\0\n", &options, "found gzip data");
}

#[test]
fn a_nul_between_quotes_is_a_bad_row_however_the_input_arrives() {
    let mut options = Options::default();
    options.choice.records = true;
    options.choice.delimiter = "tab".parse().ok();
    options.skips_bad_rows = true;
    for step in [1, usize::MAX] {
        let outcome = crate::any_bytes::outcome(b"a\n\"b\0\"\tc\nd\n", step, &options).unwrap();
        assert_eq!(outcome.printed, b"a\nd\n");
    }
}
