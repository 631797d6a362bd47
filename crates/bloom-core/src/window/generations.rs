//! The tables of a window filter: one for each of the last three periods of half a window.
//!
//! A key goes into the table of its period, which is dropped once two more have passed. So it stays
//! for at least a window and at most one and a half.

use core::time::Duration;

use crate::kernel::{Cache, Kernel};
use crate::memory::Line;
use crate::model::Goal;
use crate::pipeline::Visit;
use crate::probe::Probe;
use crate::table::{Table, Test};
use crate::{Error, Fill, Shape, Stats};

use super::clock::Clock;

pub(crate) const GENERATIONS: usize = 3;

/// A window filter without its strategy.
#[derive(Clone)]
pub(crate) struct Generations {
    /// The distinct keys in a window, and the rate of the whole.
    pub(crate) goal: Goal,
    pub(crate) clock: Clock,
    /// The period of the first table. The clock may be past it, as only inserts empty old tables.
    pub(crate) period: u64,
    /// Newest first, all of one shape.
    pub(crate) tables: [Table; GENERATIONS],
}

/// Each table has room for a whole window's keys, since they may come in one burst. Half the rate
/// is enough: two neighbours span one window, so together they pass no more than one full table.
pub(super) fn table_shape(goal: Goal) -> Result<Shape, Error> {
    goal.budget()?;
    let rate = goal.rate / 2.0;
    Goal { rate, ..goal }.shape()
}

impl Generations {
    pub(super) fn new(goal: Goal, clock: Clock) -> Result<Self, Error> {
        let shape = table_shape(goal)?;
        let table = || Table::new(shape, None);
        Ok(Self {
            goal,
            clock,
            period: 0,
            tables: [table()?, table()?, table()?],
        })
    }

    pub(super) fn set_time(&mut self, time: Duration) -> Result<(), Error> {
        // A reading of the system's clock that no key depends on must not keep a replay from starting.
        if !self.clock.is_supplied && self.tables.iter().all(|table| table.item_count == 0) {
            self.clock = Clock::new(self.clock.window, time)?;
            self.period = self.clock.latest_period();
        }
        self.clock.supply(time)
    }

    #[inline(always)]
    pub(super) fn shape(&self) -> Shape {
        self.tables[0].shape
    }

    /// The tables that have not expired.
    #[inline]
    fn live(&self) -> &[Table] {
        let expired = self
            .clock
            .periods_since(self.period)
            .min(GENERATIONS as u64);
        &self.tables[..GENERATIONS - expired as usize]
    }

    /// Looks keys up as of now.
    #[inline(always)]
    pub(super) fn finder(&self) -> impl Visit {
        Find {
            tally: Tally::new(&self.tables[0].shape, self.live().len()),
            tables: self.tables.each_ref().map(|table| &*table.lines),
        }
    }

    /// Inserts `keys` keys as of now.
    #[inline(always)]
    pub(super) fn inserter<const ANSWERS: bool>(&mut self, keys: usize) -> impl Visit {
        let periods = self.clock.periods_since(self.period);
        if periods > 0 {
            self.turn(periods);
        }
        let [newest, middle, oldest] = &mut self.tables;
        newest.count(keys as u64);
        Insert::<ANSWERS> {
            tally: Tally::new(&newest.shape, GENERATIONS),
            newest: &mut newest.lines,
            older: [&middle.lines, &oldest.lines],
        }
    }

    #[cold]
    fn turn(&mut self, periods: u64) {
        for _ in 0..periods.min(GENERATIONS as u64) {
            self.tables.rotate_right(1);
            // An unused table may not even have its pages yet.
            if self.tables[0].item_count > 0 {
                self.tables[0].clear();
            }
        }
        self.period += periods;
    }

    pub(super) fn item_count(&self) -> u64 {
        let counts = self.live().iter().map(|table| table.item_count);
        counts.fold(0, u64::saturating_add)
    }

    pub(super) fn stats(&self) -> Stats {
        let (shape, live) = (self.shape(), self.live());
        let stats_of = |subset: u32, start: Line, combine: fn(Line, Line) -> Line| {
            let chosen = (0..live.len()).filter(|index| subset >> index & 1 == 1);
            let line = |line| {
                let lines = chosen.clone().map(|index| live[index].lines[line]);
                lines.fold(start, combine)
            };
            let mut fill = Fill::of(shape, Some(self.goal));
            fill.add_lines((0..shape.lines as usize).map(line));
            fill.stats(0)
        };
        let subsets = 1..1u32 << live.len();
        // A key that keeps coming is in every table, with the same false positives. Inclusion and
        // exclusion count those once: what passes several tables passes the bits that they share.
        let rates = subsets.clone().map(|subset| {
            let rate = stats_of(subset, !Line::default(), |a, b| a & b).estimated_rate;
            if subset.count_ones() % 2 == 1 {
                rate
            } else {
                -rate
            }
        });
        let estimated_rate = rates.fold(0.0, |sum, rate| sum + rate).clamp(0.0, 1.0);
        let item_count = self.item_count();
        let set_bits = live.iter().map(|table| table.stats().set_bit_count);
        Stats {
            bit_count: shape.bit_count() * GENERATIONS as u64,
            set_bit_count: set_bits.sum(),
            byte_count: shape.byte_count() * GENERATIONS as u64,
            item_count,
            estimated_rate,
            is_full: item_count > self.goal.capacity && estimated_rate > self.goal.rate,
            ..stats_of(subsets.end - 1, Line::default(), |a, b| a | b)
        }
    }
}

/// Follows a key through its probes, all of which must hit in one and the same table.
/// A set of tables has bit `i` for table `i`.
struct Tally {
    probes: u32,
    probes_made: u32,
    live: u32,
    /// The live tables in which the key has not yet missed.
    holding: u32,
}

impl Tally {
    #[inline(always)]
    fn new(shape: &Shape, live_tables: usize) -> Self {
        let live = (1 << live_tables) - 1;
        Self {
            probes: shape.probes,
            probes_made: 0,
            live,
            holding: live,
        }
    }

    /// Takes one probe's hits, and says whether a table may still hold the key.
    #[inline(always)]
    fn add(&mut self, [newest, middle, oldest]: [bool; GENERATIONS]) -> bool {
        if self.probes == 1 && self.live == 0b111 {
            return newest | middle | oldest;
        }
        let hits = u32::from(newest) | u32::from(middle) << 1 | u32::from(oldest) << 2;
        let holding = self.holding & hits;
        (self.probes_made, self.holding) = if self.probes_made + 1 == self.probes {
            (0, self.live)
        } else {
            (self.probes_made + 1, holding)
        };
        holding != 0
    }
}

struct Find<'a> {
    tally: Tally,
    tables: [&'a [Line]; GENERATIONS],
}

impl Visit for Find<'_> {
    /// The tally must see every probe to know where the next key starts.
    const READS_ONLY: bool = false;
    const IS_BARE: bool = true;
    const LINES: u64 = GENERATIONS as u64;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        self.tables
            .iter()
            .for_each(|table| Test(table).prefetch(line, into));
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let [newest, middle, oldest] = self.tables;
        self.tally.add([
            Test(newest).visit(kernel, probe),
            Test(middle).visit(kernel, probe),
            Test(oldest).visit(kernel, probe),
        ])
    }
}

struct Insert<'a, const ANSWERS: bool> {
    tally: Tally,
    newest: &'a mut [Line],
    older: [&'a [Line]; GENERATIONS - 1],
}

impl<const ANSWERS: bool> Visit for Insert<'_, ANSWERS> {
    const READS_ONLY: bool = false;
    const ANSWERS: bool = ANSWERS;
    const IS_BARE: bool = true;
    const LINES: u64 = if ANSWERS { GENERATIONS as u64 } else { 1 };

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.newest).prefetch(line, into);
        if ANSWERS {
            self.older
                .iter()
                .for_each(|table| Test(table).prefetch(line, into));
        }
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let hit = kernel.set(&mut self.newest[probe.line as usize], probe.pattern);
        let [middle, oldest] = self.older;
        ANSWERS
            && self.tally.add([
                hit,
                Test(middle).visit(kernel, probe),
                Test(oldest).visit(kernel, probe),
            ])
    }
}
