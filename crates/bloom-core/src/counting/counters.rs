//! Four-bit counters, one for each bit of a plain filter.

use alloc::vec::Vec;

use crate::kernel::{Cache, Kernel};
use crate::memory::{Line, Lines};
use crate::model::Goal;
use crate::pipeline::Visit;
use crate::probe::Probe;
use crate::{Error, Fill, Shape, Stats};

/// The bits of a counter. At capacity, fewer than one counter in 10^11 reaches 15 by chance.
pub(crate) const PLANES: u64 = 4;

/// The 512 counters of one line. Line `i` holds bit `i` of each, so that a probe's mask serves as
/// it is and one vector operation does a step of every count.
type Planes = [Line; PLANES as usize];

/// A counting filter without its strategy.
pub(crate) struct Counters {
    pub(crate) shape: Shape,
    pub(crate) goal: Option<Goal>,
    /// The [`Planes`] of each line of the shape in turn.
    pub(crate) lines: Lines,
    /// Inserts less removals.
    pub(crate) item_count: u64,
}

impl Counters {
    pub(crate) fn new(shape: Shape, goal: Option<Goal>) -> Result<Self, Error> {
        Ok(Self {
            shape,
            goal,
            lines: Lines::zeroed(shape.lines * PLANES)?,
            item_count: 0,
        })
    }

    /// Adds the counts of `other`, which has the same shape.
    pub(super) fn add(&mut self, other: &Self) {
        for (ours, theirs) in planes_mut(&mut self.lines)
            .iter_mut()
            .zip(planes(&other.lines))
        {
            add(ours, theirs);
        }
        self.item_count = self.item_count.saturating_add(other.item_count);
    }

    /// The lines of the plain filter that has the same keys.
    pub(super) fn plain_lines(&self) -> impl ExactSizeIterator<Item = Line> {
        planes(&self.lines).iter().map(nonzero)
    }

    pub(super) fn stats(&self) -> Stats {
        let mut fill = Fill::of(self.shape, self.goal);
        fill.add_lines(self.plain_lines());
        Stats {
            byte_count: self.shape.byte_count() * PLANES,
            ..fill.stats(self.item_count)
        }
    }
}

impl Clone for Counters {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.shape, self.goal).unwrap_or_else(|error| panic!("{error}"));
        copy.lines.copy_from_slice(&self.lines);
        copy.item_count = self.item_count;
        copy
    }
}

#[inline(always)]
fn planes(lines: &[Line]) -> &[Planes] {
    lines.as_chunks().0
}

#[inline(always)]
fn planes_mut(lines: &mut [Line]) -> &mut [Planes] {
    lines.as_chunks_mut().0
}

#[inline(always)]
fn nonzero(&[ones, twos, fours, eights]: &Planes) -> Line {
    ones | twos | fours | eights
}

#[inline(always)]
fn saturated(&[ones, twos, fours, eights]: &Planes) -> Line {
    ones & twos & fours & eights
}

/// Adds counter to counter, and stops at 15.
fn add(counters: &mut Planes, others: &Planes) {
    let mut carry = Line::default();
    for (plane, &other) in counters.iter_mut().zip(others) {
        let sum = *plane ^ other;
        (*plane, carry) = (sum ^ carry, (*plane & other) | (sum & carry));
    }
    for plane in counters {
        *plane = *plane | carry;
    }
}

/// Whether a probe's counters are all above zero.
pub(super) struct Test<'a>(pub(super) &'a [Line]);

impl Visit for Test<'_> {
    const READS_ONLY: bool = true;
    const LINES: u64 = PLANES;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        for plane in 0..PLANES {
            into.prefetch(
                self.0
                    .as_ptr()
                    .wrapping_add((line * PLANES + plane) as usize),
            );
        }
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        kernel.test(
            &nonzero(&planes(self.0)[probe.line as usize]),
            probe.pattern,
        )
    }
}

/// Raises a probe's counters, except for those that are saturated.
pub(super) struct Increment<'a, const ANSWERS: bool>(pub(super) &'a mut [Line]);

impl<const ANSWERS: bool> Visit for Increment<'_, ANSWERS> {
    const READS_ONLY: bool = false;
    const ANSWERS: bool = ANSWERS;
    const LINES: u64 = PLANES;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.0).prefetch(line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let counters = &mut planes_mut(self.0)[probe.line as usize];
        let hit = kernel.test(&nonzero(counters), probe.pattern);
        let mut carry = Line::of(kernel, probe.pattern) & !saturated(counters);
        for plane in counters {
            (*plane, carry) = (*plane ^ carry, *plane & carry);
        }
        hit
    }
}

/// Lowers a probe's counters if all are above zero, except for those that are saturated.
pub(super) struct Decrement<'a>(pub(super) &'a mut [Line]);

impl Visit for Decrement<'_> {
    const READS_ONLY: bool = false;
    const LINES: u64 = PLANES;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.0).prefetch(line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let counters = &mut planes_mut(self.0)[probe.line as usize];
        let hit = kernel.test(&nonzero(counters), probe.pattern);
        if hit {
            let mut borrow = Line::of(kernel, probe.pattern) & !saturated(counters);
            for plane in counters {
                (*plane, borrow) = (*plane ^ borrow, !*plane & borrow);
            }
        }
        hit
    }
}

/// Holds a key's probes back until the last, and then decrements all of them or none.
pub(super) struct DecrementAll<'a> {
    lines: &'a mut [Line],
    /// A place for each of a key's probes.
    held: Vec<Probe>,
    probes_made: usize,
    all_hit: bool,
}

impl<'a> DecrementAll<'a> {
    pub(super) fn new(lines: &'a mut [Line], shape: &Shape) -> Self {
        Self {
            lines,
            held: alloc::vec![Probe { line: 0, pattern: 0 }; shape.probes as usize],
            probes_made: 0,
            all_hit: true,
        }
    }
}

impl Visit for DecrementAll<'_> {
    const READS_ONLY: bool = false;
    const LINES: u64 = PLANES;

    #[inline(always)]
    fn prefetch(&self, line: u64, into: Cache) {
        Test(self.lines).prefetch(line, into);
    }

    #[inline(always)]
    fn visit(&mut self, kernel: impl Kernel, probe: Probe) -> bool {
        let hit = Test(self.lines).visit(kernel, probe);
        self.all_hit &= hit;
        self.held[self.probes_made] = probe;
        self.probes_made += 1;
        if self.probes_made == self.held.len() {
            if self.all_hit {
                for &probe in &self.held {
                    Decrement(self.lines).visit(kernel, probe);
                }
            }
            (self.probes_made, self.all_hit) = (0, true);
        }
        hit
    }
}
