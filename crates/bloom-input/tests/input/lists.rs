use std::io::{self, Read, Write};

use bloom_input::{Cause, Keys, MAX_LINE_BYTES, Options, Reader};

use crate::{assert_refused, printed, read, reader};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn files_as_people_save_them_give_the_clean_keys() {
    let clean = read("a\nzoë 🦀\nc\n", &Options::default());
    assert_eq!(clean.as_deref(), Ok(r"a|zo\xc3\xab \xf0\x9f\xa6\x80|c"));
    for text in [
        "a\nzoë 🦀\nc",
        "a\r\nzoë 🦀\r\nc\r\n",
        "a\rzoë 🦀\rc\r",
        "a\r\r\nzoë 🦀\r\nc\n",
        "\n\na\n \t\nzoë 🦀\n\r\nc\n\n",
        " a\t\n\u{a0}zoë 🦀\u{3000}\nc \n",
        "a\n\u{feff}zoë 🦀\nc\n",
    ] {
        let marked = format!("\u{feff}{text}");
        for file in [
            text.into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            marked.into_bytes(),
        ] {
            assert_eq!(read(&file, &Options::default()), clean, "{file:?}");
        }
    }
}

#[test]
fn bytes_that_are_not_utf8_are_keys() {
    let keys = read(b"\xef\xbb\xbf caf\xe9 \n\xff\x01\n", &Options::default());
    assert_eq!(keys.unwrap(), r"caf\xe9|\xff\x01");
    assert_eq!(read(b"\xef\xbb", &Options::default()).unwrap(), r"\xef\xbb");
}

#[test]
fn the_options_decide_what_is_blank() {
    let read = |keeps_spaces, keeps_blank_lines| {
        let options = Options {
            keeps_spaces,
            keeps_blank_lines,
            ..Options::default()
        };
        read(" a\r\n\n \nb\rc\n", &options).unwrap()
    };
    assert_eq!(read(false, false), r"a|b\rc");
    assert_eq!(read(true, false), r" a| |b\rc");
    assert_eq!(read(false, true), r"a|||b\rc");
    assert_eq!(read(true, true), r" a|| |b\rc");
}

#[test]
fn returns_end_lines_only_in_an_input_without_line_feeds() {
    let options = Options::default();
    assert_eq!(read("pass\rword\n", &options).unwrap(), r"pass\rword");
    assert_eq!(read("a\rb\rc\nd\n", &options).unwrap(), r"a\rb\rc|d");
    assert_refused("a\rb\rc\n", &options, "bare CR");
    let long = format!("{}\r", "x".repeat(999)).repeat(MAX_LINE_BYTES / 900);
    let keys = reader(long.as_bytes(), usize::MAX, &options).into_keys();
    assert_eq!(keys.unwrap().len(), MAX_LINE_BYTES / 900);
}

#[test]
fn lines_come_back_unchanged() {
    assert_eq!(
        printed("\u{feff} a \r\n\nb", &Options::default()),
        b" a \r\nb\n"
    );
}

#[test]
fn a_nul_byte_is_refused_with_its_line() {
    let options = Options::default();
    assert_refused("a\r\n\r\nb\rc\0\n", &options, "in, line 3: found a NUL");
    assert_refused(
        utf16("a\nb\n", u16::to_le_bytes),
        &options,
        "UTF-16 without",
    );
}

#[test]
fn among_integers_a_respelled_number_is_refused() {
    let list = Options {
        integers: true,
        ..Options::default()
    };
    let table = Options {
        integers: true,
        ..Options::column("id")
    };
    assert_eq!(
        read("42\n-007\nid\n12e5\n10.0.0.1\n-\n", &list).unwrap(),
        "42|-007|id|12e5|10.0.0.1|-"
    );
    for number in [
        "42.0",
        "-1,5",
        "1.2E+11",
        "1e+06",
        "1,234,567",
        "1\u{a0}234",
    ] {
        assert_refused(
            format!("1\n\n{number}\n"),
            &list,
            "line 3: the key is a number",
        );
        assert_refused(
            format!("n;id\n1;1\n2;{number}\n"),
            &table,
            "line 3: the key is a number",
        );
    }
}

#[test]
fn broken_utf16_is_refused() {
    for file in [&b"\xff\xfea\0\n\0b"[..], b"\xff\xfea\0\n\0\0\xd8b\0"] {
        assert_refused(file, &Options::default(), "line 2: the UTF-16LE text");
    }
}

#[test]
fn many_blocks_lose_no_key() {
    let keys: Vec<_> = (0..100_000)
        .map(|n| format!("{n:0w$}", w = n % 90).into_bytes())
        .collect();
    for ending in ["\n", "\r\n", "\r"] {
        let file = keys.join(ending.as_bytes());
        let read = reader(&file, usize::MAX, &Options::default()).into_keys();
        assert!(read.unwrap() == keys);
    }
}

#[test]
fn the_line_limit_is_exact() {
    let read = |length| {
        let file = [b"a\n", &vec![b'x'; length][..], b"\r\nb"].concat();
        reader(&file, usize::MAX, &Options::default()).into_keys()
    };
    assert_eq!(read(MAX_LINE_BYTES).unwrap()[1].len(), MAX_LINE_BYTES);
    let error = read(MAX_LINE_BYTES + 1).unwrap_err().to_string();
    assert_eq!(
        error,
        "in, line 2: the line is longer than the limit of 16 MiB"
    );
}

#[test]
fn an_endless_line_is_refused() {
    let endless = Reader::new("in", b"a".chain(io::repeat(b'x')), &Options::default());
    assert!(matches!(
        endless.into_keys().unwrap_err().cause,
        Cause::LineTooLong
    ));
}

#[test]
fn a_live_pipe_is_answered_line_by_line() {
    let (source, mut sink) = io::pipe().unwrap();
    let mut reader = Reader::new("pipe", source, &Options::default());
    for (sent, key) in [("(\n", b"("), ("b\r\nc", b"b"), ("\n", b"c")] {
        sink.write_all(sent.as_bytes()).unwrap();
        let batch = reader.next_batch().unwrap().unwrap();
        assert!(matches!(batch.keys(), Keys::Texts(keys) if keys == [key]));
    }
}

#[test]
fn a_missing_file_is_named() {
    let error = Reader::open("no/such.txt", &Options::default())
        .err()
        .unwrap();
    assert!(error.to_string().starts_with("no/such.txt: "), "{error}");
}
