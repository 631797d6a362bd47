use bloom_input::Options;

use crate::{assert_refused, printed, read};

const TABLE: &[u8] = b"name;town\r\nBo;K\xf6ln\r\nCaf\xe9;Nice\r\n";

fn encoded(name: &str, mut options: Options) -> Options {
    options.choice.encoding = Some(name.parse().unwrap());
    options
}

#[test]
fn a_key_that_must_be_text_is_refused_until_its_encoding_is_named() {
    let ignoring_case = Options {
        ignore_case: true,
        ..Options::default()
    };
    let list = b"Bo\n\nCaf\xe9\n";
    for (file, options) in [(TABLE, Options::column("name")), (list, ignoring_case)] {
        assert_refused(file, &options, "line 3: the key is not UTF-8");
        let read_as = |name| read(file, &encoded(name, options.clone())).unwrap();
        for name in ["windows-1252", "latin-1", "iso_8859_1"] {
            assert_eq!(read_as(name), r"Bo|Caf\xc3\xa9");
        }
        let damaged = "line 3: the UTF-8 text is cut off or damaged";
        assert_refused(list, &encoded("utf_8", Options::default()), damaged);
        assert_eq!(read_as("bytes"), r"Bo|Caf\xe9");
    }
}

#[test]
fn rows_are_printed_in_the_encoding_that_they_came_in() {
    assert_eq!(
        printed(TABLE, &encoded("latin1", Options::column("name"))),
        TABLE
    );
    let japanese = b"\x95\x5c|\x83\x7c\n";
    assert_eq!(
        printed(japanese, &encoded("shift_jis", Options::default())),
        japanese
    );
    // Both of these stand for one character, which would be encoded again as the second.
    let twins = b"k,\xee\xe0\n\xee\xe0,\"a\n\xfb\xfc\"\n,\xee\xe0\n";
    for options in [Options::default(), Options::column("k")] {
        assert_eq!(printed(twins, &encoded("shift_jis", options)), twins);
    }
}

#[test]
fn a_byte_order_mark_outranks_the_name() {
    let options = encoded("latin1", Options::default());
    assert_eq!(read("\u{feff}é", &options).unwrap(), r"\xc3\xa9");
    assert_eq!(
        read(b"a\0\n\0b\0", &encoded("utf-16le", options)).unwrap(),
        "a|b"
    );
}

#[test]
fn formats_that_are_not_read_are_named() {
    for (file, format) in [
        (&b"\xff\xfe\0\0a\0\0\0"[..], "UTF-32"),
        (b"\0\0\xfe\xff\0\0\0a", "UTF-32"),
        (b"PAR1\x15\x04\x15\n\x15\0", "Parquet"),
        (b"SQLite format 3\0\x10", "SQLite"),
        (b"PK\x03\x04\x14\0", "zip"),
    ] {
        assert_refused(file, &Options::default(), format);
    }
    assert!(read("a\nPAR1\x15\x1d\n", &Options::default()).is_ok());
}
