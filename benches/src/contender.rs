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
    pub timed: Box<dyn Timed>,
}

impl Contender {
    pub(crate) fn ours(entry: &Entry) -> Self {
        let mut seeds = SEEDS.map(|seed| seed & entry.max_seed()).to_vec();
        seeds.dedup();
        let with_seed = |seed| Arc::new(entry.with_seed(seed).expect("it was cut to fit")) as _;
        Self {
            about: About {
                name: entry.name().into(),
                description: entry.description().into(),
                weakness: entry.weakness().map(Into::into),
                is_default: entry.name() == bloom_strategies::DEFAULT,
                is_users: false,
            },
            seeded: seeds.into_iter().map(with_seed).collect(),
            timed: entry.visit(Compile),
        }
    }

    pub(crate) fn users<S>(seeded: &[S], description: &str) -> Self
    where
        S: HashStrategy + Clone + Send + Sync + 'static,
    {
        Self {
            about: About {
                name: seeded[0].name().into(),
                description: description.into(),
                is_users: true,
                ..About::default()
            },
            seeded: seeded
                .iter()
                .map(|one| Arc::new(one.clone()) as _)
                .collect(),
            timed: Box::new(seeded[0].clone()),
        }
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
