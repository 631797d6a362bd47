//! `bloom serve --dir` beside stock Redis and Kvrocks, on loopback.
//!
//! No packaged Redis has RedisBloom's commands. Its stand-in for lookups is Redis asked about a set that
//! does not exist, which does all that RedisBloom does but hash and probe.

mod adds;
mod checkpoint;
mod server;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use bench_kit::thousands;
use bloom_core::ScalableFilter;
use bloom_strategies::AnyStrategy;
use redis::cmd;

use self::server::{Load, Server, Servers};
use crate::{Race, Row};

const RATE: f64 = 0.01;
const OURS: &str = "`bloom serve`";
const ROUNDS: usize = 3;

/// Kvrocks reads and writes a filter whole, so it gets only the small one.
const SMALL: u64 = 1_000_000;

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let scratch = race.scratch()?;
    let (small, large) = (race.size(SMALL, 1000), race.size(100_000_000, 10_000));
    let title = |keys| format!("`BF.MEXISTS` of 100, filter for {}", thousands(keys));
    let lookups = [
        (title(small), small, 100, 1),
        (title(large), large, 100, 1),
        ("`BF.EXISTS`, 8 clients".into(), small, 1, 1),
        ("`BF.EXISTS`, 100 in a pipeline".into(), small, 1, 100),
        (
            "`BF.MEXISTS` of 100, 16 in a pipeline".into(),
            small,
            100,
            16,
        ),
    ];
    fs::create_dir(scratch.path().join("ours"))?;
    for keys in [small, large] {
        if lookups
            .iter()
            .any(|(title, size, ..)| *size == keys && race.wants(title))
        {
            build(&scratch.path().join(format!("ours/{keys}.bloom")), keys)?;
        }
    }
    let servers = Servers::start(scratch.path(), race.options.quick)?;
    let least_seconds = race.size(0.5, 0.0);

    for (title, keys, items, pipelined) in lookups {
        if race.wants(&title) {
            let load = Load {
                items,
                item_range: 2 * keys,
                clients: 8,
                pipelined,
                least_seconds,
            };
            look_up(race, title, &servers, keys, load)?;
        }
    }
    adds::time(race, &servers, least_seconds)?;
    adds::weigh(race, &servers.ours)?;
    checkpoint::run(race, &servers.ours)
}

/// As `redis-benchmark` spells a number.
fn item(mut number: u64) -> [u8; 12] {
    let mut digits = [0; 12];
    for digit in digits.iter_mut().rev() {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
    digits
}

/// Saves a full filter of the kind that `BF.RESERVE` makes.
fn build(path: &Path, keys: u64) -> Result<()> {
    let mut filter = ScalableFilter::new(keys, RATE, AnyStrategy::default())?;
    filter.try_extend((0..keys).map(item))?;
    Ok(filter.save(path)?)
}

fn look_up(race: &mut Race, title: String, servers: &Servers, keys: u64, load: Load) -> Result<()> {
    let name = keys.to_string();
    let kvrocks = servers.kvrocks.as_ref().filter(|_| keys == SMALL);
    if let Some(kvrocks) = kvrocks {
        let mut fill = cmd("BF.INSERT");
        fill.arg((&name, "CAPACITY", keys, "ERROR", RATE, "ITEMS"));
        (0..keys)
            .step_by(10)
            .for_each(|number| _ = fill.arg(&item(number)));
        fill.exec(&mut kvrocks.connect()?)?;
    }
    for server in kvrocks.into_iter().chain([&servers.ours]) {
        let is_found: bool = cmd("BF.EXISTS")
            .arg((&name, &item(10)))
            .query(&mut server.connect()?)?;
        ensure!(is_found, "the filter lacks its keys");
    }

    let (command, stand_in) = if load.items == 1 {
        ("BF.EXISTS", "SISMEMBER")
    } else {
        ("BF.MEXISTS", "SMISMEMBER")
    };
    let cpu = |server, command| {
        let mut turn = Server::turns(server, command, &name, load);
        move || Ok(turn()?.server_cpu)
    };
    let mut row = Row::new(title, "ns of CPU an item")
        .rounds(ROUNDS)
        .headline(load.items == 1 || load.pipelined == 1);
    row = row.ours(OURS, cpu(&servers.ours, command));
    row = row.peer(
        &format!("Redis `{stand_in}`"),
        cpu(&servers.redis, stand_in),
    );
    if let Some(kvrocks) = kvrocks {
        row = row.peer("Kvrocks", cpu(kvrocks, command));
    }
    race.time(row)
}
