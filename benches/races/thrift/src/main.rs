//! Times the Thrift service on loopback, and writes the figures into `docs/service.md`.
//!
//! `--quick` only checks that every part runs.

mod idle_server;
mod load;

use std::fs::{self, File};
use std::io::Write;
use std::net::SocketAddr;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, ensure};
use bench_kit::{Machine, Table, crate_version, figure, keys, thousands};
use bloom_thrift::{Client, FileStore, Server};

use crate::load::Timings;

const BATCH: usize = 1000;
const CROWD: usize = 1000;
const ADDERS: usize = 64;

/// The bytes that the log takes for one key.
const RECORD_BYTES: usize = 32;

/// The shuffled word list, handed out in order. Every other word is in the served filter.
struct Words {
    list: Vec<&'static str>,
    next: AtomicUsize,
}

impl Words {
    fn new() -> Self {
        let mut list = keys::words().to_vec();
        keys::shuffle(&mut list, 1);
        let next = AtomicUsize::new(0);
        Self { list, next }
    }

    fn take(&self, count: usize) -> Range<usize> {
        let start = self.next.fetch_add(count, Ordering::Relaxed) % (self.list.len() - count);
        start..start + count
    }

    /// Looks up `count` words, and checks the answers of a server that `knows` the words.
    fn look_up(&self, client: &mut Client, count: usize, knows: bool) -> Result<()> {
        let places = self.take(count);
        let answers = match &self.list[places.clone()] {
            [word] => vec![client.contains(word)?],
            words => client.contains_many(words)?,
        };
        let is_right = |(place, found): (usize, bool)| found || place % 2 == 1 || !knows;
        ensure!(places.zip(answers).all(is_right), "a word was lost");
        Ok(())
    }

    /// Adds `count` keys that no call has added before: a word and a number.
    fn add(&self, client: &mut Client, count: usize) -> Result<()> {
        let first = self.next.fetch_add(count, Ordering::Relaxed);
        let key = |number: usize| {
            let word = self.list[number % self.list.len()];
            [word.as_bytes(), &number.to_le_bytes()].concat()
        };
        match count {
            1 => drop(client.add(key(first))?),
            _ => drop(client.add_many(&Vec::from_iter((first..first + count).map(key)))?),
        }
        Ok(())
    }
}

struct Row {
    name: String,
    keys_per_call: usize,
    timings: Timings,
}

/// The rows of the table, in the order of their first turns.
#[derive(Default)]
struct Rows(Vec<Row>);

impl Rows {
    fn named(&mut self, name: &str, keys_per_call: usize) -> &mut Timings {
        let known = self.0.iter().position(|row| row.name == name);
        let index = known.unwrap_or_else(|| {
            let (name, timings) = (name.into(), Timings::default());
            self.0.push(Row {
                name,
                keys_per_call,
                timings,
            });
            self.0.len() - 1
        });
        &mut self.0[index].timings
    }
}

const ONE_LOOKUP: &str = "Lookup";
const ONE_IDLE_LOOKUP: &str = "Lookup, server that does nothing";

fn connect(address: SocketAddr, count: usize) -> Result<Vec<Client>> {
    (0..count).map(|_| Ok(Client::connect(address)?)).collect()
}

fn measure(ours: SocketAddr, scratch: File, rounds: usize, turn: Duration) -> Result<Rows> {
    let (words, mut rows) = (Words::new(), Rows::default());
    let (mut one, mut idle) = (connect(ours, 1)?, connect(idle_server::start()?, 1)?);
    let present = Vec::from_iter(words.list.iter().step_by(2));
    for batch in present.chunks(BATCH) {
        one[0].add_many(batch)?;
    }

    for (count, our_name, idle_name) in [
        (1, ONE_LOOKUP, ONE_IDLE_LOOKUP),
        (
            BATCH,
            "1,000 lookups",
            "1,000 lookups, server that does nothing",
        ),
    ] {
        for _ in 0..rounds {
            rows.named(our_name, count)
                .take_turn(&mut one, turn, |client| words.look_up(client, count, true))?;
            rows.named(idle_name, count)
                .take_turn(&mut idle, turn, |client| {
                    words.look_up(client, count, false)
                })?;
        }
    }

    let mut crowd = connect(ours, CROWD)?;
    let look_up = |client: &mut Client| words.look_up(client, 1, true);
    for _ in 0..rounds {
        rows.named("Lookup, 1,000 other connections idle", 1)
            .take_turn(&mut one, turn, look_up)?;
    }
    rows.named("Lookup, 1,000 connections all busy", 1)
        .take_turn(&mut crowd, turn * rounds as u32, look_up)?;
    crowd.truncate(ADDERS);

    let mut scratch = [scratch];
    for _ in 0..rounds {
        rows.named("Add", 1)
            .take_turn(&mut one, turn, |client| words.add(client, 1))?;
        rows.named("The disk's own append and sync", 1)
            .take_turn(&mut scratch, turn, |file| {
                file.write_all(&[1; RECORD_BYTES])?;
                Ok(file.sync_data()?)
            })?;
        rows.named("Add, 64 connections all busy", 1)
            .take_turn(&mut crowd, turn, |client| words.add(client, 1))?;
    }
    for _ in 0..rounds {
        rows.named("1,000 adds", BATCH)
            .take_turn(&mut one, turn, |client| words.add(client, BATCH))?;
    }
    Ok(rows)
}

fn render(mut rows: Rows, rounds: usize, turn: Duration) -> String {
    let mut table = Table::new([
        "Call",
        "Keys a second",
        "Median, µs",
        "99%, µs",
        "99.9%, µs",
    ]);
    for row in &mut rows.0 {
        let keys_per_second = row.timings.calls_per_second() * row.keys_per_call as f64;
        let latencies = [50.0, 99.0, 99.9].map(|percent| figure(row.timings.percentile(percent)));
        let start = [row.name.clone(), thousands(keys_per_second as u64)];
        table.row(start.into_iter().chain(latencies));
    }
    let [ours, idle] =
        [ONE_LOOKUP, ONE_IDLE_LOOKUP].map(|name| rows.named(name, 1).percentile(50.0));
    format!(
        "{table}\n\
         The median lookup takes {ratio:.2} times as long as on the server that does nothing, which \
         is Apache's `TServer` (`thrift` {version}) answering \"absent\" to every key.\n\n\
         The Rust client calls over loopback in the binary protocol, on one connection unless the row \
         says otherwise. Clients and servers are threads of one process, and share its cores. The \
         filter is a new, growing one that holds half of {words} English words; lookups ask for all of \
         them, shuffled. Adds are of new keys, and include the folds that they cause. A rate is that \
         of the median of {rounds} turns of {turn:?} (one turn as long as all those for the 1,000 busy \
         connections), and percentiles are over every call.\n\n\
         Measured on {machine}.",
        ratio = ours / idle,
        version = crate_version("thrift").unwrap_or_default(),
        words = thousands(keys::words().len() as u64),
        machine = Machine::detect(),
    )
}

fn main() -> Result<()> {
    let is_quick = env::args().any(|argument| argument == "--quick");
    let (rounds, turn) = (if is_quick { 3 } else { 51 }, Duration::from_millis(60));
    rlimit::increase_nofile_limit(4 * CROWD as u64)?;

    // The system's temporary folder is often in memory, where a sync costs nothing.
    let target = bench_kit::workspace_dir().join("target");
    fs::create_dir_all(&target)?;
    let folder = tempfile::tempdir_in(target)?;
    let scratch = File::create(folder.path().join("scratch"))?;
    let store = FileStore::open(folder.path().join("words.bloom"))?;
    let server = Server::bind("127.0.0.1:0".parse()?)?;
    let (address, stopper) = (server.address(), server.stopper());
    let serving = thread::spawn(move || server.run(&store));
    let rows = measure(address, scratch, rounds, turn);
    stopper.stop();
    ensure!(serving.join().is_ok(), "the server panicked");

    let section = render(rows?, rounds, turn);
    println!("{section}");
    Ok(bench_kit::write_section(
        bench_kit::docs_dir().join("service.md"),
        "speed",
        &section,
    )?)
}
