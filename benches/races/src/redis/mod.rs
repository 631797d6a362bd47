//! The filter in Redis beside a Lua loop over `SETBIT` and `GETBIT`, on one server on loopback.

mod lua;

use anyhow::{Result, ensure};
use bench_kit::{seconds, thousands};
use bloom_core::{BloomFilter, Config};
use bloom_redis::RedisFilter;
use bloom_xxhash::Xxh3;
use redis_testbed::Server;

use self::lua::LuaFilter;
use crate::{Race, Row};

const CAPACITY: u64 = 10_000_000;
/// The filters start with the keys `0..PRESENT`.
const PRESENT: u64 = 8_000_000;

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let server = Server::start(&[]);
    let filled = |config| -> Result<_> {
        let mut filter = BloomFilter::with_config(config, Xxh3::default())?;
        filter.extend(0..PRESENT);
        Ok(filter)
    };
    let address = server.url("race&timeout=60").parse()?;
    let ours = RedisFilter::replace(&address, &filled(Config::new(CAPACITY, 0.01))?)?;
    let mut theirs = LuaFilter::upload(&server, filled(Config::textbook(CAPACITY, 0.01))?);
    let (mut our_keys, mut their_keys) = (Supply(0), Supply(0));

    for batch in [1, 100, 1_000, 10_000] {
        let row = |verb| {
            let title = format!("{verb} in Redis, {} at a time", thousands(batch as u64));
            Row::new(title, "µs a key")
                .rounds(9)
                .headline(batch == 1_000)
        };
        race.time(
            row("Insert")
                .ours("`RedisFilter`", || {
                    our_keys.insert(batch, |keys, out| Ok(ours.insert_many_new(keys, out)?))
                })
                .peer("a Lua loop", || {
                    their_keys.insert(batch, |keys, out| theirs.insert_many_new(keys, out))
                }),
        )?;
        race.time(
            row("Look up")
                .ours("`RedisFilter`", || {
                    our_keys.look_up(batch, |keys, out| Ok(ours.contains_many(keys, out)?))
                })
                .peer("a Lua loop", || {
                    their_keys.look_up(batch, |keys, out| theirs.contains_many(keys, out))
                }),
        )?;
    }
    Ok(())
}

/// Counts up, so that every turn has keys of its own.
struct Supply(u64);

impl Supply {
    fn insert(&mut self, batch: usize, call: impl Call) -> Result<f64> {
        let (time, was_new) = self.turn(batch, |number| PRESENT + number, call)?;
        let old = was_new.iter().filter(|&&new| !new).count();
        ensure!(
            old < was_new.len() / 50,
            "{old} new keys were taken for old"
        );
        Ok(time)
    }

    /// Every other key is present.
    fn look_up(&mut self, batch: usize, call: impl Call) -> Result<f64> {
        let key = |number: u64| [number % PRESENT, !number][number as usize % 2];
        let (time, found) = self.turn(batch, key, call)?;
        ensure!(found.iter().step_by(2).all(|&hit| hit), "a key was lost");
        let wrong = found.iter().filter(|&&hit| hit).count() - found.len() / 2;
        ensure!(wrong < found.len() / 50, "{wrong} false positives");
        Ok(time)
    }

    fn turn(
        &mut self,
        batch: usize,
        key: impl Fn(u64) -> u64,
        mut call: impl Call,
    ) -> Result<(f64, Vec<bool>)> {
        let count = (2_000 * batch).min(10_000);
        let keys: Vec<_> = (self.0..).take(count).map(key).collect();
        self.0 += count as u64;
        let mut answers = vec![false; count];
        let mut batches = keys.chunks(batch).zip(answers.chunks_mut(batch));
        let (time, outcome) = seconds(|| batches.try_for_each(|(keys, out)| call(keys, out)));
        outcome.map(|()| (time * 1e6 / count as f64, answers))
    }
}

/// One request, with an answer for each key.
trait Call: FnMut(&[u64], &mut [bool]) -> Result<()> {}

impl<F: FnMut(&[u64], &mut [bool]) -> Result<()>> Call for F {}
