use bloom_core::Error::Mismatch;
use bloom_core::{Contains, Insert, KeySource, Layout, Picked, Spelling};
use bloom_redis::Error;
use bloom_xxhash::Xxh64;

use crate::*;

/// The batch sizes reach each kind of insert, and lone and shared reads.
#[test]
#[ignore = "needs redis-server"]
fn answers_and_bits_are_those_of_a_local_filter() {
    let server = Server::start(&[]);
    for config in [
        Config::new(200_000, 0.01).layout(Layout::Split),
        Config::new(200_000, 1e-6).layout(Layout::Split),
        Config::new(200_000, 0.01).layout(Layout::Lines),
        Config::new(200_000, 0.01).compact(),
        Config::new(200_000, 1e-9),
        Config::new(200_000, 0.2),
        Config::exact(100, 3),
        Config::exact(1_000_000, 256),
        three_shards(),
    ] {
        let (shared, mut local) = (create(&address(&server), config), local(config, 0..0));
        let mut start = 0;
        for size in [0, 1, 2, 33, 300, 5_000, 130_000] {
            let batch: Vec<u64> = (0..size).map(|i| start + i * i % (size + 7)).collect();
            start += size / 2;
            let (mut theirs, mut ours) = (vec![true; batch.len()], vec![false; batch.len()]);
            shared.contains_many(&batch, &mut theirs).unwrap();
            local.contains_many(&batch, &mut ours);
            assert!(theirs == ours, "{size} lookups in {config:?}");
            shared.insert_many_new(&batch, &mut theirs).unwrap();
            local.insert_many_new(&batch, &mut ours);
            assert!(theirs == ours, "{size} inserts in {config:?}");
        }
        shared
            .insert_many(&keys(1 << 40..(1 << 40) + 9_000))
            .unwrap();
        local.extend(1u64 << 40..(1 << 40) + 9_000);

        let downloaded = shared.download().unwrap();
        assert_eq!(downloaded, local);
        assert_eq!(downloaded.stats(), local.stats());
        assert_eq!(shared.stats().unwrap(), local.stats());
        shared.delete().unwrap();
        assert_eq!(server.keys(), [""; 0]);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_batch_larger_than_one_wave_is_whole() {
    let server = Server::start(&[]);
    let filter = create(&address(&server), Config::new(20_000_000, 1e-9));
    filter.insert_many(&keys(0..100_000)).unwrap();
    assert_eq!(hits(&filter, 0..100_000), 100_000);
    assert_eq!(filter.item_count(), Ok(100_000));
}

#[test]
#[ignore = "needs redis-server"]
fn key_rules_live_with_the_filter() {
    let server = Server::start(&[]);
    let first = create(&address(&server), small().ignore_case().integers());
    assert_eq!(first.insert("Straße"), Ok(true));
    assert_eq!(first.insert(&42u8), Ok(true));

    let second = open(&address(&server));
    assert_eq!(second.insert("STRASSE"), Ok(false));
    assert_eq!(second.contains("42"), Ok(true));
    assert_eq!(second.contains("avenue"), Ok(false));
    assert_eq!(Config::like(&second).capacity(), Some(100_000));
}

#[test]
#[ignore = "needs redis-server"]
fn other_settings_are_refused() {
    let server = Server::start(&[]);
    let address = address(&server);
    assert_fails!(Shared::open(&address, Xxh3::default()), Error::NotFound(_));
    create(&address, small());

    let difference = |error| match error {
        Error::Filter(Mismatch { what, .. }) => what,
        other => panic!("{other}"),
    };
    let other_strategy = RedisFilter::open(&address, Xxh64::default());
    assert_eq!(difference(other_strategy.unwrap_err()), "strategy");
    for (config, strategy, what) in [
        (small(), Xxh3::with_seed(1), "seed"),
        (small().trim(), Xxh3::default(), "trim"),
        (three_shards(), Xxh3::default(), "size"),
        (small().compact(), Xxh3::default(), "size"),
        (small().layout(Layout::Lines), Xxh3::default(), "size"),
    ] {
        let error = Shared::create(&address, config, strategy).unwrap_err();
        assert_eq!(difference(error), what);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn filters_that_cannot_be_sharded_are_refused() {
    let server = Server::start(&[]);
    let create = |config| Shared::create(&address(&server), config, Xxh3::default());
    let classic = Config::classic(10_000_000, 0.01);
    assert_fails!(create(classic), Error::ClassicTooLarge(_));
    let compact = create(Config::new(10_000_000, 0.01).compact()).unwrap_err();
    assert!(compact.to_string().contains("a compact filter is classic"));
    assert_fails!(create(Config::new(1 << 44, 0.01)), Error::TooLarge(_));
    assert_fails!(create(Config::new(10, 2.0)), Error::Filter(_));
    assert_eq!(server.keys(), [""; 0]);
}

#[test]
#[ignore = "needs redis-server"]
fn exactly_one_client_hears_new() {
    let server = Server::start(&[]);
    create(&address(&server), Config::new(10_000, 1e-9));
    let batch_sizes = [1, 1, 7, 7, 50, 500];
    let heard = at_once(batch_sizes.len(), |client| {
        let (filter, size) = (open(&address(&server)), batch_sizes[client]);
        let mut was_new = vec![false; 3_000];
        for (keys, was_new) in keys(0..3_000).chunks(size).zip(was_new.chunks_mut(size)) {
            filter.insert_many_new(keys, was_new).unwrap();
        }
        was_new
    });
    for key in 0..3_000 {
        assert_eq!(heard.iter().filter(|was_new| was_new[key]).count(), 1);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn names_and_databases_are_apart() {
    let server = Server::start(&[]);
    let (a, b) = (server.url("a"), server.url("a:b"));
    for url in [&a, &b, &a.replace("/0?", "/5?")] {
        assert_eq!(create(&url.parse().unwrap(), small()).insert("k"), Ok(true));
    }
}

#[test]
fn every_rate_up_to_three_percent_can_be_sharded() {
    for capacity in [1_000_000, 10_000_000, 100_000_000_000] {
        for rate in [0.03, 0.02, 0.01, 3e-3, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7] {
            let shape = Config::new(capacity, rate).shape().unwrap();
            assert_ne!(shape.layout(), Layout::Classic, "{capacity} keys at {rate}");
        }
    }
}

#[test]
#[ignore = "needs redis-server"]
fn generic_code_gets_the_answers_of_a_local_filter() {
    fn answers<F: Insert + Contains>(filter: &mut F) -> Vec<bool> {
        let mut answers = vec![filter.insert(&0u64).unwrap(), false, false];
        filter.insert_many(&keys(1..3)).unwrap();
        filter
            .insert_many_new(&keys(2..4), &mut answers[1..])
            .unwrap();
        answers.push(filter.contains(&9u64).unwrap());
        answers.extend(filter.contains_each(&keys(3..5)).unwrap());
        answers
    }
    let server = Server::start(&[]);
    let expected = [true, false, true, false, true, false];
    assert_eq!(answers(&mut create(&address(&server), small())), expected);
    assert_eq!(answers(&mut local(small(), 0..0)), expected);
}

/// Any client may insert any type of key after an upload.
#[test]
#[ignore = "needs redis-server"]
fn the_types_of_its_keys_are_unknown() {
    let server = Server::start(&[]);
    let integers = local(small(), 0..10);
    assert!(!integers.key_types().unknown);
    let filter = Shared::upload(&address(&server), &integers).unwrap();
    filter.insert("alice").unwrap();
    assert!(filter.key_types().unknown);
    assert!(filter.download().unwrap().key_types().unknown);
}

#[test]
#[ignore = "needs redis-server"]
fn integers_answer_to_their_text_in_redis_and_back() {
    let server = Server::start(&[]);
    Shared::upload(&address(&server), &local(small(), 40..50)).unwrap();
    let shared = open(&address(&server));
    let copy = shared.download().unwrap();
    assert!(copy.key_types().integers && copy.key_types() == shared.key_types());
    let spelling = Spelling::new(shared.digester().rules(), shared.key_types());
    assert_eq!(spelling.contains(&shared, "42"), Ok(true));
    assert_eq!(spelling.contains(&copy, "42"), Ok(true));
    assert_eq!(spelling.contains(&shared, "042"), Ok(false));
}

#[test]
#[ignore = "needs redis-server"]
fn the_canonical_rule_and_the_source_live_with_the_filter() {
    let server = Server::start(&[]);
    let address = address(&server);
    let columns = |names| small().with_source(KeySource::fields(Picked::Column, names));
    let (config, swapped) = (columns(["a", "b"]).canonical(), columns(["b", "a"]));
    create(&address, config).insert(&("x", "1")).unwrap();

    let joined = create(&address, small());
    assert_eq!(joined.contains(&("x", 1)), Ok(true));
    assert_eq!(joined.digester().source(), config.source());
    assert_eq!(
        Config::like(&joined.download().unwrap()).source(),
        config.source()
    );
    let refusal = Shared::create(&address, swapped, Xxh3::default());
    assert_fails!(refusal, Error::Filter(Mismatch { .. }));

    let file = joined.download().unwrap().to_bytes().unwrap();
    let loaded = Local::read_from(&file[..], Xxh3::default()).unwrap();
    assert!(loaded.contains(&("x", 1)) && loaded.contains(&("x", "1")));
    Shared::replace(&address, &loaded).unwrap();
    assert_eq!(Config::like(&open(&address)), Config::like(&loaded));
    assert_eq!(Config::like(&loaded).source(), config.source());
    assert_eq!(joined.contains(&("x", "1")), Ok(true));

    Shared::reset(&address, swapped.canonical(), Xxh3::default()).unwrap();
    assert_fails!(joined.contains(&("x", 1)), Error::Filter(Mismatch { .. }));
}
