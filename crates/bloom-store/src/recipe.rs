//! The settings of a filter that a client asks for.

use std::time::Duration;

use bloom_core::file::Kind;
use bloom_core::{Config, Error};
use bloom_strategies::{AnyFilter, AnyStrategy};

/// The log's version fixes the settings that a [`Recipe`] leaves open, so that a replay makes the
/// filter that the log's digests were made for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Edition {
    /// No key rules. A growing filter's first stage has a 32nd of the rate.
    Log2,
    /// The canonical key rule. A growing filter's first stage has half of the rate.
    Log3,
}

/// The settings of a new filter, which has the [canonical](Config::canonical) key rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    /// The new keys that the filter takes: in all, before it first grows, or in one window.
    pub capacity: u64,
    /// The ceiling on false positives.
    pub rate: f64,
    /// What the filter does as keys keep coming.
    pub form: Form,
}

/// What a filter does as keys keep coming.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It becomes full.
    Fixed,
    /// It adds a stage with this many times the capacity of the last.
    Growing(u32),
    /// It forgets keys after this long.
    Window(Duration),
}

impl Recipe {
    /// A filter whose stages double.
    pub const fn growing(capacity: u64, rate: f64) -> Self {
        Self {
            capacity,
            rate,
            form: Form::Growing(2),
        }
    }

    /// A large filter's pages are not touched yet, so the memory limit may be checked afterwards.
    pub(crate) fn make(self, edition: Edition, strategy: AnyStrategy) -> Result<AnyFilter, Error> {
        let first_share = match edition {
            Edition::Log2 => 1.0 / 32.0,
            Edition::Log3 => 0.5,
        };
        let config = Config::new(self.capacity, self.rate);
        let (kind, config) = match self.form {
            Form::Fixed => (Kind::Plain, Config::for_new_keys(self.capacity, self.rate)),
            Form::Growing(factor) => (
                Kind::Scalable,
                config.growth(factor).first_share(first_share),
            ),
            Form::Window(window) => (Kind::Window, config.window(window)),
        };
        let config = match edition {
            Edition::Log2 => config,
            Edition::Log3 => config.canonical(),
        };
        AnyFilter::new(kind, config, strategy)
    }
}
