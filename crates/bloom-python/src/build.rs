//! Making a filter with room for just the distinct keys of a batch.

use bloom_core::file::Kind;
use bloom_core::{Builder, Config, Digested, KeyTypes};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::prelude::*;

use crate::batch::{Batch, Gathered, Step, Target};
use crate::error::OrRaise;
use crate::keys::{Hasher, Keys};
use crate::pool;
use crate::shared::Shared;

/// The builder sorts on rayon's threads, so it gets its keys inside the pool, this many at a time.
const KEYS_AT_A_TIME: usize = 1 << 16;

/// The builder uses no threads for so few keys.
const FEW_KEYS: usize = 1 << 10;

pub(crate) fn build(
    kind: Kind,
    keys: &Bound<'_, PyAny>,
    config: Config,
    strategy: AnyStrategy,
) -> PyResult<AnyFilter> {
    let batch = Batch::of(keys, config.rules())?;
    let config = config.with_source(batch.frame.unwrap_or_default());
    let builder = Builder::with_config(config, strategy).or_raise()?;
    let digester = builder.digester().clone();
    let building = Shared::new(Building {
        builder: Some(builder),
        waiting: Gathered::new(Hasher::new(&digester, KeyTypes::default())),
        has_many: false,
    });
    batch.add_to(&building)?;
    building.write(keys.py(), |building| {
        if building.has_many || building.waiting.all.digests.len() > FEW_KEYS {
            pool::run(|| building.finish(kind))
        } else {
            building.finish(kind)
        }
    })
}

struct Building<'a> {
    /// `None` once the filter is built.
    builder: Option<Builder<AnyStrategy>>,
    waiting: Gathered<'a>,
    has_many: bool,
}

impl Building<'_> {
    fn hand_over_if_due(&mut self) -> PyResult<()> {
        if self.waiting.all.digests.len() < KEYS_AT_A_TIME {
            return Ok(());
        }
        self.has_many = true;
        pool::run(|| self.hand_over())
    }

    fn hand_over(&mut self) -> PyResult<()> {
        let builder = self.builder.as_mut().expect("no keys come after the build");
        let waiting: Digested = std::mem::take(&mut self.waiting.all);
        builder.insert_many(&waiting.typed());
        builder.ensure_ok().or_raise()
    }

    fn finish(&mut self, kind: Kind) -> PyResult<AnyFilter> {
        self.hand_over()?;
        let builder = self.builder.take().expect("it is built once");
        AnyFilter::build(kind, builder).or_raise()
    }
}

impl Target for Building<'_> {
    fn take(&mut self, keys: &Keys<'_>) -> PyResult<()> {
        self.waiting.take(keys)?;
        self.hand_over_if_due()
    }

    fn take_step(&mut self, step: &mut Step<'_>) -> PyResult<bool> {
        let is_taken = self.waiting.take_step(step)?;
        self.hand_over_if_due().map(|()| is_taken)
    }
}
