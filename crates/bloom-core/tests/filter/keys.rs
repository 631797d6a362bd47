//! Which values are one key, and the bytes that each is hashed as.

use std::borrow::Cow;
use std::cell::RefCell;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::{rc::Rc, sync::Arc};

use bloom_core::{Config, Digester, Encoder, HashStrategy, Key, Whole};

use crate::filter;

/// Keeps the bytes that it was last given.
#[derive(Default)]
struct Recorder(RefCell<Vec<u8>>);

impl HashStrategy for Recorder {
    fn name(&self) -> &str {
        "recorder"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        self.0.replace(key.to_vec());
        0
    }
}

fn bytes_under(config: Config, key: impl Key) -> Vec<u8> {
    let digester = Digester::new(Recorder::default(), config.rules());
    digester.digest(&key);
    digester.strategy().0.take()
}

fn bytes(key: impl Key) -> Vec<u8> {
    bytes_under(Config::default(), key)
}

#[test]
fn text_and_bytes_are_hashed_as_they_are() {
    let forms: [&dyn Key; 10] = [
        &"é",
        &'é',
        &String::from("é"),
        &[0xc3u8, 0xa9],
        &vec![0xc3u8, 0xa9],
        &"é".as_bytes(),
        &Box::<str>::from("é"),
        &Rc::<str>::from("é"),
        &Arc::<[u8]>::from("é".as_bytes()),
        &Cow::Borrowed("é"),
    ];
    for form in forms {
        assert_eq!(bytes(form), [0xc3, 0xa9]);
    }
    assert_eq!(bytes("a\0"), b"a\0");
    assert_eq!(bytes(""), b"");
}

#[test]
fn equal_integers_are_one_key() {
    let sevens: [&dyn Key; 12] = [
        &7u8, &7i8, &7u16, &7i16, &7u32, &7i32, &7u64, &7i64, &7usize, &7isize, &7u128, &7i128,
    ];
    for seven in sevens {
        assert_eq!(bytes(seven), [7, 0, 0, 0, 0, 0, 0, 0]);
    }
    for minus_two in [&-2i8 as &dyn Key, &-2i32, &-2isize, &-2i128] {
        assert_eq!(
            bytes(minus_two),
            [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]
        );
    }
    assert_eq!(bytes(true), bytes(1));
    assert_eq!(bytes(i128::from(u64::MAX)), bytes(u64::MAX));
    assert_eq!(bytes(1u128 << 64), (1u128 << 64).to_le_bytes());
    assert_eq!(bytes(1i128 << 64), bytes(1u128 << 64));
    assert_eq!(bytes(i128::from(i64::MIN) - 1).len(), 16);
}

#[test]
fn records_are_pinned() {
    assert_eq!(bytes(("ab", "c")), b"\xfb\xfa\x02ab\xfa\x01c\xfc");
    assert_eq!(bytes(("a", "bc")), b"\xfb\xfa\x01a\xfa\x02bc\xfc");
    assert_eq!(
        bytes((1u8, ((),))),
        b"\xfb\xf8\x01\0\0\0\0\0\0\0\xfb\xfb\xfc\xfc\xfc"
    );
    assert_eq!(
        bytes((u128::MAX,)),
        [&b"\xfb\xf9"[..], &[0xff; 16], b"\xfc"].concat()
    );
    assert_eq!(bytes(("x".repeat(300),))[..5], *b"\xfb\xfa\xac\x02x");
    assert_eq!(bytes(Whole(None::<&str>)), b"\xfb\xfc");
    assert_eq!(bytes(Whole(Some(""))), b"\xfb\xfa\x00\xfc");
    assert_eq!(bytes(Whole(vec![1u16, 2])), bytes((1, 2)));
    assert_eq!(bytes(Whole(["a", "b"])), bytes(("a", "b")));
}

#[test]
fn addresses_are_their_octets_under_any_rules() {
    let rules = Config::default().ignore_case().trim().integers();
    let spaced_capitals = Ipv4Addr::new(32, 65, 66, 32);
    assert_eq!(bytes_under(rules, spaced_capitals), b" AB ");
    assert_eq!(bytes_under(rules, IpAddr::from(spaced_capitals)), b" AB ");
    assert_eq!(
        bytes(IpAddr::from(Ipv6Addr::LOCALHOST)),
        Ipv6Addr::LOCALHOST.octets()
    );
}

#[test]
fn a_wrapper_is_the_key_that_it_encodes() {
    struct Wrapper<K>(K);
    impl<K: Key> Key for Wrapper<K> {
        fn encode(&self, fields: &mut Encoder<'_>) {
            self.0.encode(fields);
        }
    }
    assert_eq!(bytes(Wrapper("name")), bytes("name"));
    assert_eq!(bytes(Wrapper(7)), bytes(7));
    assert_eq!(bytes(Wrapper(("name", 7))), bytes(("name", 7)));
}

#[test]
fn ignoring_case_folds_and_normalises() {
    let spellings = [
        ("STRASSE", "straße"),
        ("ΟΔΟΣ", "οδος"),
        ("\u{e9}", "E\u{301}"),
        ("\u{212a}", "k"),
        ("Ab", "aB"),
    ];
    for (one, other) in spellings {
        let mut folding = filter(Config::default().ignore_case());
        folding.insert(one);
        folding.insert(&(one, 1));
        assert!(
            folding.contains(other) && folding.contains(other.as_bytes()),
            "{other}"
        );
        assert!(folding.contains(&(other, 1)), "{other}");
        assert_ne!(bytes(one), bytes(other));
    }
    let folding = Config::default().ignore_case();
    assert_eq!(bytes_under(folding, "E\u{301} ß"), "\u{e9} ss".as_bytes());
    assert_eq!(bytes_under(folding, b"A\xff"), b"A\xff");
    assert_eq!(
        bytes_under(folding, u64::from(b'A')),
        bytes(u64::from(b'A'))
    );
}

#[test]
fn trimming_drops_white_space_at_both_ends() {
    let trimming = Config::default().trim();
    for text in [
        " a B\t\r\n",
        "\u{a0} a B\u{3000}",
        "\u{b}a B",
        "a B",
        "é ",
        " ",
        "",
    ] {
        assert_eq!(bytes_under(trimming, text), text.trim().as_bytes());
        assert_eq!(bytes_under(trimming, (text,)), bytes((text.trim(),)));
    }
    assert_eq!(bytes_under(trimming, b" caf\xe9 "), b"caf\xe9");
    assert_eq!(bytes_under(trimming, 32), bytes(32));
}

#[test]
fn decimal_text_can_be_an_integer() {
    let integers = Config::default().integers().trim();
    assert_eq!(bytes_under(integers, " 042 "), bytes(42u64));
    assert_eq!(bytes_under(integers, "-7"), bytes(-7));
    assert_eq!(
        bytes_under(integers, "18446744073709551616"),
        bytes(1u128 << 64)
    );
    assert_eq!(bytes_under(integers, "4x"), b"4x");
    assert_eq!(bytes("42"), b"42");
}
