use std::io::{Cursor, Read, Write};

use bloom_input::{Joiner, Options, Reader};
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

fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

type Pack = fn(&[u8]) -> Vec<u8>;
const FORMATS: [(&str, Pack); 4] = [("gzip", gzip), ("zstd", zstd), ("xz", xz), ("bzip2", bzip2)];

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
        let signature = match format {
            "xz" => 5,
            "bzip2" => 10,
            _ => 4,
        };
        for length in signature..file.len() {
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
    for (name, pack) in [
        ("a.gz", gzip as Pack),
        ("a.zst", zstd),
        ("a.xz", xz),
        ("a.bz2", bzip2),
    ] {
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
        // A decompressor may or may not hand over the last line before it fails.
        let error = reader(&text_after, usize::MAX, &options)
            .into_keys()
            .unwrap_err();
        assert!(error.to_string().contains(&format!("the {format} data")));
    }
}

#[test]
fn padding_and_skippable_frames_are_passed_over() {
    for pack in [gzip, bzip2, xz] {
        let padded = [pack(b"a\n"), vec![0; 512], pack(b"b\n"), vec![0; 70_000]].concat();
        assert_eq!(read(padded, &Options::default()).unwrap(), "a|b");
    }
    for first in 0x50..=0x5f {
        let file = [&[first, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 7][..], &zstd(b"a")].concat();
        assert_eq!(read(file, &Options::default()).unwrap(), "a");
    }
}

#[test]
fn a_key_may_start_as_a_signature_does() {
    assert_eq!(
        read("BZh9\nP*M\n", &Options::default()).unwrap(),
        "BZh9|P*M"
    );
}

#[test]
fn parts_that_were_compressed_apart_make_one_file() {
    for name in ["a.gz", "a.zst", "a.XZ", "a.jsonl.bz2"] {
        let compression = bloom_input::Compression::of_name(name.as_ref()).unwrap();
        let (mut joiner, mut file) = (Joiner::new(compression), Vec::new());
        for part in ["a\nb", "c\nd\n", ""] {
            let part = compression.compress(part.as_bytes()).unwrap();
            joiner.write(&part, &mut file).unwrap();
        }
        joiner.finish(&mut file).unwrap();
        assert_eq!(read(&file, &Options::default()).unwrap(), "a|bc|d");
        if name == "a.gz" {
            let mut first_member = String::new();
            let mut decoder = flate2::read::GzDecoder::new(&file[..]);
            decoder.read_to_string(&mut first_member).unwrap();
            assert_eq!(first_member, "a\nbc\nd\n");
        }
    }
}
