//! Races the filter in Redis against a Lua loop, fills a cluster with a billion keys, and writes the
//! figures into `docs/redis.md`. It starts its own servers on loopback.
//!
//! With `--quick` it does a small part of the work and prints the figures instead.

mod cluster;
mod lua;
mod race;

use std::ops::Range;

use bench_kit::{Machine, docs_dir, write_section};
use redis_testbed::Server;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let is_quick = match &arguments[..] {
        [] => false,
        [flag] if flag == "--quick" => true,
        _ => return Err("usage: race-redis [--quick]".into()),
    };
    let (rounds, capacity) = if is_quick {
        (3, 50_000_000)
    } else {
        (15, 1_000_000_000)
    };

    let server = Server::start(&[]);
    let program = match server.info("valkey_version") {
        Some(version) => format!("Valkey {version}"),
        None => format!("Redis {}", server.info("redis_version").unwrap_or_default()),
    };
    let text = format!(
        "Measured with {program} over loopback, with the servers and one client thread on one \
         machine: {}.\n\n{}\n{}",
        Machine::detect(),
        race::run(&server, rounds)?,
        cluster::run(capacity, rounds)?,
    );
    if is_quick {
        println!("{text}");
    } else {
        write_section(docs_dir().join("redis.md"), "figures", &text)?;
    }
    Ok(())
}

/// Takes the next `count` keys of `supply`.
fn take(supply: &mut Range<u64>, count: usize) -> Vec<u64> {
    let keys: Vec<_> = supply.take(count).collect();
    assert_eq!(keys.len(), count, "the keys ran out");
    keys
}

/// `count` keys to look up: every other one is from `present`, and the rest were never inserted.
fn half_present(present: &mut Range<u64>, count: usize) -> Vec<u64> {
    let keys = take(present, count / 2);
    keys.into_iter().flat_map(|key| [key, !key]).collect()
}

/// Checks the answers for [`half_present`] keys, and returns the number of false positives.
fn false_positives(answers: &[bool]) -> usize {
    assert!(answers.iter().step_by(2).all(|&hit| hit), "a key was lost");
    answers.iter().filter(|&&hit| hit).count() - answers.len() / 2
}
