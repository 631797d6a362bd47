//! What the library costs a user's build: the smallest program on it, beside the same on `fastbloom`.

use std::{env, fs, path::PathBuf, process::Command};

use anyhow::{Context, Result, ensure};
use bench_kit::{crate_version, seconds, workspace_dir};
use tempfile::TempDir;

use crate::{Race, Row};

const OURS: &str =
    "bloom_core::BloomFilter::new(1_000, 0.01, bloom_xxhash::Xxh3::default()).unwrap()";
const FASTBLOOM: &str = "fastbloom::BloomFilter::with_false_pos(0.01).expected_items(1_000)";

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let by_path = |name| {
        let path = workspace_dir().join("crates").join(name);
        format!("{name} = {{ path = {path:?} }}\n")
    };
    let ours = Program::new(
        race,
        &["bloom-core", "bloom-xxhash"].map(by_path).concat(),
        OURS,
    )?;
    let version = crate_version("fastbloom").context("the lock file has no fastbloom")?;
    let theirs = Program::new(race, &format!("fastbloom = \"{version}\""), FASTBLOOM)?;

    let row = |title, unit, rounds, turn: fn(&Program) -> Result<f64>| {
        let (ours, theirs) = (&ours, &theirs);
        Row::new(title, unit)
            .rounds(rounds)
            .headline(true)
            .ours("`bloom-core`", move || turn(ours))
            .peer("`fastbloom`", move || turn(theirs))
    };
    race.time(row("Clean release build", "s", 3, Program::build_seconds))?;
    race.time(row("Stripped size", "KiB", 1, Program::kibibytes))
}

/// A package of its own, with each dependency's default features.
struct Program {
    folder: TempDir,
    /// Cargo's name for the profile, and that of its folder.
    profile: [&'static str; 2],
}

impl Program {
    fn new(race: &Race, dependencies: &str, new_filter: &str) -> Result<Self> {
        let folder = race.scratch()?;
        let manifest = format!(
            r#"
            package = {{ name = "hello", edition = "2024" }}
            bin = [{{ name = "hello", path = "main.rs" }}]
            profile = {{ release.strip = true, dev.debug = false }}
            [workspace]
            [dependencies]
            {dependencies}"#
        );
        let source = format!(
            r#"fn main() {{
                let mut seen = {new_filter};
                seen.insert("alice");
                println!("{{}}", seen.contains("alice"));
            }}"#
        );
        fs::write(folder.path().join("Cargo.toml"), manifest)?;
        fs::write(folder.path().join("main.rs"), source)?;
        let lock = "Cargo.lock";
        fs::copy(workspace_dir().join(lock), folder.path().join(lock))?;
        let profile = race.size(["release"; 2], ["dev", "debug"]);
        let program = Self { folder, profile };
        program.cargo(&["fetch"])?;
        Ok(program)
    }

    fn build_seconds(&self) -> Result<f64> {
        self.cargo(&["clean"])?;
        let (time, outcome) = seconds(|| self.build());
        let output = Command::new(outcome?).output()?;
        ensure!(output.stdout == b"true\n", "a key was lost");
        Ok(time)
    }

    fn kibibytes(&self) -> Result<f64> {
        Ok(fs::metadata(self.build()?)?.len() as f64 / 1_024.0)
    }

    fn build(&self) -> Result<PathBuf> {
        let [profile, folder] = self.profile;
        self.cargo(&["build", "--offline", "--profile", profile])?;
        Ok(self.folder.path().join("target").join(folder).join("hello"))
    }

    fn cargo(&self, arguments: &[&str]) -> Result<()> {
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(arguments)
            .current_dir(&self.folder)
            // A shared folder or a compiler cache would make the build less than clean.
            .env("CARGO_TARGET_DIR", "target")
            .env("CARGO_BUILD_BUILD_DIR", self.folder.path().join("target"))
            .env("RUSTC_WRAPPER", "")
            .output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }
}
