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

    /// The most bytes that filters may take.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub(crate) fn claim(self: &Arc<Self>, bytes: u64) -> Result<Claim, Denial> {
        let mut claim = self.claim_regardless(0);
        claim.grow_to(bytes)?;
        Ok(claim)
    }

    /// Claims even past the limit, since stored filters are served whatever the limit is now.
    pub(crate) fn claim_regardless(self: &Arc<Self>, bytes: u64) -> Claim {
        self.used.fetch_add(bytes, Relaxed);
        Claim {
            memory: Arc::clone(self),
            bytes,
            is_counted: true,
        }
    }
}

/// A share of the limit, given back when dropped.
pub(crate) struct Claim {
    memory: Arc<Memory>,
    bytes: u64,
    is_counted: bool,
}

impl Claim {
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn grow_to(&mut self, bytes: u64) -> Result<(), Denial> {
        let (wanted, limit) = (bytes.saturating_sub(self.bytes), self.memory.limit);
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

    /// `false` gives the share back before the claim is dropped. `true` takes it again, even past the limit.
    pub(crate) fn set_counted(&mut self, is_counted: bool) {
        match (self.is_counted, is_counted) {
            (true, false) => _ = self.memory.used.fetch_sub(self.bytes, Relaxed),
            (false, true) => _ = self.memory.used.fetch_add(self.bytes, Relaxed),
            _ => {}
        }
        self.is_counted = is_counted;
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.set_counted(false);
    }
}
