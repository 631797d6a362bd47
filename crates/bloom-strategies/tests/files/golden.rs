//! Files that every later release must open. `docs/format.md` has the command that writes them.

use bloom_core::file::{Cause, Kind, Reader};
use bloom_core::{Config, Key};
use bloom_strategies::{ALL, AnyFilter, AnyStrategy, Entry};

use crate::{DAY, KINDS, Outcome, START, bytes_of, empty};

/// The committed bytes, after replacing them by `fresh` if that was asked for.
#[cfg(not(target_family = "wasm"))]
fn golden(name: &str, fresh: &[u8]) -> Outcome<Vec<u8>> {
    let path = format!("{}/tests/golden/{name}.bloom", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("BLOOM_WRITE_GOLDEN").is_some() {
        std::fs::write(&path, fresh)?;
    }
    let missing = |error| format!("{name}: {error}; docs/format.md says how to write golden files");
    Ok(std::fs::read(path).map_err(missing)?)
}

/// The committed bytes, built in for a target that has no files.
#[cfg(target_family = "wasm")]
fn golden(name: &str, _fresh: &[u8]) -> Outcome<Vec<u8>> {
    let files = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/golden");
    Ok(files
        .get_file(format!("{name}.bloom"))
        .ok_or(name)?
        .contents()
        .into())
}

/// Enough for a second stage, of every encoding and of lengths that hashes treat differently.
fn keys() -> Vec<Box<dyn Key>> {
    let mut keys: Vec<Box<dyn Key>> = vec![
        Box::new(" Straße "),
        Box::new("0042"),
        Box::new(b"\xff\0"),
        Box::new(-1),
        Box::new(u128::MAX),
        Box::new(("Ada", "Lovelace", 36, ["nested"], None::<u8>)),
    ];
    let text = "The five boxing wizards jump quickly. ".repeat(8);
    for length in (0..40).chain([64, 128, 129, 240, 241, 300]) {
        keys.push(Box::new(text[..length].to_owned()));
        keys.push(Box::new(length * 1_000_003));
    }
    keys
}

fn filled(kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome<AnyFilter> {
    let mut filter = empty(kind, config, strategy)?;
    for (generation, keys) in (0..).zip(keys().chunks(40)) {
        filter.set_time(START + DAY / 2 * generation)?;
        filter.insert_many(keys)?;
        filter.insert(&keys[0])?;
    }
    Ok(filter)
}

fn check(name: &str, kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome {
    let fresh = filled(kind, config, strategy)?;
    let stored = golden(name, &bytes_of(&fresh)?)?;
    let loaded = AnyFilter::read_from(&stored[..])?;
    assert_eq!(loaded.kind(), kind, "{name}");
    assert!(keys().iter().all(|key| loaded.contains(key)), "{name}");
    assert_eq!(loaded.stats(), fresh.stats(), "{name}");
    assert!(bytes_of(&fresh)? == stored, "{name} is written differently");
    Ok(())
}

/// The strategies that files of format 1 can hold.
fn released() -> impl Iterator<Item = &'static Entry> {
    let is_newer = |entry: &Entry| ["rapidhash", "rounds"].contains(&entry.name());
    ALL.iter().filter(move |entry| !is_newer(entry))
}

#[test]
fn each_kind_with_each_strategy() -> Outcome {
    for entry in released() {
        for kind in KINDS {
            let capacity = if kind == Kind::Scalable { 64 } else { 100 };
            let name = format!("{kind}-{}", entry.name());
            check(&name, kind, Config::new(capacity, 0.01), entry.strategy())?;
        }
    }
    Ok(())
}

#[test]
fn each_strategy_that_takes_a_seed() -> Outcome {
    for entry in released().filter(|entry| entry.max_seed() > 0) {
        let strategy = entry.with_seed(entry.max_seed() - 7)?;
        let name = format!("seeded-{}", entry.name());
        check(&name, Kind::Plain, Config::new(100, 0.01), strategy)?;
    }
    Ok(())
}

#[test]
fn other_layouts_and_key_rules() -> Outcome {
    for (name, config) in [
        ("classic", Config::classic(100, 0.01)),
        ("exact", Config::exact(1_000, 3)),
        ("several-probes", Config::new(100, 1e-9)),
        ("ignore-case", Config::new(100, 0.01).ignore_case()),
        ("trim", Config::new(100, 0.01).trim()),
        ("integers", Config::new(100, 0.01).integers()),
    ] {
        check(name, Kind::Plain, config, AnyStrategy::default())?;
    }
    Ok(())
}

#[test]
fn a_file_that_a_log_belongs_to() -> Outcome {
    let filter = filled(Kind::Plain, Config::new(100, 0.01), AnyStrategy::default())?;
    #[cfg(target_family = "wasm")]
    let stored = golden("logged", &[])?;
    #[cfg(not(target_family = "wasm"))]
    let stored = {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("logged.bloom");
        bloom_core::file::LogOwner::acquire(&path)?.save(&filter, Some(0x1234))?;
        let fresh = std::fs::read(path)?;
        assert!(golden("logged", &fresh)? == fresh);
        fresh
    };

    let refusal = AnyFilter::read_from(&stored[..]).unwrap_err();
    assert!(matches!(refusal.cause(), Cause::Logged));
    let reader = Reader::new(&stored[..])?.accept_log();
    assert_eq!(reader.header().log_id(), Some(0x1234));
    assert_eq!(AnyFilter::from_reader(reader)?.stats(), filter.stats());
    Ok(())
}
