//! The one limit on the memory that all connections' buffers take.
//!
//! From three quarters of the limit the budget is *tight*, and no connection takes in more than it has
//! room for. Clients that read their replies soon free some. If the budget stays tight, or replies take
//! it past the limit, the connection that holds the most is closed.
//!
//! A listing can be far longer than its command, so it is refused if the budget has no room for it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::limits::OWN_BUFFER_BYTES;

/// How long the budget may stay tight.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Budget {
    limit: usize,
    /// It changes only under the lock, and is read without it.
    used: AtomicUsize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// The bytes and the id of each share that is not empty.
    shares: BTreeSet<(usize, u64)>,
    tight_since: Option<Instant>,
}

/// What one connection holds of a [`Budget`], given back when dropped.
pub(crate) struct Share<'a> {
    budget: &'a Budget,
    id: u64,
    /// All that the connection holds, and the part of it that is past the connection's own allowance.
    held_bytes: usize,
    bytes: usize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            limit,
            used: AtomicUsize::new(0),
            ledger: Mutex::default(),
        }
    }

    pub(crate) fn limit(&self) -> usize {
        self.limit
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub(crate) fn is_tight(&self) -> bool {
        self.used() > self.limit / 4 * 3
    }

    pub(crate) fn share(&self, id: u64) -> Share<'_> {
        Share {
            budget: self,
            id,
            held_bytes: 0,
            bytes: 0,
        }
    }
}

impl Share<'_> {
    /// Notes how much the connection holds in all, its own allowance included.
    pub(crate) fn set(&mut self, held_bytes: usize) {
        self.held_bytes = held_bytes;
        let bytes = held_bytes.saturating_sub(OWN_BUFFER_BYTES);
        if bytes == self.bytes {
            return;
        }
        let (budget, ledger) = (self.budget, &mut *self.budget.ledger.lock());
        ledger.shares.remove(&(self.bytes, self.id));
        ledger
            .shares
            .extend((bytes > 0).then_some((bytes, self.id)));
        budget
            .used
            .store(budget.used() - self.bytes + bytes, Relaxed);
        self.bytes = bytes;
        let since = ledger.tight_since;
        ledger.tight_since = budget
            .is_tight()
            .then(|| since.unwrap_or_else(Instant::now));
    }

    /// Counts `more` bytes if they fit within the limit, and says whether they did.
    pub(crate) fn try_add(&mut self, more: usize) -> bool {
        let held_bytes = self.held_bytes + more;
        let fits = held_bytes <= OWN_BUFFER_BYTES || self.budget.used() + more <= self.budget.limit;
        if fits {
            self.set(held_bytes);
        }
        fits
    }

    pub(crate) fn may_grow(&self) -> bool {
        self.bytes == 0 || !self.budget.is_tight()
    }

    /// Whether to close this connection. Of several that hold the most, the first to ask is closed.
    pub(crate) fn must_yield(&self) -> bool {
        if self.may_grow() {
            return false;
        }
        let ledger = self.budget.ledger.lock();
        let is_overdue = ledger
            .tight_since
            .is_some_and(|since| since.elapsed() > PATIENCE);
        (is_overdue || self.budget.used() > self.budget.limit)
            && ledger
                .shares
                .last()
                .is_some_and(|&(most, _)| most == self.bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.set(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_share_yields_and_a_small_connection_is_never_held_up() {
        let budget = Budget::new(1000);
        let [mut small, mut middle, mut large] = [1, 2, 3].map(|id| budget.share(id));
        small.set(OWN_BUFFER_BYTES);
        middle.set(OWN_BUFFER_BYTES + 400);
        assert!(middle.may_grow());
        large.set(OWN_BUFFER_BYTES + 700);
        assert!(small.may_grow() && !middle.may_grow());
        assert_eq!(
            [&small, &middle, &large].map(Share::must_yield),
            [false, false, true]
        );
        drop(large);
        assert!(budget.used() == 400 && middle.may_grow() && !middle.must_yield());
    }

    #[test]
    fn equal_shares_yield_in_one_pass_until_the_rest_fit() {
        let budget = Budget::new(1000);
        let mut shares = Vec::from_iter((0..10).map(|id| budget.share(id)));
        (shares.iter_mut()).for_each(|share| share.set(OWN_BUFFER_BYTES + 600));
        shares.retain(|share| !share.must_yield());
        assert_eq!(budget.used(), 600);
    }
}
