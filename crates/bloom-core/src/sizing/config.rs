//! What the user asks of a filter.

use core::time::Duration;

use super::goal::{Choice, Goal};
use super::shape::{Layout, Shape};
use crate::error::Error;
use crate::hash::HashStrategy;
use crate::key::{KeyRules, KeySource, Rules};

/// A filter's size and key rules. One `Config` serves every kind of filter.
///
/// It is checked when a filter is made from it, or by [`shape`](Self::shape), which also says what
/// it will cost:
///
/// ```
/// use bloom_core::Config;
///
/// let config = Config::new(1_000_000_000, 0.01).ignore_case();
/// assert_eq!(config.shape()?.byte_count() / 1_000_000, 1_316);
/// assert_eq!(config.compact().shape()?.byte_count() / 1_000_000, 1_199);
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Config {
    sizing: Sizing,
    pub(crate) rules: Rules,
    source: KeySource,
    growth: Option<u32>,
    first_share: f64,
    window: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sizing {
    Ceiling(Goal, Choice),
    Textbook(Goal),
    Exact { bits: u64, hashes: u32 },
    Settled(Shape, Option<Goal>),
}

impl Config {
    /// Room for `capacity` distinct keys, with `rate` as a ceiling on false positives: given a
    /// sound strategy, at least 99 filters in 100 are under it when they reach capacity.
    ///
    /// The layout is the fastest that is within 12% of the textbook size from a million keys, or
    /// 17% from 10,000. It never depends on the CPU, but a later release may choose another.
    #[inline]
    pub fn new(capacity: u64, rate: f64) -> Self {
        Self::chosen(Goal::new(capacity, rate), Choice::Fastest)
    }

    /// Like [`new`](Self::new), but in the [classic layout](Layout::Classic).
    pub fn classic(capacity: u64, rate: f64) -> Self {
        Self::new(capacity, rate).layout(Layout::Classic)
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

    /// All the settings of `filter`, its layout and size included, so that the two can merge.
    pub fn like(filter: impl Into<Self>) -> Self {
        filter.into()
    }

    /// Takes the smallest layout rather than the fastest. That saves up to a tenth of the memory,
    /// and is several times slower. An [`exact`](Self::exact) size stays as it is.
    pub fn compact(self) -> Self {
        self.choose(Choice::Smallest)
    }

    /// Takes the layout with the fewest memory reads for each key that is within 25% of the textbook
    /// size. That speeds up a large filter with a low rate. An [`exact`](Self::exact) size stays as
    /// it is.
    pub fn fast(self) -> Self {
        self.choose(Choice::FewestReads)
    }

    /// Takes this layout, whatever it costs. An [`exact`](Self::exact) size stays as it is.
    pub fn layout(self, layout: Layout) -> Self {
        self.choose(Choice::Only(layout))
    }

    /// Gives each stage of a scalable filter `factor` times the capacity of the one before, from 1
    /// to 32,768. By default each stage doubles the capacity of the whole. Other kinds ignore it.
    pub fn growth(mut self, factor: u32) -> Self {
        self.growth = Some(factor);
        self
    }

    /// Gives the first stage of a scalable filter this share of the rate, above 0 and below 1. The
    /// default of a half suits a first capacity near the truth. A smaller share makes the first stage
    /// larger, and the later ones slightly smaller. Other kinds ignore it.
    pub fn first_share(mut self, share: f64) -> Self {
        self.first_share = share;
        self
    }

    /// Sets the window, for code that chooses the kind of filter at run time. Only a window filter
    /// has one.
    pub fn window(mut self, length: Duration) -> Self {
        self.window = Some(length);
        self
    }

    /// Makes texts that differ only in case or in Unicode composition one key: `STRASSE` and
    /// `straße`, or `é` as one code point and as two. Bytes that are not UTF-8 keep their case.
    /// This needs the default feature `unicode`.
    pub fn ignore_case(self) -> Self {
        let mut rules = self.rules();
        rules.ignore_case = true;
        self.with_rules(rules)
    }

    /// Drops white space from both ends of each text. Bytes that are not UTF-8 lose ASCII white
    /// space too, so wrap binary keys in `Binary`.
    pub fn trim(mut self) -> Self {
        self.rules = self.rules.with_trim();
        self
    }

    /// Makes a text that spells a decimal integer (within `i128`) the same key as that integer, so
    /// `"42"` and `"042"` are `42u64`. Other texts stay texts.
    pub fn integers(mut self) -> Self {
        self.rules = self.rules.with_integers();
        self
    }

    /// Makes an integer or a UUID the same key as its canonical text, which for a UUID is in lower
    /// case with hyphens. `"42"` is then `42u64`, while `"042"`, `"+42"` and `"42.0"` stay texts.
    /// The command, the servers and Python turn this on for the filters that they make.
    pub fn canonical(mut self) -> Self {
        self.rules = self.rules.with_canonical();
        self
    }

    /// Records how the keys are chosen from rows or texts.
    pub fn with_source(self, source: KeySource) -> Self {
        Self { source, ..self }
    }

    /// Replaces all the key rules.
    pub fn with_rules(self, rules: KeyRules) -> Self {
        let rules = Rules::new(rules);
        Self { rules, ..self }
    }

    /// Allows for the [width of `strategy`'s hash](HashStrategy::hash_bits), as every filter does
    /// when it is made. Call it to learn the cost beforehand if that is under 64 bits.
    pub fn for_strategy(self, strategy: &impl HashStrategy) -> Self {
        let hash_bits = strategy.hash_bits().clamp(1, u64::BITS);
        let fit = |goal| Goal { hash_bits, ..goal };
        let sizing = match self.sizing {
            Sizing::Ceiling(goal, choice) => Sizing::Ceiling(fit(goal), choice),
            Sizing::Textbook(goal) => Sizing::Textbook(fit(goal)),
            // The size was copied from a filter with a wider hash. The two cannot merge anyway, so
            // this one is sized afresh.
            Sizing::Settled(shape, Some(goal)) if hash_bits < goal.hash_bits => {
                Sizing::Ceiling(fit(goal), Choice::Only(shape.layout))
            }
            Sizing::Settled(shape, goal) => Sizing::Settled(shape, goal.map(fit)),
            exact @ Sizing::Exact { .. } => exact,
        };
        Self { sizing, ..self }
    }

    /// How the keys are chosen, if that is recorded.
    #[inline]
    pub fn source(&self) -> KeySource {
        self.source
    }

    /// The key rules.
    #[inline]
    pub fn rules(&self) -> KeyRules {
        self.rules.get()
    }

    /// The capacity asked for, unless the size is [`exact`](Self::exact).
    pub fn capacity(&self) -> Option<u64> {
        self.goal().map(|goal| goal.capacity)
    }

    /// The rate asked for, unless the size is [`exact`](Self::exact).
    pub fn rate(&self) -> Option<f64> {
        self.goal().map(|goal| goal.rate)
    }

    /// The [growth factor](Self::growth), if one was set.
    pub fn growth_factor(&self) -> Option<u32> {
        self.growth
    }

    /// The [window](Self::window), if one was set.
    pub fn window_length(&self) -> Option<Duration> {
        self.window
    }

    /// The shape of a plain filter made from this.
    ///
    /// # Errors
    ///
    /// If the rate is not between 0 and 1 or is below the digest floor, or a count is out of range.
    pub fn shape(&self) -> Result<Shape, Error> {
        self.rules().ensure_supported()?;
        match self.sizing {
            Sizing::Ceiling(goal, choice) => goal.shape(choice),
            Sizing::Textbook(goal) => goal.textbook_shape(),
            Sizing::Exact { bits, hashes } => Shape::new(Layout::Classic, bits, hashes),
            Sizing::Settled(shape, _) => Ok(shape),
        }
    }

    #[inline]
    pub(crate) fn chosen(goal: Goal, choice: Choice) -> Self {
        Self::sized(Sizing::Ceiling(goal, choice))
    }

    /// The size of a table that exists already.
    pub(crate) fn settled(shape: Shape, goal: Option<Goal>) -> Self {
        Self::sized(Sizing::Settled(shape, goal))
    }

    pub(super) fn first_stage_share(&self) -> f64 {
        self.first_share
    }

    pub(crate) fn goal(&self) -> Option<Goal> {
        match self.sizing {
            Sizing::Ceiling(goal, _) | Sizing::Textbook(goal) => Some(goal),
            Sizing::Exact { .. } => None,
            Sizing::Settled(_, goal) => goal,
        }
    }

    /// A goal that can be met and the layouts to meet it with, for kinds that size their own tables.
    pub(crate) fn ceiling(&self) -> Result<(Goal, Choice), Error> {
        self.rules().ensure_supported()?;
        let (goal, choice) = match self.sizing {
            Sizing::Ceiling(goal, choice) => (goal, choice),
            Sizing::Settled(shape, Some(goal)) => (goal, Choice::Only(shape.layout)),
            _ => return Err(Error::NeedsCapacity),
        };
        goal.budget().map(|_| (goal, choice))
    }

    /// These settings with a capacity of at least `keys`. An exact size stays as it is.
    pub(crate) fn with_room_for(self, keys: u64) -> Self {
        let Some(mut goal) = self.goal().filter(|goal| goal.capacity < keys) else {
            return self;
        };
        goal.capacity = keys;
        let sizing = match self.sizing {
            Sizing::Ceiling(_, choice) => Sizing::Ceiling(goal, choice),
            Sizing::Settled(shape, _) => Sizing::Ceiling(goal, Choice::Only(shape.layout)),
            _ => Sizing::Textbook(goal),
        };
        Self { sizing, ..self }
    }

    fn choose(self, choice: Choice) -> Self {
        let sizing = (self.goal()).map_or(self.sizing, |goal| Sizing::Ceiling(goal, choice));
        Self { sizing, ..self }
    }

    #[inline]
    fn sized(sizing: Sizing) -> Self {
        Self {
            sizing,
            rules: Rules::default(),
            source: KeySource::default(),
            growth: None,
            first_share: 0.5,
            window: None,
        }
    }
}

impl Default for Config {
    /// 10,000 keys at 1%.
    fn default() -> Self {
        Self::new(10_000, 0.01)
    }
}
