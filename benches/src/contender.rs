//! A strategy in the report, whether from our table or from the user's program.

use std::sync::Arc;

use bloom_core::HashStrategy;
use bloom_strategies::{Entry, Visitor};

use crate::measure::Timed;
use crate::record::About;

/// The default, a small one, and one with bits set throughout.
pub(crate) const SEEDS: [u64; 3] = [0, 1, 0x9e37_79b9_7f4a_7c15];

/// A strategy for the tests that are not timed.
pub(crate) type Strategy = Arc<dyn HashStrategy + Send + Sync>;

pub(crate) struct Contender {
    pub about: About,
    /// One for each seed. All but the stress tests use only the first.
    pub seeded: Vec<Strategy>,
    /// The strategy under each seed that has one bit set, with that seed.
    pub reseeded: Vec<(u64, Strategy)>,
    pub timed: Box<dyn Timed>,
}

impl Contender {
    pub(crate) fn ours(entry: &Entry) -> Self {
        let contender = Self {
            about: About {
                name: entry.name().into(),
                description: entry.description().into(),
                weakness: entry.weakness().map(Into::into),
                is_default: entry.name() == bloom_strategies::DEFAULT,
                is_users: false,
            },
            seeded: vec![Arc::new(entry.strategy())],
            reseeded: Vec::new(),
            timed: entry.visit(Compile),
        };
        match entry.max_seed() {
            0 => contender,
            mask => contender
                .with_seeds(|seed| entry.with_seed(seed & mask).expect("it was cut to fit")),
        }
    }

    pub(crate) fn users<S>(strategy: S, description: &str) -> Self
    where
        S: HashStrategy + Clone + Send + Sync + 'static,
    {
        Self {
            about: About {
                name: strategy.name().into(),
                description: description.into(),
                is_users: true,
                ..About::default()
            },
            seeded: vec![Arc::new(strategy.clone())],
            reseeded: Vec::new(),
            timed: Box::new(strategy),
        }
    }

    pub(crate) fn with_seeds<S>(mut self, with_seed: impl Fn(u64) -> S) -> Self
    where
        S: HashStrategy + Send + Sync + 'static,
    {
        let with_seed = |seed| Arc::new(with_seed(seed)) as Strategy;
        self.seeded = SEEDS.map(with_seed).into();
        let seeds = (0..u64::BITS).map(|bit| 1 << bit);
        // A strategy may take a narrow seed, as long as it says which seed it then has.
        let is_taken =
            |(seed, other): &(u64, Strategy)| *seed == 1 || other.seed() != self.seeded[0].seed();
        self.reseeded = seeds
            .map(|seed| (seed, with_seed(seed)))
            .filter(is_taken)
            .collect();
        self
    }

    pub(crate) fn strategy(&self) -> &Strategy {
        &self.seeded[0]
    }
}

/// Gives a strategy of the table its own timing loops.
struct Compile;

impl Visitor for Compile {
    type Output = Box<dyn Timed>;

    fn visit<S: HashStrategy + Clone + 'static>(self, strategy: S) -> Self::Output {
        Box::new(strategy)
    }
}
