//! Adds that are on disk before their replies, and the memory of the filters that take them.

use std::f64::consts::LN_2;

use anyhow::Result;
use bench_kit::thousands;
use redis::cmd;

use super::server::{Load, Server, Servers};
use super::{OURS, RATE, ROUNDS, SMALL};
use crate::{Race, Row};

const NAME: &str = "added";

pub(super) fn time(race: &mut Race, servers: &Servers, least_seconds: f64) -> Result<()> {
    for (title, items, clients, pipelined) in [
        ("Durable `BF.ADD`, 50 clients", 1, 50, 1),
        ("Durable `BF.ADD`, 10,000 in a pipeline", 1, 1, 10_000),
        ("Durable `BF.MADD` of 100, 50 clients", 100, 50, 1),
    ] {
        if race.wants(title) {
            let load = Load {
                items,
                item_range: 2_000_000_000,
                clients,
                pipelined,
                least_seconds,
            };
            time_load(race, title, servers, load)?;
        }
    }
    Ok(())
}

fn time_load(race: &mut Race, title: &str, servers: &Servers, load: Load) -> Result<()> {
    let command = if load.items == 1 { "BF.ADD" } else { "BF.MADD" };
    // Kvrocks writes its whole filter for each command, which takes too long for single keys.
    let kvrocks = servers.kvrocks.as_ref().filter(|_| load.items > 1);
    reserve(&servers.ours, RATE, race.size(20 * SMALL, 10_000))?;
    let cpu = |server, command| {
        let mut turn = Server::turns(server, command, NAME, load);
        move || {
            turn().map(|cost| {
                (
                    cost.server_cpu,
                    format!("{:.0} ns of wall time", cost.elapsed),
                )
            })
        }
    };
    let mut row = Row::new(title, "ns of CPU an item")
        .rounds(ROUNDS)
        .headline(true);
    row = row.ours(OURS, cpu(&servers.ours, command));
    row = row.peer("Redis `SADD`", cpu(&servers.redis, "SADD"));
    if let Some(kvrocks) = kvrocks {
        reserve(kvrocks, RATE, SMALL / 10)?;
        row = row.peer("Kvrocks", cpu(kvrocks, command));
    }
    race.time(row)?;
    delete(&servers.ours).and(delete(&servers.redis))
}

/// RedisBloom's first stage is a textbook filter at half the rate. That gives the sizes which
/// RedisBloom 8.8 reports for these two filters to within 0.01%.
pub(super) fn weigh(race: &mut Race, ours: &Server) -> Result<()> {
    for (rate, capacity) in [(RATE, SMALL), (0.001, race.size(100 * SMALL, 10_000))] {
        let bits_a_key = || {
            reserve(ours, rate, capacity)?;
            let [bytes]: [f64; 1] = cmd("BF.INFO")
                .arg((NAME, "SIZE"))
                .query(&mut ours.connect()?)?;
            delete(ours)?;
            Ok((
                8.0 * bytes / capacity as f64,
                format!("{} bytes", thousands(bytes as u64)),
            ))
        };
        let title = format!("`BF.RESERVE` for {} at {rate}", thousands(capacity));
        let row = Row::new(title, "bits a key")
            .rounds(1)
            .headline(capacity == SMALL);
        let textbook = || Ok(-(rate / 2.0).ln() / (LN_2 * LN_2));
        race.time(
            row.ours(OURS, bits_a_key)
                .peer("RedisBloom's formula", textbook),
        )?;
    }
    Ok(())
}

fn reserve(server: &Server, rate: f64, capacity: u64) -> Result<()> {
    Ok(cmd("BF.RESERVE")
        .arg((NAME, rate, capacity))
        .exec(&mut server.connect()?)?)
}

fn delete(server: &Server) -> Result<()> {
    Ok(cmd("DEL").arg(NAME).exec(&mut server.connect()?)?)
}
