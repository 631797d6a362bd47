//! What the user asks of a filter.

use crate::model::Goal;
use crate::{Error, HashStrategy, KeyRules, Layout, Shape};

/// A filter's size and key rules. One `Config` serves every kind of filter.
///
/// It is checked when a filter is made from it, or by [`shape`](Self::shape), which also says what
/// it will cost:
///
/// ```
/// use bloom_core::Config;
///
/// let shape = Config::new(1_000_000_000, 0.01).ignore_case().shape()?;
/// assert_eq!(shape.byte_count() / 1_000_000, 1_263);
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Config {
    sizing: Sizing,
    rules: KeyRules,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sizing {
    Ceiling(Goal),
    ClassicCeiling(Goal),
    Textbook(Goal),
    Exact { bits: u64, hashes: u32 },
    Settled(Shape, Option<Goal>),
}

impl Config {
    /// Room for `capacity` distinct keys, with `rate` as a ceiling on false positives: given a
    /// sound strategy, at least 99 filters in 100 are under it when they reach capacity.
    pub fn new(capacity: u64, rate: f64) -> Self {
        Self::sized(Sizing::Ceiling(Goal::new(capacity, rate)))
    }

    /// Like [`new`](Self::new), but in the classic layout at every rate: up to a tenth smaller,
    /// and several times slower.
    pub fn classic(capacity: u64, rate: f64) -> Self {
        Self::sized(Sizing::ClassicCeiling(Goal::new(capacity, rate)))
    }

    /// The classic layout with `m = ceil(-n ln p / ln² 2)` bits and `k = round(m / n ln 2)` hashes.
    /// The rate is no ceiling here: about half of such filters exceed it.
    pub fn textbook(capacity: u64, rate: f64) -> Self {
        Self::sized(Sizing::Textbook(Goal::new(capacity, rate)))
    }

    /// The classic layout with exactly these counts (at most 256 hashes), and no capacity or rate.
    pub fn exact(bits: u64, hashes: u32) -> Self {
        Self::sized(Sizing::Exact { bits, hashes })
    }

    /// The shape, capacity, rate and key rules of `filter`, so that the two can merge.
    pub fn like(filter: impl Into<Self>) -> Self {
        filter.into()
    }

    /// Makes texts that differ only in case or in Unicode composition one key: `STRASSE` and
    /// `straße`, or `é` as one code point and as two. Bytes that are not UTF-8 keep their case.
    pub fn ignore_case(mut self) -> Self {
        self.rules.ignore_case = true;
        self
    }

    /// Drops white space from both ends of each text. Bytes that are not UTF-8 lose ASCII white
    /// space too, so leave this off for binary keys.
    pub fn trim(mut self) -> Self {
        self.rules.trim = true;
        self
    }

    /// Makes a text that spells a decimal integer (within `i128`) the same key as that integer, so
    /// `"42"` and `"042"` are `42u64`. Other texts stay texts.
    pub fn integers(mut self) -> Self {
        self.rules.integers = true;
        self
    }

    /// Replaces all the key rules.
    pub fn with_rules(self, rules: KeyRules) -> Self {
        Self { rules, ..self }
    }

    /// Allows for the [width of `strategy`'s hash](HashStrategy::hash_bits), as every filter does
    /// when it is made. Call it to learn the cost beforehand if that is under 64 bits.
    pub fn for_strategy(self, strategy: &impl HashStrategy) -> Self {
        let hash_bits = strategy.hash_bits().clamp(1, u64::BITS);
        let fit = |goal| Goal { hash_bits, ..goal };
        let sizing = match self.sizing {
            Sizing::Ceiling(goal) => Sizing::Ceiling(fit(goal)),
            Sizing::ClassicCeiling(goal) => Sizing::ClassicCeiling(fit(goal)),
            Sizing::Textbook(goal) => Sizing::Textbook(fit(goal)),
            // The size came from a filter with a wider hash, which this one cannot merge with.
            Sizing::Settled(shape, Some(goal)) if hash_bits < goal.hash_bits => {
                match shape.layout {
                    Layout::Lines => Sizing::Ceiling(fit(goal)),
                    Layout::Classic => Sizing::ClassicCeiling(fit(goal)),
                }
            }
            Sizing::Settled(shape, goal) => Sizing::Settled(shape, goal.map(fit)),
            exact @ Sizing::Exact { .. } => exact,
        };
        Self { sizing, ..self }
    }

    /// The key rules.
    pub fn rules(&self) -> KeyRules {
        self.rules
    }

    /// The capacity asked for, unless the size is [`exact`](Self::exact).
    pub fn capacity(&self) -> Option<u64> {
        self.goal().map(|goal| goal.capacity)
    }

    /// The rate asked for, unless the size is [`exact`](Self::exact).
    pub fn rate(&self) -> Option<f64> {
        self.goal().map(|goal| goal.rate)
    }

    /// The shape of a plain filter made from this, or the reason why none can be.
    pub fn shape(&self) -> Result<Shape, Error> {
        match self.sizing {
            Sizing::Ceiling(goal) => goal.shape(),
            Sizing::ClassicCeiling(goal) => goal.classic_shape(),
            Sizing::Textbook(goal) => goal.textbook_shape(),
            Sizing::Exact { bits, hashes } => Shape::new(Layout::Classic, bits, hashes),
            Sizing::Settled(shape, _) => Ok(shape),
        }
    }

    /// The configuration of a filter that exists already.
    pub(crate) fn settled(shape: Shape, goal: Option<Goal>, rules: KeyRules) -> Self {
        Self {
            sizing: Sizing::Settled(shape, goal),
            rules,
        }
    }

    pub(crate) fn goal(&self) -> Option<Goal> {
        match self.sizing {
            Sizing::Ceiling(goal) | Sizing::ClassicCeiling(goal) | Sizing::Textbook(goal) => {
                Some(goal)
            }
            Sizing::Exact { .. } => None,
            Sizing::Settled(_, goal) => goal,
        }
    }

    fn sized(sizing: Sizing) -> Self {
        Self {
            sizing,
            rules: KeyRules::default(),
        }
    }
}

impl Default for Config {
    /// 10,000 keys at 1%.
    fn default() -> Self {
        Self::new(10_000, 0.01)
    }
}
