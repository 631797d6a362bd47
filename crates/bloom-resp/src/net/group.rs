//! Deciding which connections' changes share a commit.
//!
//! One commit is under way at a time, and connections whose batches come meanwhile gather for the next.
//! Busy clients would so fall into two halves that take turns. A short wait for the half that was just
//! answered makes them one group again, which halves the syncs.

use std::mem;
use std::time::{Duration, Instant};

/// How long after a commit the next one may wait for that commit's clients to return.
const LINGER: Duration = Duration::from_millis(1);

/// With fewer clients, the wait would cost them more time than it saves the server.
const LEAST_CROWD: usize = 16;

/// The keys of the connections that wait for a commit.
#[derive(Default)]
pub(super) struct Groups {
    gathered: Vec<usize>,
    committing: Vec<usize>,
    /// The size that the next group is expected to reach, and when it stops waiting for that.
    expected: Option<(usize, Instant)>,
}

impl Groups {
    pub(super) fn join(&mut self, key: usize) {
        self.gathered.push(key);
    }

    /// The time until the next commit is due, unless nobody waits for one or one is under way.
    pub(super) fn due_in(&self, now: Instant) -> Option<Duration> {
        let wait = match self.expected {
            Some((crowd, end)) if self.gathered.len() < crowd => end.saturating_duration_since(now),
            _ => Duration::ZERO,
        };
        (self.committing.is_empty() && !self.gathered.is_empty()).then_some(wait)
    }

    /// Starts the next commit if it is due, and gives its connections.
    pub(super) fn start_commit(&mut self, now: Instant) -> Option<&[usize]> {
        self.due_in(now).filter(Duration::is_zero)?;
        mem::swap(&mut self.gathered, &mut self.committing);
        Some(&self.committing)
    }

    /// Gives the connections of the commit that has just ended.
    pub(super) fn end_commit(&mut self, now: Instant) -> Vec<usize> {
        let crowd = self.committing.len() + self.gathered.len();
        self.expected = (crowd >= LEAST_CROWD).then_some((crowd, now + LINGER));
        mem::take(&mut self.committing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Groups in which `crowd` clients have been answered but for one, which is waiting.
    fn after_a_commit(crowd: usize, now: Instant) -> Groups {
        let mut groups = Groups::default();
        (1..crowd).for_each(|key| groups.join(key));
        assert!(groups.start_commit(now).is_some());
        groups.join(0);
        assert_eq!(groups.start_commit(now), None);
        assert_eq!(groups.end_commit(now).len(), crowd - 1);
        groups
    }

    #[test]
    fn a_crowd_is_awaited_until_it_is_back_or_late_and_a_few_clients_are_not() {
        let now = Instant::now();
        let mut few = after_a_commit(LEAST_CROWD - 1, now);
        assert_eq!(few.start_commit(now), Some(&[0][..]));

        let [mut back, mut late] = [(); 2].map(|()| after_a_commit(LEAST_CROWD, now));
        assert_eq!(late.due_in(now), Some(LINGER));
        assert_eq!(late.start_commit(now + LINGER), Some(&[0][..]));
        (1..LEAST_CROWD).for_each(|key| back.join(key));
        assert_eq!(back.start_commit(now).map(<[_]>::len), Some(LEAST_CROWD));
    }
}
