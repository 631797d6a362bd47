//! A value and its text, in new filters and in stored ones.

use bloom_core::{KeyTypes, ScalableFilter};

use super::*;

fn load(folder: &TempDir) -> AnyFilter {
    AnyFilter::load(folder.path().join("f.bloom")).unwrap()
}

#[test]
fn a_new_filter_takes_a_number_and_its_canonical_text_as_one_key() {
    let folder = TempDir::new().unwrap();
    open(&folder).commit(vec![adding("f", "42"), adding("f", "007")]);
    open(&folder).close().unwrap();
    let filter = load(&folder);
    assert_eq!(filter.contains_each(&[42, 7]), [true, false]);
    assert_eq!(
        filter.contains_each(&["42", "007", "7"]),
        [true, true, false]
    );
}

#[test]
fn a_stored_filter_of_integers_is_asked_and_added_to_as_integers() {
    let folder = TempDir::new().unwrap();
    let mut stored = BloomFilter::new(100, 1e-9, AnyStrategy::default()).unwrap();
    stored.insert(&42);
    stored.save(folder.path().join("f.bloom")).unwrap();
    let store = open(&folder);
    assert!(holds(&store, "f", "42") && !holds(&store, "f", "042"));
    assert_eq!(add_numbers(&store, "f", 41..43), (1, None));
    drop(store);

    open(&folder).close().unwrap();
    let filter = load(&folder);
    assert_eq!(filter.contains_each(&[41, 42]), [true, true]);
    assert_eq!(filter.key_types(), KeyTypes::of(&[0]));
}

#[test]
fn the_first_key_of_a_type_is_found_after_a_crash_even_if_it_was_a_false_positive() {
    let folder = TempDir::new().unwrap();
    let mut stored = BloomFilter::new(100, 0.2, AnyStrategy::default()).unwrap();
    stored.extend((0..100).map(|key| format!("key {key}")));
    stored.save(folder.path().join("f.bloom")).unwrap();
    let is_false_positive = |key: &u64| stored.contains(key) && !stored.contains(&key.to_string());
    let key = (0..).find(is_false_positive).unwrap();
    let request = Request::AddDigests {
        name: name("f"),
        digests: vec![stored.digester().digest(&key)],
        types: KeyTypes::of(&[key]),
        only_if: Box::new(|_| true),
    };
    commit(&open(&folder), request);
    assert_eq!(filter(&open(&folder), "f").contains_each(&[key]), [true]);
}

#[test]
fn text_that_is_a_false_positive_is_recorded_as_text_all_the_same() {
    for is_clean in [true, false] {
        let folder = TempDir::new().unwrap();
        let mut stored = ScalableFilter::new(100, 0.5, AnyStrategy::default()).unwrap();
        stored.try_extend(0..100).unwrap();
        stored.save(folder.path().join("f.bloom")).unwrap();
        let mut words = (0..).map(|number| format!("word {number}"));
        let store = open(&folder);
        commit(
            &store,
            adding("f", &words.find(|word| stored.contains(word)).unwrap()),
        );
        match is_clean {
            true => store.close().unwrap(),
            false => drop(store),
        }
        assert!(filter(&open(&folder), "f").key_types().text);
    }
}
