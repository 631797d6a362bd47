//! From a header's parameters and a file's sections to each kind of filter.
//!
//! Every check of a header's meaning is here, so that loading, viewing and verifying agree.

use alloc::vec::Vec;
use core::slice;

use super::view::View;
use crate::engine::{Overflow, PLANES};
use crate::filter::{Clock, Counting, Plain, Scalable, Static, Window};
use crate::format::{Cause, Envelope, Kind};
use crate::sizing::{Choice, Config, LINE_WORDS, Layout, Schedule, Shape};
use crate::storage::{Bytes, Table};

/// A header stores a layout, and a choice of layouts, as its index in these lists.
pub(super) const LAYOUTS: [Layout; 3] = [Layout::Lines, Layout::Classic, Layout::Split];
pub(super) const CHOICES: [Choice; 6] = [
    Choice::Only(Layout::Lines),
    Choice::Only(Layout::Classic),
    Choice::Only(Layout::Split),
    Choice::Fastest,
    Choice::Smallest,
    Choice::FewestReads,
];

/// What the filter is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// The sections are not read here, and need not hold their bytes yet.
    Lookups,
    /// The sections are whole and checked.
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    Changes,
}

/// The filter that `envelope` describes, with one of `sections` for each that it lists.
pub(super) fn parse<M: Bytes>(
    envelope: &Envelope,
    sections: Vec<M>,
    purpose: Use,
) -> Result<View<M>, Cause> {
    let mut parser = Parser {
        envelope,
        parameters: envelope.parameters.iter(),
        lengths: envelope.sections.iter(),
        sections: sections.into_iter(),
    };
    let view = match envelope.kind {
        Kind::Plain => View::Plain(Plain::new(parser.only_table(1)?)),
        Kind::Scalable => View::Scalable(parser.scalable()?),
        Kind::Counting => View::Counting(parser.counting(purpose)?),
        Kind::Window => View::Window(parser.window()?),
        Kind::Static => View::Static(parser.ribbon()?),
    };
    ensure(parser.parameters.len() == 0 && parser.lengths.len() == 0)?;
    Ok(view)
}

fn ensure(is_possible: bool) -> Result<(), Cause> {
    is_possible.then_some(()).ok_or_else(Cause::impossible)
}

struct Parser<'a, M> {
    envelope: &'a Envelope,
    parameters: slice::Iter<'a, u64>,
    lengths: slice::Iter<'a, u64>,
    sections: alloc::vec::IntoIter<M>,
}

impl<M: Bytes> Parser<'_, M> {
    fn scalable(&mut self) -> Result<Scalable<M>, Cause> {
        let stages = (0..self.lengths.len()).map(|_| self.table(1));
        let stages: Vec<_> = stages.collect::<Result<_, _>>()?;
        let first = stages.first().ok_or_else(Cause::impossible)?;
        let goal = self.envelope.goal.ok_or_else(Cause::impossible)?;
        let mut config = Config::chosen(goal, self.choice(first)?);
        if self.envelope.version > 1
            && let factor @ 1.. = self.word()?
        {
            config = config.growth(factor.try_into().map_err(|_| Cause::impossible())?);
        }
        let config = config.first_share(match self.envelope.version {
            1 | 2 => Schedule::UNSTORED_SHARE,
            _ => f64::from_bits(self.word()?),
        });
        let chain = Scalable::new(&config, stages, self.envelope.item_count);
        let chain = chain.map_err(|_| Cause::impossible())?;
        // The next stage is sized from the capacity, so a false one could make an insert allocate
        // gigabytes.
        ensure(chain.stages.iter().all(|stage| {
            (stage.goal).is_some_and(|goal| stage.shape.bit_count() as f64 >= goal.least_bits())
        }))?;
        Ok(chain)
    }

    fn counting(&mut self, purpose: Use) -> Result<Counting<M>, Cause> {
        let table = self.only_table(PLANES)?;
        let stored = match self.envelope.version {
            1 => None,
            _ => Some(self.section(|length| length % 16 == 0)?),
        };
        let overflow = match (purpose, stored) {
            (Use::Lookups, _) => Overflow::default(),
            (Use::Changes, None) => Overflow::unknown::<LINE_WORDS>(&table.cells),
            (Use::Changes, Some(stored)) => {
                let (pairs, _) = stored.as_chunks::<8>().0.as_chunks::<2>();
                Overflow(
                    pairs
                        .iter()
                        .map(|pair| pair.map(u64::from_le_bytes).into())
                        .collect(),
                )
            }
        };
        Ok(Counting::new(table, overflow))
    }

    fn window(&mut self) -> Result<Window<M>, Cause> {
        let tables = [self.table(1)?, self.table(1)?, self.table(1)?];
        let clock = Clock::from_words([self.word()?, self.word()?, self.word()?, self.word()?]);
        let goal = self.envelope.goal.filter(|goal| goal.budget().is_ok());
        let (clock, goal) = clock.zip(goal).ok_or_else(Cause::impossible)?;
        ensure(tables.iter().all(|table| table.shape == tables[0].shape))?;
        let choice = self.choice(&tables[0])?;
        let window = Window::new(tables, clock, goal, choice);
        ensure(window.inserts() == self.envelope.item_count)?;
        Ok(window)
    }

    fn ribbon(&mut self) -> Result<Static<M>, Cause> {
        let goal = self.envelope.goal.ok_or_else(Cause::impossible)?;
        ensure(goal.capacity == self.envelope.item_count)?;
        let lengths = self.envelope.sections[..].try_into();
        Ok(Static {
            goal,
            lengths: lengths.map_err(|_| Cause::impossible())?,
            directory: self.section(|length| length > 0 && length % Static::ENTRY_BYTES == 0)?,
            // A key takes at least a bit.
            blocks: self.section(|length| 8 * length >= goal.capacity)?,
        })
    }

    /// How future tables choose their layout. In a version 1 file they take that of the `first`.
    fn choice(&mut self, first: &Table<M>) -> Result<Choice, Cause> {
        match self.envelope.version {
            1 => Ok(Choice::Only(first.shape.layout())),
            _ => from_code("layout choice", self.word()?, &CHOICES),
        }
    }

    fn only_table(&mut self, cell_bits: u64) -> Result<Table<M>, Cause> {
        let table = self.table(cell_bits)?;
        ensure(table.item_count == self.envelope.item_count)?;
        Ok(table)
    }

    fn table(&mut self, cell_bits: u64) -> Result<Table<M>, Cause> {
        let (first, bit_count, item_count) = (self.word()?, self.word()?, self.word()?);
        let (layout, hash_count) = (first & 0xffff_ffff, (first >> 32) as u32);
        let layout = from_code("layout", layout, &LAYOUTS)?;
        let shape = Shape::new(layout, bit_count, hash_count).map_err(Cause::damaged)?;
        ensure((shape.bit_count(), shape.hash_count()) == (bit_count, hash_count))?;
        ensure(layout != Layout::Split || self.envelope.version > 1)?;
        Ok(Table {
            shape,
            goal: self.envelope.goal,
            item_count,
            cells: self.section(|length| length == shape.byte_count() * cell_bits)?,
        })
    }

    fn section(&mut self, fits: impl FnOnce(u64) -> bool) -> Result<M, Cause> {
        ensure(self.lengths.next().is_some_and(|&length| fits(length)))?;
        self.sections.next().ok_or_else(Cause::impossible)
    }

    fn word(&mut self) -> Result<u64, Cause> {
        self.parameters
            .next()
            .copied()
            .ok_or_else(Cause::impossible)
    }
}

fn from_code<T: Copy>(what: &str, code: u64, all: &[T]) -> Result<T, Cause> {
    let known = usize::try_from(code).ok().and_then(|code| all.get(code));
    known.copied().ok_or_else(|| Cause::unsupported(what, code))
}
