//! Each client has filters of its own, so it knows what they must hold: all that was acknowledged, and
//! either all or none of the one transaction that was not.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use bloom_core::mix;
use redis::{Connection, Pipeline, cmd};

use crate::process::Folder;

const CLIENTS: u64 = 4;
const NAMES: u64 = 25;

/// For each name, the batches of keys in its filter and whether it has a deadline.
type Filters = BTreeMap<String, (Vec<Range<u64>>, bool)>;

struct Client {
    id: u64,
    steps: u64,
    acknowledged: Filters,
    in_doubt: Filters,
}

impl Client {
    fn change_until_killed(&mut self, mut server: Connection, started: &mpsc::Sender<()>) {
        loop {
            let mut transaction = redis::pipe();
            (0..3).for_each(|_| self.change(transaction.atomic()));
            if let Err(error) = transaction.exec(&mut server) {
                return assert!(error.is_io_error(), "{error}");
            }
            self.acknowledged = self.in_doubt.clone();
            started.send(()).unwrap();
        }
    }

    fn change(&mut self, transaction: &mut Pipeline) {
        self.steps += 1;
        let draw = |what: u64, count: u64| mix(self.id << 48 | what << 40 | self.steps) % count;
        let [name, other] = [0, 1].map(|what| format!("{}:{}", self.id, draw(what, NAMES)));
        let filters = &mut self.in_doubt;
        match (draw(2, 20), filters.get_mut(&name)) {
            (0, _) => {
                filters.remove(&name);
                transaction.del(name);
            }
            (1..3, Some(_)) => {
                filters
                    .remove(&name)
                    .map(|moved| filters.insert(other.clone(), moved));
                transaction.rename(name, other);
            }
            (3, Some((_, expires))) => {
                *expires = !*expires;
                match expires {
                    true => transaction.expire(name, 100_000),
                    false => transaction.persist(name),
                };
            }
            _ => {
                let keys = self.steps << 8..(self.steps << 8) + 1 + draw(3, 100);
                filters
                    .entry(name.clone())
                    .or_default()
                    .0
                    .push(keys.clone());
                // At this rate a false positive will not hide a lost key.
                transaction.cmd("BF.INSERT").arg((
                    name,
                    "ERROR",
                    1e-11,
                    "ITEMS",
                    Vec::from_iter(keys),
                ));
            }
        }
    }

    /// Checks the server's filters, and returns how many keys they hold.
    fn verify(&mut self, server: &mut Connection) -> usize {
        let filters = [&self.acknowledged, &self.in_doubt]
            .into_iter()
            .find(|filters| self.holds(server, filters));
        self.acknowledged = filters.expect("an acknowledged change was lost").clone();
        self.in_doubt = self.acknowledged.clone();
        self.acknowledged
            .values()
            .flat_map(|(batches, _)| batches.clone())
            .flatten()
            .count()
    }

    fn holds(&self, server: &mut Connection, filters: &Filters) -> bool {
        let names: Vec<String> = cmd("KEYS")
            .arg(format!("{}:*", self.id))
            .query(server)
            .unwrap();
        let is_whole = |(name, (batches, expires)): (&String, &(Vec<Range<u64>>, bool))| {
            let keys = Vec::from_iter(batches.iter().cloned().flatten());
            let mut questions = redis::pipe();
            questions
                .cmd("BF.MEXISTS")
                .arg((name, &keys))
                .cmd("BF.CARD")
                .arg(name)
                .ttl(name);
            let (found, count, ttl): (Vec<bool>, usize, i64) = questions.query(server).unwrap();
            !found.contains(&false) && count == keys.len() && (ttl > 0) == *expires
        };
        names.len() == filters.len() && filters.iter().all(is_whole)
    }
}

fn kill_under_load(rounds: u64) {
    let folder = Folder::new();
    let client = |id| Client {
        id,
        steps: 0,
        acknowledged: Filters::new(),
        in_doubt: Filters::new(),
    };
    let (mut clients, mut checked) = (Vec::from_iter((0..CLIENTS).map(client)), 0);
    for round in 0..=rounds {
        let server = folder.serve("--dir filters");
        let mut operator = server.redis();
        checked += clients
            .iter_mut()
            .map(|client| client.verify(&mut operator))
            .sum::<usize>();
        if round == rounds {
            break;
        }
        let (started, has_started) = mpsc::channel();
        thread::scope(|scope| {
            for client in &mut clients {
                let (connection, started) = (server.redis(), started.clone());
                scope.spawn(move || client.change_until_killed(connection, &started));
            }
            drop(started);
            // So most kills fall somewhere in a checkpoint.
            scope.spawn(|| while round % 4 != 0 && cmd("SAVE").exec(&mut operator).is_ok() {});
            has_started.recv().unwrap();
            thread::sleep(Duration::from_micros(mix(round) % 150_000));
            drop(server);
        });
    }
    let changes: u64 = clients.iter().map(|client| client.steps).sum();
    println!(
        "{rounds} kills, {changes} changes, {checked} lookups of acknowledged keys, none lost"
    );
    assert!(checked > 0);
}

#[test]
fn five_kills_lose_no_acknowledged_change() {
    kill_under_load(5);
}

#[test]
#[ignore = "slow"]
fn a_hundred_kills_lose_no_acknowledged_change() {
    kill_under_load(100);
}
