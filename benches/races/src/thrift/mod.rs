//! The Thrift service on loopback, beside a server that does nothing and the disk's own sync.

mod idle_server;

use std::{
    fs::File,
    io::Write,
    net::SocketAddr,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use bench_kit::{keys, seconds, thousands};
use bloom_thrift::{Client, FileStore, Server, limits::BATCH_KEYS};

use crate::{Race, Row};

const TURN: Duration = Duration::from_millis(60);
const ROUNDS: usize = 15;
/// The bytes that the log takes for one key.
const RECORD_BYTES: usize = 72;

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let scratch = race.scratch()?;
    let disk = File::create(scratch.path().join("scratch"))?;
    let store = FileStore::open(scratch.path().join("words.bloom"))?;
    let server = Server::bind("127.0.0.1:0".parse()?)?;
    let (address, stopper) = (server.address(), server.stopper());
    let serving = thread::spawn(move || server.run(&store));
    let outcome = look_up(race, address).and_then(|()| add(race, address, disk));
    stopper.stop();
    ensure!(serving.join().is_ok(), "the server panicked");
    outcome
}

fn look_up(race: &mut Race, address: SocketAddr) -> Result<()> {
    let mut words = keys::words().to_vec();
    keys::shuffle(&mut words, 1);
    let mut ours = [Client::connect(address)?];
    let mut idle = [Client::connect(idle_server::start()?)?];
    for batch in Vec::from_iter(words.iter().step_by(2)).chunks(BATCH_KEYS) {
        ours[0].add_many(batch)?;
    }

    let next = AtomicU64::new(0);
    for count in [1, 1_000] {
        let ask = |client: &mut Client, knows_the_words: bool| {
            let start = next.fetch_add(count, Ordering::Relaxed) % (words.len() as u64 - count);
            let answers = match &words[start as usize..][..count as usize] {
                [word] => vec![client.contains(word)?],
                words => client.contains_many(words)?,
            };
            let is_right = |(place, found): (u64, bool)| found || place % 2 == 1;
            let all_right = (start..).zip(answers).all(is_right);
            ensure!(all_right || !knows_the_words, "a word was lost");
            Ok(())
        };
        let title = format!("Thrift lookup of {}", thousands(count));
        race.time(
            row(title)
                .headline(count > 1)
                .ours("`bloom serve`", || {
                    repeat(&mut ours, |client| ask(client, true))
                })
                .peer("an idle server", || {
                    repeat(&mut idle, |client| ask(client, false))
                }),
        )?;
    }
    Ok(())
}

fn add(race: &mut Race, address: SocketAddr, disk: File) -> Result<()> {
    let (next, mut disk) = (AtomicU64::new(0), [disk]);
    for (count, connections) in [(1, 1), (1, 64), (1_000, 1)] {
        let clients = (0..connections).map(|_| Client::connect(address));
        let mut clients = clients.collect::<Result<Vec<_>, _>>()?;
        let add = |client: &mut Client| {
            let first = next.fetch_add(count, Ordering::Relaxed);
            let keys = Vec::from_iter((first..first + count).map(|number| number.to_string()));
            Ok(client.add_many(&keys).map(drop)?)
        };
        let sync = |file: &mut File| {
            file.write_all(&[1; RECORD_BYTES])?;
            Ok(file.sync_data()?)
        };
        let (is_headline, count) = (count == 1, thousands(count));
        race.time(
            row(format!("Thrift add of {count}, connections: {connections}"))
                .headline(is_headline)
                .ours("`bloom serve`", || repeat(&mut clients, add))
                .peer("a bare sync", || repeat(&mut disk, sync)),
        )?;
    }
    Ok(())
}

fn row<'a>(title: String) -> Row<'a> {
    Row::new(title, "µs a call").rounds(ROUNDS)
}

/// Has each caller repeat `call` on a thread of its own, and gives the microseconds per call.
fn repeat<C: Send>(callers: &mut [C], call: impl Fn(&mut C) -> Result<()> + Sync) -> Result<f64> {
    let end = Instant::now() + TURN;
    let count_calls = |caller: &mut C| -> Result<u32> {
        let mut calls = 0;
        while calls == 0 || Instant::now() < end {
            call(caller)?;
            calls += 1;
        }
        Ok(calls)
    };
    let (time, calls) = seconds(|| {
        thread::scope(|scope| {
            let spawn = |caller| scope.spawn(|| count_calls(caller));
            let threads = Vec::from_iter(callers.iter_mut().map(spawn));
            let counts = threads.into_iter().map(|thread| thread.join());
            counts
                .map(|count| count.expect("callers do not panic"))
                .sum::<Result<u32>>()
        })
    });
    Ok(time * 1e6 / f64::from(calls?))
}
