//! A shape with its cells.

use core::ops::Deref;

use super::block::Block;
use super::memory::Memory;
use crate::error::Error;
use crate::sizing::{Config, Fill, Goal, Headroom, LINE_WORDS, Shape, Stats};

/// Memory that a filter can be read from: its own, a borrowed slice or a mapped file.
pub trait Bytes: Deref<Target = [u8]> {}

impl<M: Deref<Target = [u8]>> Bytes for M {}

/// What every kind of Bloom filter is made of. The cells are bits, counters or atomic words.
#[derive(Clone)]
pub(crate) struct Table<M = Memory> {
    pub(crate) shape: Shape,
    pub(crate) goal: Option<Goal>,
    pub(crate) item_count: u64,
    pub(crate) cells: M,
}

impl Table {
    /// An empty table with `cell_bits` bits for each bit of the shape.
    pub(crate) fn new(shape: Shape, goal: Option<Goal>, cell_bits: u64) -> Result<Self, Error> {
        Ok(Self {
            shape,
            goal,
            item_count: 0,
            cells: Memory::zeroed(shape.byte_count() * cell_bits)?,
        })
    }

    pub(crate) fn clear(&mut self) {
        self.cells.fill(0);
        self.item_count = 0;
    }
}

impl<M> Table<M> {
    #[inline(always)]
    pub(crate) fn count_one(&mut self) {
        self.item_count = self.item_count.wrapping_add(1);
    }

    #[inline(always)]
    pub(crate) fn count(&mut self, inserts: u64) {
        self.item_count = self.item_count.saturating_add(inserts);
    }

    pub(crate) fn config(&self) -> Config {
        Config::settled(self.shape, self.goal)
    }

    pub(crate) fn headroom(&self) -> Headroom {
        Headroom::new(self.goal.map(|goal| goal.capacity))
    }

    pub(crate) fn fill(&self) -> Fill {
        Fill::of(self.shape, self.goal)
    }

    /// The fill of the bits that `line` gives for each cache line of the shape in turn.
    pub(crate) fn fill_of(&self, mut line: impl FnMut(usize) -> Block<LINE_WORDS>) -> Fill {
        let (mut fill, mut run, lines) =
            (self.fill(), [Block::EMPTY; 64], self.shape.lines as usize);
        for start in (0..lines).step_by(run.len()) {
            let run = &mut run[..(lines - start).min(64)];
            for (index, slot) in (start..).zip(&mut *run) {
                *slot = line(index);
            }
            fill.add(bytemuck::cast_slice(run));
        }
        fill
    }

    pub(crate) fn map_cells<N>(self, convert: impl FnOnce(M) -> N) -> Table<N> {
        Table {
            shape: self.shape,
            goal: self.goal,
            item_count: self.item_count,
            cells: convert(self.cells),
        }
    }
}

impl<M: Bytes> Table<M> {
    pub(crate) fn is_clear(&self) -> bool {
        (Block::<LINE_WORDS>::all(&self.cells).iter()).all(|line| line.is_empty())
    }

    /// The statistics of a table of bits.
    pub(crate) fn stats(&self) -> Stats {
        let mut fill = self.fill();
        fill.add(&self.cells);
        fill.stats(self.item_count)
    }
}

/// Item counts may differ, since they include repeats.
impl<M: Bytes> PartialEq for Table<M> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && *self.cells == *other.cells
    }
}
