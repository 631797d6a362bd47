//! One row of the table.

use bloom_core::HashStrategy;

use crate::any::{AnyStrategy, Shared};

/// A strategy in [the table](crate::ALL).
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    name: &'static str,
    description: &'static str,
    weakness: Option<&'static str>,
    constructor: Constructor,
}

/// Work to compile once for each strategy, so that the hash can be inlined into it.
///
/// ```
/// use bloom_core::HashStrategy;
/// use bloom_strategies::{ALL, Visitor};
///
/// struct HashOf(&'static [u8]);
///
/// impl Visitor for HashOf {
///     type Output = u64;
///
///     fn visit<S: HashStrategy + Clone + 'static>(self, strategy: S) -> u64 {
///         strategy.hash(self.0)
///     }
/// }
///
/// for entry in ALL {
///     assert_eq!(entry.visit(HashOf(b"alice")), entry.strategy().hash(b"alice"));
/// }
/// ```
pub trait Visitor {
    /// What the work gives.
    type Output;

    /// Does the work with `strategy`.
    fn visit<S: HashStrategy + Clone + 'static>(self, strategy: S) -> Self::Output;
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Constructor {
    Unseeded(fn() -> Shared),
    Seed32(fn(u32) -> Shared),
    Seed64(fn(u64) -> Shared),
}

impl Entry {
    pub(crate) const fn new(
        name: &'static str,
        description: &'static str,
        constructor: Constructor,
    ) -> Self {
        Self {
            name,
            description,
            weakness: None,
            constructor,
        }
    }

    pub(crate) const fn baseline(mut self, weakness: &'static str) -> Self {
        self.weakness = Some(weakness);
        self
    }

    /// The name that users type and files record.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What the strategy is, in a few words.
    pub fn description(&self) -> &'static str {
        self.description
    }

    /// Why the strategy is only a baseline, as a clause to follow "because". `None` if it is sound.
    pub fn weakness(&self) -> Option<&'static str> {
        self.weakness
    }

    /// Whether the strategy is here only for comparison: filters that use it miss their rate.
    pub fn is_baseline(&self) -> bool {
        self.weakness.is_some()
    }

    /// The largest seed that the strategy takes: 0 if it takes none.
    pub fn max_seed(&self) -> u64 {
        match self.constructor {
            Constructor::Unseeded(_) => 0,
            Constructor::Seed32(_) => u32::MAX.into(),
            Constructor::Seed64(_) => u64::MAX,
        }
    }

    /// The strategy with the default seed, 0.
    pub fn strategy(&self) -> AnyStrategy {
        self.construct(0)
    }

    /// The seed must be at most [`max_seed`](Self::max_seed).
    pub(crate) fn construct(&self, seed: u64) -> AnyStrategy {
        let inner = match self.constructor {
            Constructor::Unseeded(new) => new(),
            Constructor::Seed32(new) => new(seed as u32),
            Constructor::Seed64(new) => new(seed),
        };
        AnyStrategy::around(inner, self.weakness)
    }
}
