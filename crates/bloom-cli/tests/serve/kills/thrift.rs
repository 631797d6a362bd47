use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use bloom_core::mix;
use bloom_strategies::AnyFilter;
use bloom_thrift::Client;

use crate::process::{Folder, Served};

/// Each client's batch size and most calls. The large batches bring on checkpoints, the small ones race
/// to add the same keys.
const CLIENTS: [(u64, u64); 4] = [(1, 5000), (1, 5000), (10, 500), (10_000, 12)];

/// Adds keys from `first` up until the server dies, and returns how many were acknowledged.
fn add_until_killed(
    mut client: Client,
    first: u64,
    (batch, calls): (u64, u64),
    started: &mpsc::Sender<()>,
) -> u64 {
    let is_acknowledged = |call: &u64| {
        let keys = first + call * batch..first + (call + 1) * batch;
        let result = client.add_many(&Vec::from_iter(keys.map(u64::to_be_bytes)));
        started.send(()).unwrap();
        result.is_ok()
    };
    (0..calls).take_while(is_acknowledged).count() as u64 * batch
}

/// Starts a server `rounds` times, and has `end` end it while clients add keys.
fn end_under_load(rounds: u64, end: impl Fn(Served)) {
    let folder = Folder::new();
    // At this rate a false positive will not hide a lost key.
    folder.bloom("build f --grow --capacity 10000 --rate 1e-6 --no-trim");
    let (mut acknowledged, mut checked) = (Vec::new(), 0);
    for round in 0..rounds {
        let server = folder.serve("f");
        for keys in acknowledged[checked..].chunks(10_000) {
            let found = server.client().contains_many(keys).unwrap();
            assert!(!found.contains(&false), "round {round} lost a key");
        }
        checked = acknowledged.len();

        let (started, has_started) = mpsc::channel();
        thread::scope(|scope| {
            let adders = CLIENTS.map(|load| {
                let (client, started) = (server.client(), &started);
                let first = round << 32 | u64::from(load.0 > 100) << 31;
                scope.spawn(move || first..first + add_until_killed(client, first, load, started))
            });
            has_started.recv().unwrap();
            thread::sleep(Duration::from_micros(mix(round) % 60_000));
            end(server);
            let keys = adders.into_iter().flat_map(|adder| adder.join().unwrap());
            acknowledged.extend(keys.map(u64::to_be_bytes));
        });
        assert!(acknowledged.len() > checked);
    }

    folder.serve("f").stop("TERM", 0);
    let filter = AnyFilter::load(folder.path("f")).unwrap();
    let lost = acknowledged
        .iter()
        .filter(|key| !filter.contains(key))
        .count();
    println!(
        "{rounds} rounds, {} acknowledged keys, {lost} lost",
        acknowledged.len()
    );
    assert_eq!(lost, 0);
}

#[test]
fn five_kills_lose_no_acknowledged_key() {
    end_under_load(5, drop);
}

#[test]
fn stops_under_load_are_clean_and_lose_no_acknowledged_key() {
    end_under_load(3, |server| drop(server.stop("TERM", 0)));
}

#[test]
#[ignore = "slow"]
fn a_hundred_kills_lose_no_acknowledged_key() {
    end_under_load(100, drop);
}
