//! The limit on the memory that filters take.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Denial;

/// How much memory a store's filters take, and may take.
#[derive(Debug)]
pub struct Memory {
    used: AtomicU64,
    limit: u64,
}

impl Memory {
    pub(crate) fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self {
            used: AtomicU64::new(0),
            limit,
        })
    }

    /// The bytes that filters take.
    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// The most that they may take.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub(crate) fn claim(self: &Arc<Self>, bytes: u64) -> Result<Claim, Denial> {
        let mut claim = self.claim_regardless(0);
        claim.grow_to(bytes)?;
        Ok(claim)
    }

    /// For filters that were stored already, which are served whatever the limit is now.
    pub(crate) fn claim_regardless(self: &Arc<Self>, bytes: u64) -> Claim {
        self.used.fetch_add(bytes, Relaxed);
        Claim {
            memory: Arc::clone(self),
            bytes,
        }
    }
}

/// A share of the limit, given back when dropped.
pub(crate) struct Claim {
    memory: Arc<Memory>,
    bytes: u64,
}

impl Claim {
    pub(crate) fn grow_to(&mut self, bytes: u64) -> Result<(), Denial> {
        self.grow_by(bytes.saturating_sub(self.bytes))
    }

    pub(crate) fn grow_by(&mut self, wanted: u64) -> Result<(), Denial> {
        let limit = self.memory.limit;
        if wanted > 0 {
            let within_limit = |used: u64| used.checked_add(wanted).filter(|&sum| sum <= limit);
            let updated = self
                .memory
                .used
                .fetch_update(Relaxed, Relaxed, within_limit);
            updated.map_err(|_| Denial::Memory { wanted, limit })?;
            self.bytes += wanted;
        }
        Ok(())
    }

    pub(crate) fn release(&mut self) {
        self.memory
            .used
            .fetch_sub(std::mem::take(&mut self.bytes), Relaxed);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}
