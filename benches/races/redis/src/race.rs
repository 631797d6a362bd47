//! Our filter and the Lua loop, in turns on one server.

use bench_kit::{Table, figure, rounds, seconds, thousands};
use bloom_core::{BloomFilter, Config};
use bloom_redis::RedisFilter;
use bloom_xxhash::Xxh3;
use redis_testbed::Server;

use crate::lua::LuaFilter;
use crate::{Result, false_positives, half_present, take};

const CAPACITY: u64 = 10_000_000;
const PRESENT: u64 = 8_000_000;
/// Each rate, with its name and batch sizes.
const CASES: [(f64, &str, &[usize]); 2] = [
    (0.01, "1%", &[1, 100, 1_000, 10_000, 100_000]),
    (1e-6, "1e-6", &[1_000]),
];

pub(crate) fn run(server: &Server, round_count: usize) -> Result<String> {
    let mut table = Table::new([
        "Rate",
        "Batch",
        "Insert",
        "`SETBIT` loop",
        "Ratio",
        "Lookup",
        "`GETBIT` loop",
        "Ratio",
    ]);
    for (rate, rate_name, batches) in CASES {
        let filled = |config| -> Result<_> {
            let mut filter = BloomFilter::with_config(config, Xxh3::default())?;
            filter.extend(0..PRESENT);
            Ok(filter)
        };
        let address = server.url("race&timeout=60").parse()?;
        let ours = RedisFilter::replace(&address, &filled(Config::new(CAPACITY, rate))?)?;
        let mut theirs = LuaFilter::upload(server, filled(Config::textbook(CAPACITY, rate))?);
        let mut supplies = [(); 2].map(|()| (0..PRESENT, PRESENT..CAPACITY));

        for &batch in batches {
            let count = (2_000 * batch).min(10_000).max(batch);
            let mut row = vec![rate_name.into(), thousands(batch as u64)];
            for is_insert in [true, false] {
                let samples = rounds(round_count, 2, |contestant| {
                    let (present, fresh) = &mut supplies[contestant];
                    let keys = match is_insert {
                        true => take(fresh, count),
                        false => half_present(present, count),
                    };
                    let mut answers = vec![false; count];
                    let (time, outcome) = seconds(|| -> Result<()> {
                        for (keys, answers) in keys.chunks(batch).zip(answers.chunks_mut(batch)) {
                            match (contestant, is_insert) {
                                (0, true) => ours.insert_many_new(keys, answers)?,
                                (0, false) => ours.contains_many(keys, answers)?,
                                (_, true) => theirs.insert_many_new(keys, answers)?,
                                (_, false) => theirs.contains_many(keys, answers)?,
                            }
                        }
                        Ok(())
                    });
                    outcome.expect("the server answers");
                    let wrong = match is_insert {
                        true => answers.iter().filter(|&&new| !new).count(),
                        false => false_positives(&answers),
                    };
                    assert!(wrong < count / 50, "{wrong} wrong answers of {count}");
                    time * 1e6 / count as f64
                });
                let (ours, theirs) = (samples[0].median(), samples[1].median());
                row.extend([ours, theirs, theirs / ours].map(figure));
            }
            table.row(row);
        }
    }
    Ok(format!(
        "### Against a Lua loop\n\n\
         Microseconds per key, the median of {round_count} turns, in filters for {} keys that start \
         with {}. Inserts say which keys are new. Half the lookups hit. The loop runs over a classic \
         filter: one cached script takes the whole batch, with offsets from the client, and a lookup \
         stops at the first clear bit.\n\n{table}",
        thousands(CAPACITY),
        thousands(PRESENT),
    ))
}
