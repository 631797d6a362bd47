//! Filters that fill up.

use std::time::Duration;

use bloom_core::KeyTypes;

use super::*;

const FIXED: Recipe = Recipe {
    capacity: 1000,
    rate: 1e-6,
    form: Form::Fixed,
};

#[test]
fn repeats_that_a_client_hashed_take_no_room_before_or_after_a_restart() {
    // After a restart the repeats are estimated from the bits, with a margin of 5% and 4√n keys.
    for (restarts, room) in [(false, 900..=900), (true, 840..=900)] {
        let folder = TempDir::new().unwrap();
        let mut store = open(&folder);
        commit(&store, creating("f", FIXED));
        let digester = filter(&store, "f").digester().clone();
        let digests = Vec::from_iter((0..100u64).map(|key| digester.digest(&key)));
        let request = Request::AddDigests {
            name: name("f"),
            digests: digests.repeat(30),
            types: KeyTypes::of(&[0]),
            only_if: Box::new(|_| true),
        };
        commit(&store, request);
        if restarts {
            store.close().unwrap();
            store = open(&folder);
        }
        let (new, denial) = add_numbers(&store, "f", 0..2000);
        assert!(room.contains(&new), "{new}");
        assert!(matches!(denial, Some(Denial::Full(_))));
    }
}

#[test]
fn a_full_filter_is_still_full_after_a_restart_and_takes_its_own_keys() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    commit(&store, creating("f", FIXED));
    assert_eq!(add_numbers(&store, "f", 0..1000), (1000, None));
    store.close().unwrap();
    let store = open(&folder);
    assert_eq!(add_numbers(&store, "f", 0..1000), (0, None));
    assert!(matches!(
        add_numbers(&store, "f", 1000..1001),
        (0, Some(Denial::Full(_)))
    ));
}

#[test]
fn the_fill_of_a_window_leaves_out_repeats() {
    let (folder, form) = (
        TempDir::new().unwrap(),
        Form::Window(Duration::from_secs(3600)),
    );
    let store = open(&folder);
    commit(&store, creating("f", Recipe { form, ..FIXED }));
    for _ in 0..30 {
        assert_eq!(add_numbers(&store, "f", 0..100).1, None);
    }
    let fill = filter(&store, "f").fill().unwrap();
    assert!((0.09..0.11).contains(&fill), "{fill}");
}

#[test]
fn a_filter_that_would_need_too_many_stages_says_so() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    let recipe = Recipe {
        capacity: 1,
        rate: 0.01,
        form: Form::Growing(1),
    };
    commit(&store, creating("f", recipe));
    let denial = add_numbers(&store, "f", 0..100_000).1.unwrap();
    assert!(denial.to_string().contains("1,024 stages"), "{denial}");
}
