//! A derived key is the same key as the tuple that the docs name.
#![deny(warnings)]

use bloom_core::{BloomFilter, Config, Digest, Digester, Key, KeyRules};
use bloom_xxhash::Xxh3;

fn digest(key: &(impl Key + ?Sized)) -> Digest {
    Digester::new(Xxh3::default(), KeyRules::default()).digest(key)
}

#[derive(Key)]
struct Named<'a> {
    first: &'a str,
    r#type: String,
}

fn named(first: &'static str, second: &str) -> Named<'static> {
    Named {
        first,
        r#type: second.into(),
    }
}

#[test]
fn a_struct_is_the_tuple_of_its_fields() {
    #[derive(Key)]
    struct Nested(u8, Named<'static>);
    #[derive(Key)]
    struct Single(u64);
    #[derive(Key)]
    struct Unit;

    assert_eq!(digest(&named("ab", "c")), digest(&("ab", "c")));
    assert_ne!(digest(&named("ab", "c")), digest(&named("a", "bc")));
    assert_eq!(
        digest(&Nested(1, named("a", "b"))),
        digest(&(1, ("a", "b")))
    );
    assert_eq!(digest(&Single(7)), digest(&(7,)));
    assert_eq!(digest(&Unit), digest(&()));
}

#[test]
fn a_variant_is_the_tuple_of_its_name_and_fields() {
    #[derive(Key)]
    #[repr(u8)]
    #[allow(non_camel_case_types)]
    enum Event {
        Quit = 9,
        Click(i32, i32),
        Typed { text: &'static str },
        r#loop,
    }

    assert_eq!(digest(&Event::Quit), digest(&("Quit",)));
    assert_eq!(digest(&Event::Click(1, 2)), digest(&("Click", 1, 2)));
    assert_eq!(digest(&Event::Typed { text: "x" }), digest(&("Typed", "x")));
    assert_eq!(digest(&Event::r#loop), digest(&("loop",)));
}

#[test]
fn an_enum_may_have_no_variants() {
    #[derive(Key)]
    enum Never {}

    assert_eq!(digest(&(None::<Never>,)), digest(&(None::<u8>,)));
}

#[test]
fn generic_types_are_keys_when_their_parameters_are() {
    #[derive(Key)]
    struct Row<'a, T: ?Sized, U = u32, const N: usize = 2>(&'a T, [U; N])
    where
        U: Copy;
    #[derive(Key)]
    enum Tree<T> {
        Leaf(T),
        Node(Vec<Tree<T>>),
    }

    assert_eq!(digest(&Row("a", [1, 2])), digest(&("a", [1, 2])));
    assert_eq!(
        digest(&Tree::Node(vec![Tree::Leaf(1)])),
        digest(&("Node", [("Leaf", 1)]))
    );
}

#[test]
fn an_associated_type_is_enough_when_the_parameter_is_no_key() {
    trait Table {
        type Id;
        type Name;
    }
    struct Users;
    impl Table for Users {
        type Id = u64;
        type Name = char;
    }
    #[derive(Key)]
    struct Reference<T: Table>(T::Id, Option<<T as Table>::Name>);

    assert_eq!(
        digest(&Reference::<Users>(7, Some('a'))),
        digest(&(7, Some('a')))
    );
}

#[test]
fn packed_fields_are_read_by_value() {
    #[derive(Key)]
    #[repr(C, packed(2))]
    struct Header(u8, u64);

    assert_eq!(digest(&Header(1, 2)), digest(&(1, 2)));
}

#[test]
fn types_made_by_macros_and_awkward_names_work() {
    macro_rules! wrapper {
        ($name:ident, $field:ident: $inner:ty) => {
            #[derive(Key)]
            struct $name<T> {
                $field: $inner,
            }
        };
    }
    wrapper!(Encoder, __encoder: T);

    assert_eq!(digest(&Encoder { __encoder: 1 }), digest(&(1,)));
}

#[test]
fn key_rules_reach_text_fields() {
    let config = Config::default().ignore_case().trim();
    let mut filter = BloomFilter::with_config(config, Xxh3::default()).unwrap();
    filter.insert(&named(" STRASSE", "B"));
    assert!(filter.contains(&named("straße", "b ")));
    assert!(!filter.contains(&named("strasse", "c")));
}

#[test]
fn a_marker_asks_nothing_of_its_type() {
    #[derive(Key)]
    struct Id<T>(u64, std::marker::PhantomData<T>);
    assert_eq!(
        digest(&Id::<f32>(7, std::marker::PhantomData)),
        digest(&(7, ()))
    );
}

#[test]
#[allow(dead_code, reason = "skipped fields are never read")]
fn a_skipped_field_is_left_out_and_need_not_be_a_key() {
    #[derive(Key)]
    struct Row<T>(u8, #[key(skip)] T, &'static str);
    #[derive(Key)]
    enum Event {
        Click {
            #[key(skip)]
            pressure: f32,
            button: u8,
        },
    }

    assert_eq!(digest(&Row(1, 0.5, "a")), digest(&(1, "a")));
    let (pressure, button) = (0.5, 2);
    assert_eq!(
        digest(&Event::Click { pressure, button }),
        digest(&("Click", 2))
    );
}

#[test]
#[allow(dead_code, reason = "skipped fields are never read")]
fn a_transparent_struct_is_its_field_alone_and_in_a_record() {
    #[derive(Key)]
    #[key(transparent)]
    struct Wrapper<T>(#[key(skip)] f32, T);

    assert_eq!(digest(&Wrapper(0.5, 7)), digest(&7));
    assert_eq!(digest(&Wrapper(0.5, "a")), digest("a"));
    assert_eq!(digest(&Wrapper(0.5, (1, 2))), digest(&(1, 2)));
    assert_eq!(digest(&Wrapper(0.5, digest("a"))), digest("a"));
    assert_eq!(digest(&(Wrapper(0.5, "a"), 1)), digest(&("a", 1)));
}

#[test]
fn a_transparent_list_is_one_key() {
    #[derive(Key)]
    #[key(transparent)]
    struct Route(Vec<&'static str>);
    assert_eq!(digest(&Route(vec!["a", "b"])), digest(&("a", "b")));
}
