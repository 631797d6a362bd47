use std::io::{Cursor, Write};

use bloom_input::{Options, Reader};
use flate2::{Compression, write::GzEncoder};

use crate::{assert_refused, read, reader};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 0).unwrap()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const FORMATS: [(&str, Pack); 2] = [("gzip", gzip), ("zstd", zstd)];

#[test]
fn every_member_is_read_and_then_decoded() {
    for (_, pack) in FORMATS {
        let members = [pack(b"a\nb"), pack(b"c\nd\n")].concat();
        assert_eq!(read(members, &Options::default()).unwrap(), "a|bc|d");
        let utf16 = pack(b"\xff\xfea\0\n\0b\0");
        assert_eq!(read(utf16, &Options::default()).unwrap(), "a|b");
    }
}

#[test]
fn a_file_cut_anywhere_past_its_signature_is_refused() {
    for (format, pack) in FORMATS {
        let file = pack(b"alice\nbob\ncarol\n");
        for length in 4..file.len() {
            let keys = reader(&file[..length], usize::MAX, &Options::default()).into_keys();
            let error = keys.unwrap_err().to_string();
            assert!(
                error.contains(&format!("the {format} data is cut off")),
                "{error}"
            );
        }
    }
}

#[test]
fn the_name_tells_a_file_cut_before_that_from_an_empty_list() {
    let keys =
        |name, file: Vec<u8>| Reader::new(name, Cursor::new(file), &Options::default()).into_keys();
    for (name, pack) in [("a.gz", gzip as Pack), ("a.zst", zstd)] {
        for length in 0..4 {
            let error = keys(name, pack(b"a")[..length].to_vec()).unwrap_err();
            assert!(error.to_string().contains("cut off"), "{error}");
        }
        assert!(keys(name, pack(b"")).unwrap().is_empty());
        assert_eq!(keys(name, b"plain".to_vec()).unwrap(), [b"plain"]);
    }
}

#[test]
fn text_joined_to_a_packed_file_is_refused() {
    let options = Options::default();
    for (format, pack) in FORMATS {
        let packed = pack(b"b\n");
        let found = format!("line 2: found {format} data");
        assert_refused([b"a\n", &packed[..]].concat(), &options, &found);
        assert_refused([b"a\nb", &packed[..]].concat(), &options, &found);
        assert_refused(pack(&packed), &options, &format!("found {format} data"));
        let text_after = [&packed[..], b"a line of plain text\n"].concat();
        assert_refused(text_after, &options, &format!("the {format} data"));
    }
}

#[test]
fn other_formats_are_named() {
    for (start, format) in [
        (&b"\xfd7zXZ\0"[..], "xz"),
        (b"PK\x03\x04\x14\0", "zip"),
        (b"BZh91AY&SY\x93\x01", "bzip2"),
    ] {
        assert_refused(start, &Options::default(), format);
    }
}
