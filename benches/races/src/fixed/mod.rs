//! The static filter beside `xorf`, `pleat` and `sux`: size, building on one thread, and lookups.

mod contestants;

use std::cell::OnceCell;

use anyhow::{Result, ensure};
use bench_kit::{keys, seconds, thousands};

use crate::{Race, Row};
use contestants::{Built, Contestant, Field};

/// Enough that a turn's cache misses are not those of the turn before.
const QUERIES: usize = 1_000_000;

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let large = keys::integers(race.size(30_000_000, 30_000), 1);
    let cached = &large[..race.size(200_000, 2_000)];
    for field in contestants::fields() {
        let is_headline = field.bits == 8;
        for count in [10_000, race.size(1_000_000, 20_000)] {
            race.time(size(&field, &large[..count]).headline(is_headline))?;
        }

        let heat = Heat::new(&field, cached);
        race.time(heat.single_lookups().headline(is_headline))?;

        let heat = Heat::new(&field, &large);
        race.time(heat.builds().headline(is_headline))?;
        race.time(heat.single_lookups().headline(is_headline))?;
        race.time(heat.batch_lookups().headline(is_headline))?;
    }
    Ok(())
}

fn title(work: &str, field: &Field, keys: &[u64]) -> String {
    let count = thousands(keys.len() as u64);
    format!("{work}, {count} keys, {} bits", field.bits)
}

fn size<'a>(field: &'a Field, keys: &'a [u64]) -> Row<'a> {
    let row = Row::new(title("Size", field, keys), "bits a key").rounds(1);
    field.contestants.iter().fold(row, |row, contestant| {
        let bits = || Ok(8.0 * (contestant.build)(keys)?.bytes() as f64 / keys.len() as f64);
        row.enter(contestant.side, contestant.name, bits)
    })
}

/// One set of keys, with each contestant's filter of them once it has been built.
struct Heat<'a> {
    field: &'a Field,
    keys: &'a [u64],
    filters: Vec<OnceCell<Box<dyn Built>>>,
    /// Present and absent keys, half of each, in a random order.
    queries: Vec<u64>,
}

impl<'a> Heat<'a> {
    fn new(field: &'a Field, keys: &'a [u64]) -> Self {
        let half = (QUERIES / 2).min(5 * keys.len());
        let mut queries = keys::integers(half, 2);
        queries.extend(keys.iter().cycle().take(half));
        keys::shuffle(&mut queries, 3);
        Self {
            field,
            keys,
            filters: field.contestants.iter().map(|_| OnceCell::new()).collect(),
            queries,
        }
    }

    fn entries(&self) -> impl Iterator<Item = (&Contestant, &OnceCell<Box<dyn Built>>)> {
        self.field.contestants.iter().zip(&self.filters)
    }

    fn builds(&self) -> Row<'_> {
        let row = Row::new(title("Build", self.field, self.keys), "ns a key").rounds(2);
        self.entries().fold(row, |row, (contestant, kept)| {
            row.enter(contestant.side, contestant.name, || {
                let (elapsed, filter) = seconds(|| (contestant.build)(self.keys));
                let filter = filter?;
                kept.get_or_init(|| filter);
                Ok(elapsed * 1e9 / self.keys.len() as f64)
            })
        })
    }

    fn single_lookups(&self) -> Row<'_> {
        self.lookups("Single lookups", |filter, keys| filter.one_by_one(keys))
    }

    fn batch_lookups(&self) -> Row<'_> {
        self.lookups("Batch lookups", |filter, keys| filter.batch(keys))
    }

    fn lookups(&self, work: &str, count_hits: fn(&dyn Built, &[u64]) -> usize) -> Row<'_> {
        let row = Row::new(title(work, self.field, self.keys), "ns a key");
        self.entries().fold(row, |row, (contestant, kept)| {
            row.enter(contestant.side, contestant.name, move || {
                let filter = match kept.get() {
                    Some(filter) => filter,
                    None => (contestant.build)(self.keys).map(|new| kept.get_or_init(|| new))?,
                };
                let (elapsed, hits) = seconds(|| count_hits(filter.as_ref(), &self.queries));
                let half = self.queries.len() / 2;
                ensure!(hits >= half, "a key was lost");
                let rate = (hits - half) as f64 / half as f64;
                ensure!(rate < 0.01, "{rate} of the absent keys were found");
                let note = format!("{:.4}% false positives", 100.0 * rate);
                Ok((elapsed * 1e9 / self.queries.len() as f64, note))
            })
        })
    }
}
