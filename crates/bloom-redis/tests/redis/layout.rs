//! Pins version 1 of the layout: every later release must read and write these keys and bytes.

use std::collections::BTreeMap;

use bloom_core::{Layout, file::Header};
use bloom_redis::Error;

use crate::*;

/// A filter for 10 keys at 1% with XXH3, holding `alice`.
const SETTINGS: &str = "\
    89424c4f4f4d0d0a010000000000000080000000000001000000000000000000\
    0000000000000000e228689b10f705530a000000000000007b14ae47e17a843f\
    0000000000000000000000000800000000020000000000000000000000000000\
    78786833000000000000000000000000000000000000000070a2cae906857269";
const REGION: &str = "\
    0400000000000000000000040000000002000000000000000000000400000000\
    0800000000000000400000000000000000100000000000002000000000000000";

fn unhex(text: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&text[at..at + 2], 16).unwrap();
    (0..text.len()).step_by(2).map(byte).collect()
}

fn head(generation: &str) -> BTreeMap<String, Vec<u8>> {
    BTreeMap::from([
        ("layout".into(), "1".into()),
        ("generation".into(), generation.into()),
        ("lineage".into(), generation.into()),
        ("shards".into(), "1".into()),
        ("settings".into(), unhex(SETTINGS)),
    ])
}

fn shard(generation: &str) -> (String, Vec<u8>) {
    let bytes = unhex(&format!("0000000000000001{REGION}{generation}"));
    (format!("bloom:f:{{{generation}:0}}"), bytes)
}

#[test]
#[ignore = "needs redis-server"]
fn writes_version_1() {
    let server = Server::start(&[]);
    let filter = create(
        &address(&server),
        Config::new(10, 0.01).layout(Layout::Lines),
    );
    filter.insert("alice").unwrap();

    let generation: String = server.run(("HGET", "bloom:f", "generation"));
    let (key, bytes) = shard(&generation);
    assert_eq!(server.keys(), ["bloom:f", &key]);
    let mut stored: BTreeMap<String, Vec<u8>> = server.run(("HGETALL", "bloom:f"));
    let mut pinned = head(&generation);
    // The settings are a file's header, which is written in the latest version of that format.
    let [ours, theirs] = [&mut stored, &mut pinned].map(|head| {
        let header = Header::from_bytes(&head.remove("settings").unwrap()).unwrap();
        (header.config(), header.identity().clone())
    });
    assert_eq!((ours, stored), (theirs, pinned));
    assert_eq!(server.run::<Vec<u8>>(("GET", key)), bytes);
}

#[test]
#[ignore = "needs redis-server"]
fn reads_version_1_and_refuses_a_later_one() {
    let server = Server::start(&[]);
    server.run::<()>(("HSET", "bloom:f", head("f123456789abcdef")));
    server.run::<()>(("SET", shard("f123456789abcdef")));
    let filter = open(&address(&server));
    assert_eq!(filter.contains("alice"), Ok(true));
    assert_eq!(filter.insert("bob"), Ok(true));
    assert_eq!(filter.item_count(), Ok(2));

    server.run::<()>(("HSET", "bloom:f", "layout", 2));
    assert_fails!(
        Shared::open(&address(&server), Xxh3::default()),
        Error::Unreadable(cause) if cause.contains("newer")
    );
    assert_fails!(filter.delete(), Error::Unreadable(_));
}

#[test]
#[ignore = "needs redis-server"]
fn shard_i_holds_region_i() {
    let server = Server::start(&[]);
    let local = local(three_shards(), 0..1_000);
    Shared::upload(&address(&server), &local).unwrap();
    let regions = local.bits().chunks(local.shape().region_bytes() as usize);
    assert_eq!(shards(&server).len(), 3);
    for (index, (key, region)) in shards(&server).iter().zip(regions).enumerate() {
        assert!(key.ends_with(&format!(":{index}}}")));
        assert!(server.run::<Vec<u8>>(("GETRANGE", key, 8, -9)) == region);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn keys_of_other_programs_are_left_alone() {
    let server = Server::start(&[]);
    let replace = || Shared::replace(&address(&server), &local(small(), 0..1));
    server.run::<()>(("HSET", "bloom:f", "petals", 5));
    assert_fails!(replace(), Error::Unreadable(_));
    server.run::<()>(("SET", "bloom:f", "rose"));
    assert_fails!(replace(), Error::Refused { .. });
    assert_eq!(server.keys(), ["bloom:f"]);
    assert_eq!(server.run::<String>(("GET", "bloom:f")), "rose");
}
