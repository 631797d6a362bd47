//! Filters of any kind from a builder, and what a static one refuses.

use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{Builder, Config, Error, WindowFilter};
use bloom_strategies::{ALL, AnyFilter, AnyStrategy};

const HOUR: Duration = Duration::from_secs(3600);

fn built(kind: Kind, strategy: AnyStrategy) -> Result<AnyFilter, Error> {
    let config = match kind {
        Kind::Window => Config::new(0, 0.01).window(HOUR),
        _ => Config::new(0, 0.01),
    };
    let mut builder = Builder::with_config(config, strategy)?;
    builder.extend((0..10_000).map(|key| format!("key {}", key % 5_000)));
    AnyFilter::build(kind, builder)
}

fn has_the_keys(filter: &AnyFilter) -> bool {
    (0..5_000).all(|key| filter.contains(&format!("key {key}")))
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs a clock")]
fn every_kind_is_sized_by_its_distinct_keys() -> Result<(), Error> {
    for kind in [
        Kind::Plain,
        Kind::Scalable,
        Kind::Counting,
        Kind::Window,
        Kind::Static,
    ] {
        let filter = built(kind, AnyStrategy::default())?;
        assert!(has_the_keys(&filter) && filter.key_types().text, "{kind}");
        let copy = filter.try_clone()?;
        assert_eq!((copy.stats(), &copy), (filter.stats(), &filter));
        assert_eq!(
            (filter.kind(), filter.config().capacity()),
            (kind, Some(5_000))
        );
    }
    Ok(())
}

#[test]
fn a_static_filter_builds_with_every_strategy() -> Result<(), Error> {
    for entry in ALL {
        let filter = built(Kind::Static, entry.strategy())?;
        assert!(has_the_keys(&filter), "{}", entry.name());
    }
    Ok(())
}

#[test]
fn a_static_filter_refuses_every_change_with_the_reason() -> Result<(), Error> {
    let fixed = built(Kind::Static, AnyStrategy::default())?;
    let (mut filter, mut plain) = (fixed.clone(), built(Kind::Plain, AnyStrategy::default())?);
    for outcome in [
        filter.insert("new").map(drop),
        filter.insert_many(&["new"]),
        filter.insert_many_new(&["new"], &mut [false]),
        filter.reserve(1),
        filter.clear(),
        filter.merge(&fixed),
        filter.intersect(&fixed),
        filter.merge(&plain),
        plain.merge(&fixed),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("build a new one"), "{message}");
    }
    assert!(filter.remove("key 0").is_err());
    assert_eq!(filter, fixed);
    Ok(())
}

#[test]
fn a_window_in_the_configuration_is_honoured_or_refused() -> Result<(), Error> {
    let (config, strategy) = (Config::default().window(HOUR), AnyStrategy::default);
    assert_eq!(
        WindowFilter::with_config(config, HOUR, strategy())?.window(),
        HOUR
    );
    let refusal = WindowFilter::with_config(config, 2 * HOUR, strategy()).unwrap_err();
    assert!(refusal.to_string().contains("one window"), "{refusal}");

    for kind in [Kind::Plain, Kind::Scalable, Kind::Counting, Kind::Static] {
        let builder = Builder::with_config(config, strategy())?;
        let refusal = AnyFilter::build(kind, builder).unwrap_err();
        assert!(
            refusal.to_string().contains("only a window filter"),
            "{kind}"
        );
        assert!(AnyFilter::new(kind, config, strategy()).is_err(), "{kind}");
    }
    Ok(())
}
