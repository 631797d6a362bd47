//! Files that every later release must open: those of format 1 in `golden`, and those of later
//! formats in `golden/2` and `golden/3`. `docs/format.md` says how to write a new strategy's files.

use std::io::Read;

use bloom_core::file::{Cause, Kind, Reader};
use bloom_core::{
    Binary, Builder, Config, HashStrategy, Key, KeySource, Layout, Ngrams, Picked, Spelling,
    Timestamp,
};
use bloom_strategies::{ALL, AnyFilter, AnyStrategy};

use crate::{DAY, KINDS, Outcome, START, empty};

/// The strategies that came after format 1.
const WITHOUT_FORMAT_1: [&str; 2] = ["rapidhash", "rounds"];

/// The strategies that came after format 2.
const WITHOUT_FORMAT_2: [&str; 0] = [];

/// The first stage's share of the rate before format 3.
const OLD_SHARE: f64 = 1.0 / 32.0;

#[cfg(not(target_family = "wasm"))]
fn path_of(name: &str) -> String {
    format!("{}/tests/golden/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[cfg(not(target_family = "wasm"))]
fn golden(name: &str) -> Outcome<Vec<u8>> {
    let missing = |error| format!("{name}: {error}; docs/format.md says how to write golden files");
    Ok(std::fs::read(path_of(name)).map_err(missing)?)
}

/// The files are built in for a target that has none.
#[cfg(target_family = "wasm")]
fn golden(name: &str) -> Outcome<Vec<u8>> {
    let files = include_dir::include_dir!("$CARGO_MANIFEST_DIR/tests/golden");
    Ok(files.get_file(name).ok_or(name)?.contents().into())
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

fn assert_same(loaded: &AnyFilter, fresh: &AnyFilter, name: &str) {
    assert!(keys().iter().all(|key| loaded.contains(key)), "{name}");
    assert_eq!(loaded, fresh, "{name}");
    assert_eq!(loaded.stats(), fresh.stats(), "{name}");
}

fn check_format_2(name: &str, kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome {
    let fresh = filled(kind, config.first_share(OLD_SHARE), strategy)?;
    assert_same(&format_2(name, &fresh)?, &fresh, name);
    Ok(())
}

/// The filter in a golden file of format 2, which must have the settings of `fresh`.
fn format_2(name: &str, fresh: &AnyFilter) -> Outcome<AnyFilter> {
    let loaded = AnyFilter::read_from(&golden(&format!("2/{name}.bloom"))?[..])?;
    assert_eq!(loaded.config(), fresh.config(), "{name}");
    Ok(loaded)
}

/// The filter in a golden file of format 3, which must have the bytes of `fresh`.
fn format_3(name: &str, fresh: &AnyFilter) -> Outcome<AnyFilter> {
    let name = &format!("3/{name}.bloom");
    #[cfg(not(target_family = "wasm"))]
    if std::env::var_os("BLOOM_WRITE_GOLDEN").is_some() && golden(name).is_err() {
        fresh.save(path_of(name))?;
    }
    let stored = golden(name)?;
    assert!(fresh.to_bytes()? == stored, "{name} is written differently");
    Ok(AnyFilter::read_from(&stored[..])?)
}

/// `config` must name the layout that the file has.
fn check_format_1(name: &str, kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome {
    let stored = golden(&format!("{name}.bloom"))?;
    let (mut loaded, mut fresh) = (
        AnyFilter::read_from(&stored[..])?,
        filled(kind, config.first_share(OLD_SHARE), strategy)?,
    );
    let view = bloom_strategies::view(&stored)?;
    assert!(keys().iter().all(|key| view.contains(key)), "{name}");
    // Format 1 lost the counts past 15, which weak strategies reach.
    if kind != Kind::Counting || !loaded.digester().strategy().is_baseline() {
        assert_same(&loaded, &fresh, name);
        let more = Vec::from_iter(0..300u64);
        loaded.insert_many(&more)?;
        fresh.insert_many(&more)?;
        assert_eq!(loaded.stats(), fresh.stats(), "{name}");
    }
    assert_lives_on(AnyFilter::read_from(&stored[..])?, &keys())
}

/// A stored filter takes more keys, merges with one that is like it, and is saved with them all.
fn assert_lives_on(mut filter: AnyFilter, keys: &[impl Key]) -> Outcome {
    filter.insert("added")?;
    let mut like = AnyFilter::new(
        filter.kind(),
        filter.config(),
        filter.digester().strategy().clone(),
    )?;
    like.insert("merged")?;
    if filter.table_count() == 1 {
        filter.merge(&like)?;
        assert!(filter.contains("merged"));
    }
    let saved = AnyFilter::read_from(&filter.to_bytes()?[..])?;
    assert!(saved == filter && saved.config() == filter.config() && saved.key_types().unknown);
    assert!(saved.contains("added") && !saved.contains_each(keys).contains(&false));
    Ok(())
}

fn check(name: &str, kind: Kind, config: Config, strategy: AnyStrategy) -> Outcome {
    if WITHOUT_FORMAT_2.contains(&strategy.name()) {
        return format_3(name, &filled(kind, config, strategy)?).map(drop);
    }
    if !WITHOUT_FORMAT_1.contains(&strategy.name()) {
        check_format_1(name, kind, config.layout(Layout::Lines), strategy.clone())?;
    }
    check_format_2(name, kind, config, strategy)
}

#[test]
fn each_kind_with_each_strategy() -> Outcome {
    for entry in ALL {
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
    for entry in ALL.iter().filter(|entry| entry.max_seed() > 0) {
        let strategy = entry.with_seed(entry.max_seed() - 7)?;
        let name = format!("seeded-{}", entry.name());
        check(&name, Kind::Plain, Config::new(100, 0.01), strategy)?;
    }
    Ok(())
}

#[test]
fn several_probes_and_key_rules() -> Outcome {
    for (name, config) in [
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
fn other_layouts_and_settings() -> Outcome {
    for (name, config) in [
        ("classic", Config::classic(100, 0.01)),
        ("exact", Config::exact(1_000, 3)),
    ] {
        check_format_1(name, Kind::Plain, config, AnyStrategy::default())?;
        check_format_2(name, Kind::Plain, config, AnyStrategy::default())?;
    }
    let sized = |rate, layout| Config::new(100, rate).layout(layout);
    for (name, kind, config) in [
        ("lines", Kind::Plain, sized(0.01, Layout::Lines)),
        ("split-probes", Kind::Plain, sized(1e-9, Layout::Split)),
        ("growth", Kind::Scalable, Config::new(10, 0.01).growth(3)),
        ("overflow", Kind::Counting, Config::exact(16, 3)),
    ] {
        check_format_2(name, kind, config, AnyStrategy::default())?;
    }
    Ok(())
}

#[test]
fn static_filters() -> Outcome {
    for (name, config, count) in [
        ("static", Config::new(0, 0.01).ignore_case(), 0),
        ("static-wide", Config::new(0, 1e-15), 0),
        // Five shards, of two widths.
        ("static-shards", Config::new(0, 0.2), 20_000u64),
    ] {
        let mut builder = Builder::with_config(config, AnyStrategy::default())?;
        builder.extend(keys());
        builder.extend(0..count);
        let fresh = AnyFilter::build(Kind::Static, builder)?;
        let loaded = format_2(name, &fresh)?;
        assert_same(&loaded, &fresh, name);
        assert!((0..count).all(|key| loaded.contains(&key)), "{name}");
    }
    let empty = Builder::new(0.01, AnyStrategy::default())?.build_static()?;
    assert!(!format_2("static-empty", &empty.into())?.contains(""));
    Ok(())
}

/// Values, each with its canonical text.
fn spelled_keys() -> [(&'static dyn Key, &'static dyn Key); 4] {
    [
        (&-42, &"-42"),
        (&(1u128 << 100), &"1267650600228229401496703205376"),
        (&Binary([0xab; 16]), &"abababab-abab-abab-abab-abababababab"),
        (&("a", 1), &("a", "1")),
    ]
}

#[test]
fn each_kind_with_the_canonical_rule_and_a_source() -> Outcome {
    let runs = KeySource::ngrams(Ngrams {
        length: 13,
        splitter: 1,
        row_rate: 1e-6,
        overlap: 0.8,
    });
    let columns = KeySource::fields(Picked::Column, ["User", "größe"]);
    for (kind, source) in [
        (Kind::Plain, columns),
        (Kind::Scalable, runs),
        (Kind::Counting, KeySource::lines()),
        (Kind::Window, KeySource::records(2)),
        (Kind::Static, KeySource::fields(Picked::JsonPath, ["a.b"])),
    ] {
        let config = Config::new(64, 1e-4).fast().canonical().with_source(source);
        let (mut keys, day) = (keys(), Timestamp::from_days(20_000));
        keys.extend(spelled_keys().map(|(_, text)| Box::new(text) as Box<dyn Key>));
        keys.push(Box::new(day));
        let fresh = if kind == Kind::Static {
            let mut builder = Builder::with_config(config, AnyStrategy::default())?;
            builder.insert_many(&keys);
            AnyFilter::build(kind, builder)?
        } else {
            let mut filter = empty(kind, config, AnyStrategy::default())?;
            filter.insert_many(&keys).map(|()| filter)?
        };
        let loaded = format_3(&kind.to_string(), &fresh)?;
        assert_same(&loaded, &fresh, &kind.to_string());
        assert_eq!(loaded.config(), fresh.config());
        assert_eq!(loaded.config().source(), source);
        assert_eq!(
            Config::like(&bloom_strategies::view(&fresh.to_bytes()?)?).source(),
            source
        );
        assert!(
            spelled_keys()
                .iter()
                .all(|(value, _)| loaded.contains(value))
        );
        assert!(loaded.contains(&day));
    }
    Ok(())
}

#[test]
fn earlier_formats_answer_for_the_text_of_their_integers() -> Outcome {
    for name in ["plain-xxh3.bloom", "2/plain-xxh3.bloom"] {
        let filter = AnyFilter::read_from(&golden(name)?[..])?;
        let spelling = Spelling::new(filter.config().rules(), filter.key_types());
        assert!(spelling.contains(&filter, "1000003")? && !filter.contains("1000003"));
        assert!(spelling.contains(&filter, &u128::MAX.to_string())?);
    }
    // Format 2 counted a UUID as text.
    let types = Reader::new(&golden("2/plain-xxh3.bloom")?[..])?
        .header()
        .key_types();
    assert!(types.text && types.binary);
    Ok(())
}

#[test]
fn files_of_several_regions() -> Outcome {
    for name in ["regions-plain.bloom.gz", "regions-scalable.bloom.gz"] {
        let mut stored = Vec::new();
        flate2::read::GzDecoder::new(&golden(name)?[..]).read_to_end(&mut stored)?;
        assert_lives_on(
            AnyFilter::read_from(&stored[..])?,
            &Vec::from_iter(0..300u64),
        )?;
    }
    Ok(())
}

#[test]
fn a_fresh_filter_is_told_how_to_merge_with_one_of_format_1() -> Outcome {
    let stored = AnyFilter::read_from(&golden("plain-xxh3.bloom")?[..])?;
    let mut fresh = empty(Kind::Plain, Config::new(100, 0.01), AnyStrategy::default())?;
    assert!(
        fresh
            .merge(&stored)
            .unwrap_err()
            .to_string()
            .contains("`like`")
    );
    Ok(())
}

#[test]
fn counters_that_stuck_at_15_never_lose_their_keys() -> Outcome {
    let loaded = AnyFilter::read_from(&golden("stuck-counters.bloom")?[..])?;
    let mut filter = AnyFilter::read_from(&loaded.to_bytes()?[..])?;
    for _ in 0..39 {
        assert!(filter.remove("alice")?);
    }
    assert!(filter.contains("alice"));
    assert_lives_on(filter, &Vec::from_iter(0..50u64))
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "needs a clock")]
fn a_window_from_the_future_resumes_at_the_present() -> Outcome {
    let filter = AnyFilter::read_from(&golden("future-window.bloom")?[..])?;
    assert!(filter.time() < Some(std::time::UNIX_EPOCH.elapsed()? + DAY));
    assert_lives_on(filter, &Vec::from_iter(0..50u64))
}

#[test]
fn a_file_that_a_log_belongs_to() -> Outcome {
    let config = Config::new(100, 0.01).layout(Layout::Lines);
    let (filter, stored) = (
        filled(Kind::Plain, config, AnyStrategy::default())?,
        golden("logged.bloom")?,
    );
    for refusal in [
        AnyFilter::read_from(&stored[..]).unwrap_err(),
        bloom_strategies::view(&stored).unwrap_err(),
    ] {
        assert!(matches!(refusal.cause(), Cause::Logged));
    }
    let reader = Reader::new(&stored[..])?.accept_log();
    assert_eq!(reader.header().log_id(), Some(0x1234));
    assert_same(&AnyFilter::from_reader(reader)?, &filter, "logged");
    Ok(())
}
