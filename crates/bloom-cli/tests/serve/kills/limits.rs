//! Filters that fill up and merges of large ones, during checkpoints and under a memory limit.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, mpsc};
use std::{fs, thread};

use bloom_core::mix;
use redis::{Connection, ConnectionLike, RedisResult, Value, cmd};

use crate::process::{Folder, Served};

/// Room for the two large filters and the result of their merge, about 4 MB each, twice over.
const MEMORY_LIMIT: u64 = 24 << 20;

/// How each filter is made, and the keys that its client sends at once. The first three fill up within a few rounds.
const FILTERS: [(&str, &str, u64); 5] = [
    ("staged", "0.01 2 EXPANSION 1", 200),
    ("fixed", "0.01 1000 NONSCALING", 70),
    ("window", "0.01 1000 WINDOW 3600", 70),
    ("source", "0.01 3000000 NONSCALING", 20),
    ("merged", "0.01 3000000 NONSCALING", 20),
];

/// What the clients have been told.
#[derive(Default)]
struct Promises {
    keys: BTreeMap<&'static str, Vec<u64>>,
    /// How many of the keys of `source` are in `merged`.
    merged: usize,
    /// The filters that have refused a key since they were made.
    full: BTreeSet<&'static str>,
}

impl Promises {
    #[track_caller]
    fn verify(&self, server: &mut Connection) {
        let merged = ("merged", &self.keys["source"][..self.merged]);
        let each = self.keys.iter().map(|(&name, keys)| (name, &keys[..]));
        for (name, keys) in each.chain([merged]).filter(|(_, keys)| !keys.is_empty()) {
            let found: Vec<bool> = cmd("BF.MEXISTS").arg((name, keys)).query(server).unwrap();
            assert!(!found.contains(&false), "{name} lost an acknowledged key");
        }
    }

    fn make(&mut self, server: &mut Connection, name: &'static str, settings: &str) {
        cmd("DEL").arg(name).exec(server).unwrap();
        let settings = Vec::from_iter(settings.split(' '));
        cmd("BF.RESERVE")
            .arg((name, settings))
            .exec(server)
            .unwrap();
        self.keys.insert(name, Vec::new());
    }
}

/// Adds `keys`, and notes those that were acknowledged, whether as new or not.
fn add(
    server: &mut Connection,
    promises: &Mutex<Promises>,
    name: &'static str,
    keys: Vec<u64>,
) -> RedisResult<()> {
    // One command for each key fills a filter to its very last place.
    let mut pipeline = redis::pipe();
    for key in &keys {
        pipeline.cmd("BF.ADD").arg((name, key));
    }
    let replies = server.req_packed_commands(&pipeline.get_packed_pipeline(), 0, keys.len())?;
    let mut promises = promises.lock().unwrap();
    for (key, reply) in keys.into_iter().zip(replies) {
        match reply {
            Value::Int(_) => promises.keys.entry(name).or_default().push(key),
            _ => _ = promises.full.insert(name),
        }
    }
    Ok(())
}

fn merge(server: &mut Connection, promises: &Mutex<Promises>) -> RedisResult<()> {
    let count = promises.lock().unwrap().keys["source"].len();
    cmd("BF.MERGE").arg(("merged", "source")).exec(server)?;
    promises.lock().unwrap().merged = count;
    Ok(())
}

/// Repeats `step`, with its number, until the server dies.
fn until_killed(mut step: impl FnMut(u64) -> RedisResult<()>) {
    let error = (0..).find_map(|number| step(number).err()).unwrap();
    assert!(error.is_io_error(), "{error}");
}

/// The most memory that the process has had.
fn peak_bytes(server: &Served) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    rest.split_whitespace()
        .next()
        .unwrap()
        .parse::<u64>()
        .unwrap()
        << 10
}

/// Has clients add, merge and save, and kills the server after a number of adds to `staged` that
/// depends on the `round`.
fn kill_under_load(server: Served, promises: &Mutex<Promises>, round: u64) {
    let (staged, has_staged) = mpsc::channel();
    thread::scope(|scope| {
        for (id, (name, _, batch)) in (0..).zip(FILTERS) {
            let (mut client, staged) = (server.redis(), (name == "staged").then(|| staged.clone()));
            scope.spawn(move || {
                until_killed(|number| {
                    let keys =
                        (0..batch).map(|key| (id + 1) << 56 | round << 40 | number << 8 | key);
                    add(&mut client, promises, name, keys.collect())?;
                    staged.iter().for_each(|staged| staged.send(()).unwrap());
                    Ok(())
                });
            });
        }
        drop(staged);
        let (mut merger, mut saver) = (server.redis(), server.redis());
        scope.spawn(move || until_killed(|_| merge(&mut merger, promises)));
        scope.spawn(move || until_killed(|_| cmd("SAVE").exec(&mut saver)));
        for _ in 0..3 + mix(round) % 5 {
            has_staged.recv().unwrap();
        }
        drop(server);
    });
}

fn kill_and_verify(rounds: u64) {
    let (folder, options) = (
        Folder::new(),
        format!("--dir d --max-memory {MEMORY_LIMIT}"),
    );
    let mut server = folder.serve(&options);
    let (empty_bytes, mut promises) = (peak_bytes(&server), Promises::default());
    for (name, settings, _) in FILTERS {
        promises.make(&mut server.redis(), name, settings);
    }
    let (mut promises, mut last_stages) = (Mutex::new(promises), 0);
    for round in 0..rounds {
        add(&mut server.redis(), &promises, "source", vec![round]).unwrap();
        merge(&mut server.redis(), &promises).unwrap();
        kill_under_load(server, &promises, round);

        server = folder.serve(&options);
        let restart_bytes = peak_bytes(&server).saturating_sub(empty_bytes);
        assert!(
            restart_bytes < MEMORY_LIMIT,
            "the restart took {restart_bytes} bytes"
        );
        let promises = promises.get_mut().unwrap();
        promises.verify(&mut server.redis());

        let full = std::mem::take(&mut promises.full);
        last_stages += u64::from(full.contains("staged"));
        for (name, settings, _) in FILTERS.into_iter().filter(|(name, ..)| full.contains(name)) {
            promises.make(&mut server.redis(), name, settings);
        }
    }
    println!("{rounds} kills, {last_stages} of them at a last stage, no acknowledged key lost");
    // Five rounds add at least 3,000 keys, and the 1,024 stages hold 2,048.
    assert!(last_stages > 0);
}

#[test]
fn five_kills_at_the_limits_lose_no_key_and_restart_within_the_memory_limit() {
    kill_and_verify(5);
}

#[test]
#[ignore = "slow"]
fn thirty_kills_at_the_limits_lose_no_key_and_restart_within_the_memory_limit() {
    kill_and_verify(30);
}
