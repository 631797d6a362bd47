//! `docs/reader.py`, which knows only `docs/format.md`, gives the library's answers.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output};
use std::{env, str};

use bloom_core::file::Kind;
use bloom_core::{Builder, Config, Key, KeySource, Layout};
use bloom_strategies::{AnyFilter, AnyStrategy};
use serde_json::json;

use crate::{DAY, KINDS, Outcome, START, empty};

/// Keys with their JSON, of which neighbours are often one key under some rule.
fn keys() -> Vec<(Box<dyn Key>, String)> {
    let mut keys = Vec::<(Box<dyn Key>, String)>::new();
    for n in 0..250i64 {
        for text in [
            format!("Straße {n}"),
            format!("STRASSE {n}"),
            format!("\u{3000} STRASSE {n}\t"),
            format!("\u{1c}STRASSE {n}"),
            format!("ΟΔΟΣ e\u{301}\u{1fb3} {n}"),
            format!("οδος \u{e9}αι {n}"),
            format!("+00{n}"),
            format!("{}", 100 - n),
            format!("{n:08x}-abcd-4000-8000-00000000002a"),
            format!("{n:08X}-ABCD-4000-8000-00000000002A"),
            format!("{n}{}", "0".repeat(36)),
        ] {
            keys.push((Box::new(text.clone()), json!(text).to_string()));
        }
        for integer in [
            n.into(),
            (-n).into(),
            i128::from(n) << 60,
            i128::from(-n) << 60,
        ] {
            keys.push((Box::new(integer), integer.to_string()));
        }
        let record = (" Ada", n, ["x".repeat(n as usize), n.to_string()]);
        keys.push((Box::new(record.clone()), json!(record).to_string()));
    }
    keys
}

fn run_reader(filter: &Path, keys: &Path) -> Outcome<Output> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reader.py");
    let mut python = Command::new(env::var_os("PYTHON").unwrap_or("python3".into()));
    let reader = python.arg(script).arg(filter);
    Ok(reader.stdin(File::open(keys)?).output()?)
}

#[test]
#[ignore = "needs Python with the xxhash package"]
fn the_python_reader_agrees() -> Outcome {
    let folder = tempfile::tempdir()?;
    let (path, list) = (&folder.path().join("f"), &folder.path().join("keys"));
    let (keys, lines): (Vec<_>, Vec<_>) = keys().into_iter().unzip();
    fs::write(list, lines.join("\n"))?;

    let assert_agrees = |path: &Path, filter: &AnyFilter| -> Outcome {
        let output = run_reader(path, list)?;
        assert_eq!(str::from_utf8(&output.stderr)?, "", "{path:?} {filter:?}");
        let answers: Vec<_> = str::from_utf8(&output.stdout)?.lines().collect();
        assert_eq!(answers.len(), keys.len());
        for ((key, line), answer) in keys.iter().zip(&lines).zip(answers) {
            assert_eq!(
                answer,
                filter.contains(key).to_string(),
                "{line} in {filter:?}"
            );
        }
        Ok(())
    };

    // Stored files of each version.
    for name in [
        "plain-xxh3",
        "scalable-xxh3",
        "counting-xxh3",
        "window-xxh3",
        "classic",
        "2/scalable-xxh3",
        "2/integers",
        "3/plain",
        "3/scalable",
        "3/static",
    ] {
        let golden = format!("{}/tests/golden/{name}.bloom", env!("CARGO_MANIFEST_DIR"));
        assert_agrees(golden.as_ref(), &AnyFilter::load(&golden)?)?;
    }

    for (rate, members, more) in [
        (0.5, 0, 0),
        (0.2, 500, 20_000),
        (0.01, 500, 0),
        (1e-15, 500, 5_000),
    ] {
        let mut builder =
            Builder::with_config(Config::new(0, rate).trim(), AnyStrategy::default())?;
        builder.extend(keys.iter().step_by(7).take(members));
        builder.extend(0..more);
        let filter = AnyFilter::build(Kind::Static, builder)?;
        filter.save(path)?;
        assert_agrees(path, &filter)?;
    }

    let small = Config::new(200, 0.02);
    let mut cases = vec![
        (Kind::Plain, Config::exact(5_001, 3)),
        (Kind::Counting, Config::exact(5_001, 3)),
        (
            Kind::Plain,
            Config::new(5_000_000, 1e-6).layout(Layout::Split),
        ),
        (
            Kind::Plain,
            Config::new(5_000_000, 1e-6).layout(Layout::Lines),
        ),
        (Kind::Plain, Config::new(1_000, 0.01).ignore_case()),
        (Kind::Plain, Config::new(1_000, 0.01).trim()),
        (Kind::Plain, Config::new(1_000, 0.01).integers()),
        (Kind::Plain, Config::new(1_000, 0.01).canonical()),
        (
            Kind::Scalable,
            small
                .canonical()
                .ignore_case()
                .with_source(KeySource::lines()),
        ),
    ];
    for config in [
        small.layout(Layout::Split),
        small.layout(Layout::Lines),
        small.ignore_case().trim().integers(),
    ] {
        cases.extend(KINDS.map(|kind| (kind, config)));
    }
    for (seed, (kind, config)) in (0..).zip(cases) {
        let mut filter = empty(kind, config, AnyStrategy::new("xxh3", seed)?)?;
        let members: Vec<_> = keys.iter().step_by(7).collect();
        for (generation, keys) in (0..).zip(members.chunks(160)) {
            filter.set_time(START + DAY / 2 * generation)?;
            filter.insert_many(keys)?;
        }
        // This expires the oldest generation and leaves it in the file.
        filter.set_time(START + DAY / 2 * 3)?;
        filter.save(path)?;
        assert_agrees(path, &filter)?;
    }

    // By the system's clock, the keys of that last filter are long gone.
    let mut window = AnyFilter::load(path)?;
    window.follow_system_clock();
    window.save(path)?;
    let answers = String::from_utf8(run_reader(path, list)?.stdout)?;
    assert!(answers.lines().eq(keys.iter().map(|_| "false")));

    let mut bytes = fs::read(path)?;
    bytes[300] ^= 1;
    fs::write(path, bytes)?;
    assert!(AnyFilter::load(path).is_err());
    let output = run_reader(path, list)?;
    assert!(!output.status.success() && output.stdout.is_empty());
    Ok(())
}
