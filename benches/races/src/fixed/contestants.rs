//! Each static filter behind one interface, in its fastest set-up for one thread.
//!
//! The peers are given distinct keys and told nothing of repeats. Ours always looks for them.

use anyhow::{Result, anyhow};
use bloom_core::StaticFilter;
use bloom_rounds::Rounds;
use dsi_progress_logger::no_logs;
use mem_dbg::{MemSize, SizeFlags};
use pleat::filter::Ribbon;
use sux::{dict::VFilter, func::VBuilder};
use xorf::{BinaryFuse8, BinaryFuse16};

use crate::Side;

/// The filters whose rate is 2^-`bits`.
pub(super) struct Field {
    pub(super) bits: u32,
    pub(super) contestants: [Contestant; 4],
}

type Build = fn(&[u64]) -> Result<Box<dyn Built>>;

pub(super) struct Contestant {
    pub(super) name: &'static str,
    pub(super) side: Side,
    pub(super) build: Build,
}

pub(super) trait Built: Send {
    fn bytes(&self) -> usize;

    fn has(&self, key: u64) -> bool;

    /// The keys that it finds, asked one call at a time. The call is inlined.
    fn one_by_one(&self, keys: &[u64]) -> usize {
        keys.iter().map(|&key| usize::from(self.has(key))).sum()
    }

    /// The same through its batch call, if it has one.
    fn batch(&self, keys: &[u64]) -> usize {
        self.one_by_one(keys)
    }
}

pub(super) fn fields() -> [Field; 2] {
    [
        field::<8>(
            |keys| {
                Ok(Box::new(
                    BinaryFuse8::try_from(keys).map_err(|e| anyhow!(e))?,
                ))
            },
            |keys| {
                let builder = VBuilder::default().max_num_threads(1);
                let build = VFilter::<u64, Box<[u8]>>::try_par_new_with_builder;
                on_one_thread(|| build(keys, builder, no_logs![]))
            },
        ),
        field::<16>(
            |keys| {
                Ok(Box::new(
                    BinaryFuse16::try_from(keys).map_err(|e| anyhow!(e))?,
                ))
            },
            |keys| {
                let builder = VBuilder::default().max_num_threads(1);
                let build = VFilter::<u64, Box<[u16]>>::try_par_new_with_builder;
                on_one_thread(|| build(keys, builder, no_logs![]))
            },
        ),
    ]
}

fn field<const BITS: usize>(xorf: Build, sux: Build) -> Field {
    let ours: Build = |keys| {
        let rate = 0.5f64.powi(BITS as i32);
        on_one_thread(|| Ok(StaticFilter::from_keys(keys, rate, Rounds::default())?))
    };
    let pleat: Build = |keys| Ok(Box::new(Ribbon::<BITS>::from_keys_pleated(keys)));
    let contestants = [
        ("`StaticFilter`", Side::Ours, ours),
        ("`xorf`", Side::Peer, xorf),
        ("`pleat`", Side::Peer, pleat),
        ("`sux`", Side::Peer, sux),
    ];
    Field {
        bits: BITS as u32,
        contestants: contestants.map(|(name, side, build)| Contestant { name, side, build }),
    }
}

fn on_one_thread<F: Built + 'static>(
    build: impl FnOnce() -> Result<F> + Send,
) -> Result<Box<dyn Built>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    Ok(Box::new(pool.install(build)?))
}

fn count_hits(keys: &[u64], look_up: impl Fn(&[u64], &mut [bool])) -> usize {
    let mut answers = [false; 4096];
    let hits = keys.chunks(answers.len()).map(|keys| {
        let answers = &mut answers[..keys.len()];
        look_up(keys, answers);
        answers.iter().filter(|&&is_found| is_found).count()
    });
    hits.sum()
}

impl Built for StaticFilter<Rounds> {
    fn bytes(&self) -> usize {
        self.stats().byte_count as usize
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        self.contains(&key)
    }

    fn batch(&self, keys: &[u64]) -> usize {
        count_hits(keys, |keys, answers| self.contains_many(keys, answers))
    }
}

impl Built for BinaryFuse8 {
    fn bytes(&self) -> usize {
        size_of_val(&*self.fingerprints)
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        xorf::Filter::contains(self, &key)
    }
}

impl Built for BinaryFuse16 {
    fn bytes(&self) -> usize {
        size_of_val(&*self.fingerprints)
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        xorf::Filter::contains(self, &key)
    }
}

impl<const BITS: usize> Built for Ribbon<BITS> {
    fn bytes(&self) -> usize {
        self.size_bytes()
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        self.contains(key)
    }

    fn batch(&self, keys: &[u64]) -> usize {
        count_hits(keys, |keys, answers| self.contains_batch(keys, answers))
    }
}

impl Built for VFilter<u64, Box<[u8]>> {
    fn bytes(&self) -> usize {
        self.mem_size(SizeFlags::default())
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        self.contains(key)
    }
}

impl Built for VFilter<u64, Box<[u16]>> {
    fn bytes(&self) -> usize {
        self.mem_size(SizeFlags::default())
    }

    #[inline(always)]
    fn has(&self, key: u64) -> bool {
        self.contains(key)
    }
}
