use bloom_core::file::{Header, Kind};
use bloom_core::{BloomFilter, Config, HashStrategy};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::{KINDS, Outcome, empty};

#[test]
fn a_file_gives_its_kind_strategy_and_settings() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("seen.bloom");
    for kind in KINDS {
        for (name, seed) in [("murmur3", 7), ("polynomial-257-1000000007", 0)] {
            let config = Config::new(100, 0.001).ignore_case();
            let mut filter = empty(kind, config, AnyStrategy::new(name, seed)?)?;
            let mut was_new = [false; 3];
            filter.insert_many_new(&["alice", "ALICE", "bob"], &mut was_new)?;
            assert_eq!(was_new, [true, false, true]);
            filter.save(path)?;

            let (loaded, mut answers) = (AnyFilter::load(path)?, [false; 2]);
            loaded.contains_many(&["Alice", "carol"], &mut answers);
            assert_eq!(answers, [true, false]);
            let strategy = loaded.digester().strategy();
            assert_eq!((strategy.name(), strategy.seed()), (name, seed));
            assert_eq!((loaded.kind(), loaded.item_count()), (kind, 3));
            assert_eq!(loaded.to_bytes()?, filter.to_bytes()?);

            let header = Header::read(path)?;
            assert_eq!(Config::like(&header), Config::like(&filter));
            assert_eq!(header.byte_count(), filter.stats().byte_count);
            assert!(bloom_strategies::open(path)?.contains("BOB")?);
            assert!(bloom_strategies::view(&filter.to_bytes()?)?.contains("BOB"));
        }
    }
    Ok(())
}

#[test]
fn only_a_scalable_filter_never_fills() -> Outcome {
    for kind in KINDS {
        let mut filter = empty(kind, Config::new(100, 0.01), AnyStrategy::default())?;
        assert!(!filter.is_full());
        filter.insert_many(&Vec::from_iter(0..1_000))?;
        assert_eq!(filter.is_full(), kind != Kind::Scalable);
    }
    Ok(())
}

#[test]
fn a_strategy_outside_the_table_is_named() -> Outcome {
    struct Mine;
    impl HashStrategy for Mine {
        fn name(&self) -> &str {
            "mine"
        }
        fn hash(&self, key: &[u8]) -> u64 {
            key.len() as u64
        }
    }

    let folder = tempfile::tempdir()?;
    let path = &folder.path().join("own.bloom");
    BloomFilter::new(10, 0.01, Mine)?.save(path)?;
    let message = AnyFilter::load(path).unwrap_err().to_string();
    assert!(
        message.contains("own.bloom") && message.contains("\"mine\""),
        "{message}"
    );
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn serde_keeps_the_kind_and_the_seed() -> Outcome {
    for kind in KINDS {
        let mut filter = empty(kind, Config::new(10, 0.01), AnyStrategy::new("xxh64", 9)?)?;
        filter.insert("alice")?;
        let copy: AnyFilter = serde_json::from_str(&serde_json::to_string(&filter)?)?;
        assert_eq!(copy.to_bytes()?, filter.to_bytes()?);
    }
    Ok(())
}

#[test]
fn each_kind_does_what_it_can_and_says_why_not() -> Outcome {
    for kind in KINDS {
        let mut filter = empty(kind, Config::new(100, 0.01), AnyStrategy::default())?;
        let mut twin = AnyFilter::new(kind, filter.config(), AnyStrategy::default())?;
        assert!(filter.is_empty() && twin == filter);
        filter.insert("alice")?;
        assert_eq!(twin.merge(&filter).is_ok(), kind != Kind::Window);
        assert_eq!(twin.contains_each(&["alice"]), [kind != Kind::Window]);
        assert_eq!(twin.intersect(&filter).is_ok(), kind == Kind::Plain);
        assert_eq!(
            twin.remove("alice").ok(),
            (kind == Kind::Counting).then_some(true)
        );
        filter.clear()?;
        assert!(filter.is_empty() && !filter.contains("alice"));
    }
    let [mut plain, counting] = [Kind::Plain, Kind::Counting]
        .map(|kind| empty(kind, Config::default(), AnyStrategy::default()).unwrap());
    let refusal = plain.merge(&counting).unwrap_err().to_string();
    assert_eq!(
        refusal,
        "the filters differ in kind: plain against counting"
    );
    Ok(())
}
