//! Names and seeds, as users type them and as files record them.

use bloom_core::{Config, HashStrategy, Shape, testing::check_strategy};
use bloom_polynomial::Polynomial;
use bloom_strategies::{ALL, AnyStrategy, DEFAULT};

fn refusal(name: &str, seed: u64) -> String {
    AnyStrategy::new(name, seed).unwrap_err().to_string()
}

#[test]
fn every_entry_is_found_by_the_name_and_seed_that_it_reports() {
    for entry in ALL {
        let strategy = AnyStrategy::new(entry.name(), entry.max_seed()).unwrap();
        assert_eq!(strategy.name(), entry.name());
        assert_eq!(strategy.seed(), entry.max_seed());
        assert_eq!(strategy.weakness(), entry.weakness());
        check_strategy(&strategy);
    }
}

#[test]
fn the_default_is_sound_and_can_be_shared_between_threads() {
    let strategy = AnyStrategy::default();
    assert!(!strategy.is_baseline());
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!((strategy.name(), strategy.seed()), (DEFAULT, 0)));
    });
}

#[test]
fn baselines_come_last() {
    let from_first_baseline = ALL.iter().skip_while(|entry| !entry.is_baseline());
    let names: Vec<_> = from_first_baseline.map(|entry| entry.name()).collect();
    assert_eq!(names, ["polynomial-java", "length-mod", "additive"]);
}

#[test]
fn each_spelling_gives_the_one_recorded_name() {
    let default = format!(
        "polynomial-{}-{}",
        Polynomial::DEFAULT_BASE,
        Polynomial::DEFAULT_MODULUS
    );
    for (typed, recorded) in [
        (" XXH3\n", "xxh3"),
        ("polynomial-31-4294967296", "polynomial-java"),
        ("Polynomial-031-97", "polynomial-31-97"),
        (&default, "polynomial"),
    ] {
        assert_eq!(typed.parse::<AnyStrategy>().unwrap().name(), recorded);
    }
}

#[test]
fn a_polynomial_is_judged_by_its_parameters() {
    let is_baseline = |name| AnyStrategy::new(name, 0).unwrap().is_baseline();
    assert!(is_baseline("polynomial-257-1000000007"));
    assert!(is_baseline("polynomial-31-2305843009213693951"));
    assert!(!is_baseline(
        "polynomial-1234567890123456789-2305843009213693951"
    ));
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let message = refusal("sha1", 0);
    assert!(message.contains("\"sha1\""));
    assert!(ALL.iter().all(|entry| message.contains(entry.name())));
}

#[test]
fn bad_parameters_are_explained() {
    for parameters in [
        "",
        "31",
        "31-x",
        "-31-7",
        "1-2-3",
        "31-18446744073709551616",
    ] {
        assert!(refusal(&format!("polynomial-{parameters}"), 0).contains("two decimal numbers"));
    }
    assert!(refusal("polynomial-31-0", 0).contains("at least 2"));
}

#[test]
fn a_seed_is_never_dropped_or_cut_short() {
    assert!(refusal("fnv1a", 7).contains("takes no seed, but was given 7"));
    assert!(refusal("polynomial-31-97", 7).contains("takes no seed"));
    assert!(refusal("murmur3", 1 << 32).contains("up to 4294967295, but was given 4294967296"));
}

#[test]
fn a_narrow_hash_is_sized_for_its_width() {
    let shape = |rate, strategy: &AnyStrategy| {
        Config::new(1_000_000_000, rate)
            .for_strategy(strategy)
            .shape()
    };
    for entry in ALL {
        let (strategy, usual) = (
            entry.strategy(),
            Config::new(1_000_000_000, 1e-9).shape().unwrap(),
        );
        if entry.name() == "rapidhash" {
            let refusal = shape(1e-10, &strategy).unwrap_err();
            assert!(refusal.to_string().contains("63-bit"));
        } else if entry.name() == "polynomial" {
            assert_eq!(strategy.hash_bits(), 61);
            let extra_floor = 1e9 / 2f64.powi(61) - 1e9 / 2f64.powi(64);
            let rate = |shape: Shape| shape.expected_rate(1_000_000_000) + extra_floor;
            assert!(rate(usual) > 1.3e-9);
            assert!(rate(shape(1e-9, &strategy).unwrap()) <= 1e-9);
            assert!(
                shape(4e-10, &strategy)
                    .unwrap_err()
                    .to_string()
                    .contains("61-bit")
            );
        } else {
            assert_eq!(shape(1e-9, &strategy), Ok(usual), "{strategy:?}");
        }
    }
}
