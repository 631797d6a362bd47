use std::io::Read;
use std::net::Shutdown;

use bloom_thrift::Client;
use bloom_thrift::limits::{BATCH_KEYS, KEY_BYTES, MESSAGE_BYTES, NESTING};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use thrift::protocol::{TMessageType, TType};

use crate::wire::Value::{Bool, Bytes, I32, I64, ListHeader, Struct};
use crate::wire::{Value, dialects, list, returned, text};
use crate::{Memory, serving};

fn nested(levels: i8) -> Value {
    (0..levels).fold(Struct(vec![]), |inner, _| Struct(vec![(9, inner)]))
}

#[test]
fn calls_at_the_limits_are_answered() {
    serving(&Memory::new(), |address| {
        let mut client = Client::connect(address).unwrap();
        let keys = Vec::from_iter((0..BATCH_KEYS).map(|key| key.to_string()));
        assert_eq!(client.add_many(&keys), Ok(vec![true; BATCH_KEYS]));
        let largest = vec![vec![7; KEY_BYTES]; MESSAGE_BYTES / KEY_BYTES - 1];
        assert_eq!(
            client.contains_many(&largest),
            Ok(vec![false; largest.len()])
        );
        let mut wire = dialects().next().unwrap().connect(address);
        assert_eq!(wire.call("contain", nested(NESTING)), returned(Bool(false)));
    });
}

#[test]
fn a_call_past_a_limit_is_told_which_and_adds_nothing() {
    let many_large_keys = list(vec![
        Bytes(vec![7; KEY_BYTES]);
        MESSAGE_BYTES / KEY_BYTES + 9
    ]);
    let long_key = Bytes(vec![7; KEY_BYTES + 1]);
    let cases = [
        ("addBinaries", many_large_keys, "past the limit of 16 MiB"),
        (
            "addBinaries",
            list([text("a"), long_key.clone()]),
            "262145 bytes is past",
        ),
        ("add", Struct(vec![(2, long_key)]), "262145 bytes is past"),
        (
            "addIntegers",
            list(vec![I64(1); BATCH_KEYS + 1]),
            "100001 keys is past",
        ),
        (
            "addStrings",
            ListHeader(TType::String, i32::MAX),
            "2147483647 keys is past",
        ),
        ("add", nested(NESTING + 1), "past the limit of 32 levels"),
        (
            "add",
            Struct(vec![(3, I64(1))]),
            "age must be of type i32, not i64",
        ),
        (
            "addStrings",
            list([I32(1)]),
            "each key must be of type string",
        ),
        (
            "addString",
            list([text("a")]),
            "must be of type string, not list",
        ),
    ];
    let store = Memory::new();
    serving(&store, |address| {
        for dialect in dialects() {
            for (method, argument, cause) in &cases {
                let mut wire = dialect.connect(address);
                let error = wire.call(method, argument.clone()).unwrap_err();
                assert!(error.message.contains(cause), "{dialect:?}: {error:?}");
                assert_eq!(wire.stream.read(&mut [0]).unwrap(), 0);
            }
        }
    });
    assert_eq!(store.filter.into_inner().unwrap().item_count(), 0);
}

#[test]
fn a_frame_must_fit_its_message() {
    serving(&Memory::new(), |address| {
        for dialect in dialects().filter(|dialect| dialect.is_framed) {
            for (change, cause) in [(-1, "overruns its frame"), (1, "more than one message")] {
                let mut call = dialect.encode_call("addString", text("a"));
                call[3] = call[3].wrapping_add_signed(change);
                let mut wire = dialect.connect(address);
                wire.send(&call);
                assert!(wire.receive().unwrap_err().message.contains(cause));
            }
        }
    });
}

#[test]
fn damaged_calls_never_panic_or_hang() {
    let person = Struct(vec![
        (1, text("Ada")),
        (3, I32(36)),
        (8, list([Bool(true)])),
    ]);
    let arguments = Struct(vec![(1, list([person.clone(), person])), (2, nested(3))]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    // A panic in a connection's thread would come out of `serving`.
    serving(&Memory::new(), |address| {
        for dialect in dialects() {
            for _ in 0..200 {
                let mut call = dialect.encode("addPersons", TMessageType::Call, arguments.clone());
                for _ in 0..random.random_range(1..4) {
                    let index = random.random_range(0..call.len());
                    call[index] = random.random::<u8>() >> random.random_range(0..5);
                }
                let mut wire = dialect.connect(address);
                wire.send(&call);
                // The server may have hung up already.
                let _ = wire.stream.shutdown(Shutdown::Write);
                if let Err(error) = wire.stream.read_to_end(&mut Vec::new()) {
                    assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
                }
            }
        }
        assert_eq!(Client::connect(address).unwrap().add("a"), Ok(true));
    });
}
