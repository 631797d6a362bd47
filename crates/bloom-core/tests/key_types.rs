//! The bytes of keys beyond text, integers and records of them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bloom_core::{Binary, Config, Digest, Digester, HashStrategy, Hashed, Key};

/// Keeps the bytes of every key that it is given.
#[derive(Default)]
struct Recorder(RefCell<Vec<Vec<u8>>>);

impl HashStrategy for Recorder {
    fn name(&self) -> &str {
        "recorder"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        self.0.borrow_mut().push(key.to_vec());
        0
    }
}

/// The bytes that are hashed, which must be the same alone and in a batch.
fn bytes_under(config: Config, key: impl Key) -> Vec<u8> {
    let digester = Digester::new(Recorder::default(), config.rules());
    // A new digester hashes some samples to check its strategy.
    digester.strategy().0.take();
    digester.digest(&key);
    let alone = digester.strategy().0.take().remove(0);
    digester.digest_many(&[&key; 70], &mut [Digest::default(); 70]);
    let together = digester.strategy().0.take();
    assert_eq!(together.iter().filter(|&each| *each == alone).count(), 70);
    alone
}

fn bytes(key: impl Key) -> Vec<u8> {
    bytes_under(Config::default(), key)
}

fn all_rules() -> Config {
    Config::default().ignore_case().trim().integers()
}

#[test]
fn a_path_is_its_text() {
    let text = " Café//B";
    let forms: [&dyn Key; 4] = [
        &Path::new(text),
        &PathBuf::from(text),
        &OsStr::new(text),
        &OsString::from(text),
    ];
    for form in forms {
        assert_eq!(bytes(form), text.as_bytes());
        assert_eq!(bytes((form, 1)), bytes((text, 1)));
        assert_eq!(bytes_under(all_rules(), form), "café//b".as_bytes());
    }
}

#[test]
#[cfg(unix)]
fn a_unix_path_that_is_not_unicode_is_its_bytes() {
    use std::os::unix::ffi::OsStrExt;
    assert_eq!(bytes(Path::new(OsStr::from_bytes(b"caf\xe9"))), b"caf\xe9");
}

#[test]
fn a_socket_address_is_its_ip_address_and_port() {
    let v4 = SocketAddrV4::new(Ipv4Addr::new(32, 65, 66, 32), 443);
    let expected = b"\xfb\xfa\x04 AB \xf8\xbb\x01\0\0\0\0\0\0\xfc";
    assert_eq!(bytes_under(all_rules(), v4), expected);
    assert_eq!(bytes(SocketAddr::from(v4)), expected);

    let v6: SocketAddrV6 = "[fe80::1%3]:80".parse().unwrap();
    assert_eq!(bytes(v6), bytes((v6.ip(), 80)));
    assert_eq!(bytes(SocketAddr::from(v6)), bytes(v6));
}

#[test]
fn a_duration_is_its_seconds_and_nanoseconds() {
    assert_eq!(bytes(Duration::from_millis(2_001)), bytes((2, 1_000_000)));
    assert_eq!(bytes(Duration::MAX), bytes((u64::MAX, 999_999_999)));
}

#[test]
fn a_non_zero_integer_is_the_integer() {
    assert_eq!(bytes(NonZero::<u8>::MAX), bytes(255));
    assert_eq!(bytes(NonZero::<i16>::MIN), bytes(i16::MIN));
    assert_eq!(bytes((NonZero::<i32>::MIN,)), bytes((i32::MIN,)));
    assert_eq!(bytes(NonZero::<u128>::MIN), bytes(1));
    assert_eq!(bytes(NonZero::<i128>::MIN), bytes(i128::MIN));
}

#[test]
fn binary_keys_are_their_bytes_under_any_rules() {
    for raw in [&b" AB "[..], b"42", b"", &[b'A'; 127], &[b'A'; 3000]] {
        assert_eq!(bytes_under(all_rules(), Binary(raw)), raw);
        assert_eq!(
            bytes_under(all_rules(), (" X", Binary(raw))),
            bytes(("x", raw))
        );
    }
}

#[test]
fn hashed_values_are_one_key_only_if_they_are_equal() {
    assert_eq!(bytes(Hashed("a")), bytes(Hashed(String::from("a"))));
    assert_eq!(
        bytes(Hashed(BTreeSet::from([1, 2]))),
        bytes(Hashed(&BTreeSet::from([2, 1])))
    );
    let long = "x".repeat(5000);
    let pairs = [("ab", "c"), ("a", "bc"), ("A", "bc"), ("", ""), (&long, "")];
    let keys = pairs.map(|pair| bytes_under(all_rules(), Hashed(pair)));
    assert_eq!(HashSet::from(keys).len(), pairs.len());
    assert_ne!(
        bytes((Hashed((1, 2)), Hashed(3))),
        bytes((Hashed(1), Hashed((2, 3))))
    );
}

#[test]
fn a_field_is_the_same_at_every_length_and_under_every_rule() {
    for length in 0..300 {
        for (text, folded) in [("Q", "q"), ("Ж", "ж"), ("ß", "ss"), ("E\u{301}", "é")] {
            let folded = folded.repeat(length);
            let head = match folded.len() {
                short @ ..128 => vec![short as u8],
                long => vec![long as u8 | 0x80, (long >> 7) as u8],
            };
            let record = [b"\xfb\xfa", &head[..], folded.as_bytes(), b"\xfa\x01z\xfc"].concat();
            let text = text.repeat(length);
            assert_eq!(bytes((&folded, "z")), record);
            assert_eq!(bytes_under(all_rules(), (&text, "Z")), record);
            let ignoring_case = Config::default().ignore_case();
            assert_eq!(bytes_under(ignoring_case, &text), folded.as_bytes());
        }
    }
}

#[test]
#[cfg(feature = "uuid")]
fn a_uuid_is_its_bytes_under_any_rules() {
    let id = uuid::Uuid::from_bytes(*b" ABCDEFGHIJKLMN ");
    assert_eq!(bytes_under(all_rules(), id), id.as_bytes());
    assert_eq!(bytes((id,)), bytes((Binary(id.as_bytes()),)));
}

#[test]
#[cfg(feature = "bytes")]
fn shared_bytes_are_the_same_key_as_a_slice() {
    assert_eq!(bytes(bytes::Bytes::from_static(b"Ab")), b"Ab");
    assert_eq!(bytes_under(all_rules(), bytes::BytesMut::from("Ab")), b"ab");
}
