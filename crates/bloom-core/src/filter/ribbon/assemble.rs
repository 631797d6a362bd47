//! From sorted points to a whole filter, a few shards at a time.

use alloc::vec::Vec;

use super::Static;
use super::plan::Plan;
use super::shard::{OVERREAD_BYTES, Place, Shard};
use super::solve::solve;
use crate::error::Error;
use crate::filter::distinct::fallible::{collect, reserve, with_capacity};
use crate::filter::distinct::{Distinct, work_on_all};
use crate::sizing::Goal;
use crate::storage::Memory;

impl Static {
    /// The filter of `digests`, whose number is the goal's capacity.
    pub(in crate::filter) fn build(goal: Goal, digests: Distinct) -> Result<Self, Error> {
        let mut assembly = Assembly::new(Plan::new(goal)?)?;
        digests.drain(|runs| {
            reserve(&mut assembly.points, runs.iter().map(Vec::len).sum())?;
            (runs.iter()).for_each(|run| assembly.points.extend_from_slice(run));
            // The next runs may bring more points for the last shard, so that shard waits.
            let last = assembly
                .points
                .last()
                .map(|&point| assembly.shard_of(point));
            last.map_or(Ok(()), |shard| assembly.solve_up_to(shard))
        })?;
        assembly.solve_up_to(assembly.plan.shard_count)?;
        assembly.blocks.truncate(assembly.used + OVERREAD_BYTES);
        Ok(Self {
            goal,
            lengths: [&assembly.directory, &assembly.blocks].map(|bytes| bytes.len() as u64),
            directory: assembly.directory,
            blocks: assembly.blocks,
        })
    }
}

struct Assembly {
    plan: Plan,
    /// The points received so far for the shards that are not yet solved.
    points: Vec<u64>,
    solved_shards: u64,
    directory: Memory,
    blocks: Memory,
    /// The bytes of `blocks` that are written.
    used: usize,
}

impl Assembly {
    fn new(plan: Plan) -> Result<Self, Error> {
        // A shard that needs a second try is a little larger, so allocate a margin.
        let expected = plan.expected_block_bytes()?;
        Ok(Self {
            plan,
            points: Vec::new(),
            solved_shards: 0,
            directory: Memory::zeroed(plan.directory_bytes())?,
            blocks: Memory::zeroed(expected + expected / 64)?,
            used: 0,
        })
    }

    fn shard_of(&self, point: u64) -> u64 {
        Place::of(point, self.plan.shard_count).shard
    }

    fn solve_up_to(&mut self, end: u64) -> Result<(), Error> {
        let (plan, mut rest) = (self.plan, &self.points[..]);
        let mut jobs = with_capacity((end - self.solved_shards) as usize)?;
        for shard in self.solved_shards..end {
            let points;
            (points, rest) = rest.split_at(rest.partition_point(|&p| self.shard_of(p) == shard));
            jobs.push((points, shard, None));
        }
        let taken = self.points.len() - rest.len();
        work_on_all(&mut jobs, taken, |(points, shard, solution)| {
            solve(points, plan, *shard).map(|found| *solution = Some(found))
        })?;
        for (shard, blocks) in collect(jobs.into_iter().map(|job| job.2))?
            .into_iter()
            .flatten()
        {
            self.append(shard, &blocks)?;
        }
        self.points.drain(..taken);
        Ok(())
    }

    fn append(&mut self, shard: Shard, blocks: &[u8]) -> Result<(), Error> {
        let (offset, end) = (self.used as u64, self.used + blocks.len());
        if offset > Shard::MAX_OFFSET {
            return Err(self.plan.goal.too_large());
        }
        if end + OVERREAD_BYTES > self.blocks.len() {
            let mut larger = Memory::zeroed((end + end / 8 + OVERREAD_BYTES) as u64)?;
            larger[..self.used].copy_from_slice(&self.blocks[..self.used]);
            self.blocks = larger;
        }
        self.blocks[self.used..end].copy_from_slice(blocks);
        let (entries, _) = self.directory.as_chunks_mut();
        entries[self.solved_shards as usize] = Shard { offset, ..shard }.to_bytes();
        (self.used, self.solved_shards) = (end, self.solved_shards + 1);
        Ok(())
    }
}
