use bloom_core::{Config, Key, KeySource};
use bloom_thrift::{Client, ClientError, INTERFACE, Refusal};
use thrift::ApplicationErrorKind::{InternalError, UnknownMethod};
use thrift::protocol::{TMessageType, TType};

use crate::wire::Value::{Bool, Bytes, Double, I32, I64, List, Struct};
use crate::wire::{Value, dialects, list, returned, text};
use crate::{Memory, serving};

#[derive(Default, Key)]
struct Person {
    first_name: String,
    last_name: String,
    age: i32,
    email: String,
}

fn ada() -> Value {
    Struct(vec![
        (1, text("Ada")),
        (2, text("King")),
        (3, I32(-36)),
        (4, text("a@example.org")),
    ])
}

#[test]
fn keys_of_every_type_are_the_librarys_keys_in_every_dialect() {
    let long = "é".repeat(50_000);
    for dialect in dialects() {
        let store = Memory::new();
        serving(&store, |address| {
            let mut wire = dialect.connect(address);
            for (noun, key) in [
                ("String", text("Straße")),
                ("String", text("")),
                ("String", text(&long)),
                ("Binary", Bytes(vec![0xff, 0])),
                ("Integer", I64(-7)),
                ("Person", ada()),
                ("Person", Struct(vec![(4, text("only@example.org"))])),
            ] {
                let mut call = |verb| wire.call(&format!("{verb}{noun}"), key.clone());
                assert_eq!(call("contains"), returned(Bool(false)));
                assert_eq!(call("add"), returned(Bool(true)));
                assert_eq!(call("add"), returned(Bool(false)));
                assert_eq!(call("contains"), returned(Bool(true)));
            }
        });
        let filter = store.filter.into_inner().unwrap();
        assert!(filter.contains("Straße") && filter.contains("") && filter.contains(&long));
        assert!(filter.contains(&[0xffu8, 0]) && filter.contains(&-7i8));
        assert!(filter.contains(&Person {
            first_name: "Ada".into(),
            last_name: "King".into(),
            age: -36,
            email: "a@example.org".into(),
        }));
        assert!(filter.contains(&Person {
            email: "only@example.org".into(),
            ..Person::default()
        }));
    }
}

#[test]
fn an_integer_and_its_text_are_one_key_whichever_the_filter_holds() {
    let config = Config::new(100, 1e-9);
    let (integer, text) = (("Integer", I64(42)), ("String", text("42")));
    for config in [config, config.canonical()] {
        for ((noun, key), (other_noun, other)) in [(&integer, &text), (&text, &integer)] {
            serving(&Memory::with_config(config), |address| {
                let mut wire = dialects().next().unwrap().connect(address);
                let mut call =
                    |verb, noun, key: &Value| wire.call(&format!("{verb}{noun}"), key.clone());
                assert_eq!(call("add", *noun, key), returned(Bool(true)));
                assert_eq!(call("contains", other_noun, other), returned(Bool(true)));
                assert_eq!(call("add", other_noun, other), returned(Bool(false)));
                assert_eq!(
                    call("contains", "String", &Bytes(b"042".into())),
                    returned(Bool(false))
                );
            });
        }
    }
}

#[test]
fn batches_answer_in_order() {
    let nameless = Struct(vec![(3, I32(1))]);
    for dialect in dialects() {
        serving(&Memory::new(), |address| {
            let mut wire = dialect.connect(address);
            for (nouns, a, b) in [
                ("Strings", text("a"), text("b")),
                ("Binaries", Bytes(vec![0]), Bytes(vec![0, 0])),
                ("Integers", I64(1), I64(i64::MIN)),
                ("Persons", ada(), nameless.clone()),
            ] {
                let (add, contains) = (format!("add{nouns}"), format!("contains{nouns}"));
                let added = wire.call(&add, list([a.clone(), a.clone()]));
                assert_eq!(added, returned(list([true, false].map(Bool))));
                let found = wire.call(&contains, list([b.clone(), a, b]));
                assert_eq!(found, returned(list([false, true, false].map(Bool))));
                let none = wire.call(&add, List(TType::String, vec![]));
                assert_eq!(none, returned(List(TType::Bool, vec![])));
            }
            assert_eq!(
                wire.call("contain", nameless.clone()),
                returned(Bool(false))
            );
        });
    }
}

#[test]
fn a_person_is_the_same_in_any_field_order_under_the_filters_rules() {
    let store = Memory::with_config(Config::default().ignore_case().trim());
    serving(&store, |address| {
        let mut wire = dialects().next().unwrap().connect(address);
        assert_eq!(wire.call("add", ada()), Ok(Struct(vec![])));
        let shuffled = Struct(vec![
            (4, text("A@EXAMPLE.ORG")),
            (9, list([Double(1.0)])),
            (3, I32(-36)),
            (2, text(" king ")),
            (1, text("ada")),
        ]);
        assert_eq!(wire.call("contain", shuffled), returned(Bool(true)));
    });
}

#[test]
fn every_method_of_the_interface_is_answered() {
    let service = INTERFACE.split_once("service Bloom").unwrap().1;
    let declarations = service.lines().filter_map(|line| line.split_once('('));
    let names = Vec::from_iter(declarations.filter_map(|(start, _)| start.rsplit(' ').next()));
    assert_eq!(names.len(), 19);
    serving(&Memory::new(), |address| {
        let dialect = dialects().next().unwrap();
        let mut wire = dialect.connect(address);
        for name in names {
            wire.send(&dialect.encode(name, TMessageType::Call, Struct(vec![])));
            match wire.receive() {
                Ok(_) => assert_eq!(name, "stats"),
                Err(error) => {
                    assert_eq!(error.message, format!("the argument of {name} is not set"));
                }
            }
        }
    });
}

#[test]
fn an_unknown_method_fails_and_the_connection_goes_on() {
    serving(&Memory::new(), |address| {
        for dialect in dialects() {
            let mut wire = dialect.connect(address);
            let error = wire.call("remove", list([ada(), ada()])).unwrap_err();
            assert_eq!(error.kind, UnknownMethod);
            wire.send(&dialect.encode("notify", TMessageType::OneWay, ada()));
            assert_eq!(wire.call("contain", ada()), returned(Bool(false)));
        }
    });
}

#[test]
fn refusals_are_declared_exceptions_except_in_the_original_add() {
    let refusals = [
        (1, Refusal::Full("why".into())),
        (2, Refusal::Unavailable("why".into())),
    ];
    for (id, refusal) in refusals {
        let store = Memory {
            refusal: Some(refusal.clone()),
            ..Memory::new()
        };
        serving(&store, |address| {
            for dialect in dialects() {
                let mut wire = dialect.connect(address);
                let error = wire.call("add", ada()).unwrap_err();
                assert_eq!((error.kind, &*error.message), (InternalError, "why"));
                let declared = Struct(vec![(id, Struct(vec![(1, text("why"))]))]);
                assert_eq!(wire.call("addPerson", ada()), Ok(declared));
            }
            let mut client = Client::connect(address).unwrap();
            assert_eq!(client.add("a"), Err(ClientError::Refused(refusal)));
            assert_eq!(client.contains_many(&["a"]), Ok(vec![false]));
        });
    }
}

#[test]
fn calls_may_be_pipelined_or_come_a_byte_at_a_time() {
    serving(&Memory::new(), |address| {
        for dialect in dialects() {
            let mut wire = dialect.connect(address);
            let call = dialect.encode_call("addString", text(&format!("{dialect:?}")));
            call.chunks(1).for_each(|byte| wire.send(byte));
            wire.send(&call.repeat(2));
            for was_new in [true, false, false] {
                assert_eq!(wire.receive(), returned(Bool(was_new)));
            }
        }
    });
}

#[test]
fn a_filter_of_records_refuses_single_values_and_takes_persons() {
    let mut store = Memory::new();
    store.digester = store.digester.with_source(KeySource::records(4));
    serving(&store, |address| {
        let mut client = Client::connect(address).unwrap();
        let error = client.contains("Ada").unwrap_err().to_string();
        assert!(error.contains("records of 4 fields"), "{error}");
        let mut wire = dialects().next().unwrap().connect(address);
        assert_eq!(wire.call("addPerson", ada()), returned(Bool(true)));
    });
}
