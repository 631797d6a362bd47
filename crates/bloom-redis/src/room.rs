//! Applies the core's rule against overfilling to a filter that many clients fill at once.
//!
//! Every insert's reply holds its shard's item count, so a client sees the filter fill whoever fills
//! it. That is enough for a few keys at a time; more are first reserved on the server. Only when the
//! [`Headroom`] runs out must a client tell new keys from repeats, and read the bits.

use std::sync::Mutex;
use std::thread::sleep;

use bloom_core::{Digest, Headroom};

use crate::contents;
use crate::error::{Error, Result};
use crate::head::POLL_INTERVAL;
use crate::layout::Generation;
use crate::lookup;
use crate::net::{Gate, Router};
use crate::reservation::Reservation;

/// A client may insert the capacity divided by this number at once without a reservation.
const UNRESERVED_SHARE: u64 = 1000;
/// A filter holds a few more keys than its capacity before it is full. Finding out how many means
/// fetching all its bits, which past this size would gain only about one key in a thousand.
const MAX_TRIAL_BYTES: u64 = 16 << 20;
/// Bounds the memory of looking up a very large batch.
const LOOKUP_KEYS: usize = 1 << 22;

/// What one client knows of how full one generation is.
#[derive(Default)]
pub(crate) struct Room {
    gauge: Mutex<Gauge>,
    /// Keeps the server's queue short, since each reservation reads all of it.
    reservations: Gate,
}

#[derive(Default)]
struct Gauge {
    /// The latest item count seen of each shard, and their sum.
    counts: Vec<u64>,
    items: u64,
    /// The headroom follows the item count, so it allows for the inserts of other clients.
    headroom: Option<Headroom>,
    /// The fewest new keys that have been refused, and about how many keys the filter held then.
    /// Room never grows.
    refused: Option<(u64, u64)>,
    /// The keys of this client's inserts that have not returned.
    in_flight: u64,
}

/// Room for one batch, which is held until this is dropped.
pub(crate) struct Admission<'a> {
    room: &'a Room,
    keys: u64,
    reservation: Option<Reservation<'a>>,
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        self.room.gauge.lock().unwrap().in_flight -= self.keys;
    }
}

impl Gauge {
    fn headroom(&mut self, capacity: u64) -> &Headroom {
        (self.headroom).get_or_insert_with(|| Headroom::new(Some(capacity)))
    }

    /// Replies can overtake each other, and counts only grow.
    fn observe(&mut self, shard: usize, count: u64) {
        if let Some(known) = self.counts.get_mut(shard) {
            self.items = self.items.saturating_add(count.saturating_sub(*known));
            *known = count.max(*known);
        }
    }
}

impl Room {
    /// Notes the item count of a shard.
    pub(crate) fn observe(&self, shard: usize, count: u64) {
        self.gauge.lock().unwrap().observe(shard, count);
    }

    /// Fails with [`Error::Full`] unless there is room for `digests`.
    pub(crate) fn admit<'a>(
        &'a self,
        router: &'a Router,
        generation: &Generation,
        digests: &[Digest],
    ) -> Result<Admission<'a>> {
        let keys = digests.len() as u64;
        let (in_flight, has_counts) = {
            let gauge = &mut *self.gauge.lock().unwrap();
            gauge.in_flight += keys;
            (gauge.in_flight, !gauge.counts.is_empty())
        };
        let mut admission = Admission {
            room: self,
            keys,
            reservation: None,
        };
        let Some(capacity) = generation.settings.config().capacity().filter(|_| keys > 0) else {
            return Ok(admission);
        };
        if !has_counts {
            self.read_counts(router, generation)?;
        }
        let fits = |new_keys| self.fits(new_keys, capacity);
        if in_flight <= capacity.div_ceil(UNRESERVED_SHARE) && fits(in_flight) {
            return Ok(admission);
        }

        let new_keys = match fits(keys) {
            true => keys,
            false => count_absent(router, generation, digests)?,
        };
        if new_keys == 0 {
            return Ok(admission);
        }
        self.ensure_not_refused(new_keys, capacity)?;
        let pass = router.enter(&self.reservations)?;
        let reservation = Reservation::new(router, generation, new_keys, pass);
        let reservation = admission.reservation.insert(reservation);
        loop {
            // In this order, a batch that lands meanwhile is counted at least once.
            let ahead = reservation.renew()?;
            self.read_counts(router, generation)?;
            if fits(ahead + new_keys) {
                return Ok(admission);
            }
            if ahead == 0 {
                self.ensure_room(router, generation, digests, capacity)?;
                return Ok(admission);
            }
            // The batches ahead may yet be refused, or hold the same keys.
            sleep(POLL_INTERVAL);
        }
    }

    /// Decides from the bits, for a batch that is first in the queue.
    fn ensure_room(
        &self,
        router: &Router,
        generation: &Generation,
        digests: &[Digest],
        capacity: u64,
    ) -> Result<()> {
        let new_keys = count_absent(router, generation, digests)?;
        if new_keys == 0 || self.fits(new_keys, capacity) {
            return Ok(());
        }
        self.ensure_not_refused(new_keys, capacity)?;
        // In this order, what others insert meanwhile is counted at least once.
        let items = self.read_counts(router, generation)?;
        let mut stats = contents::forecast(router, generation, items, new_keys)?;
        let distinct = (stats.estimated_distinct as u64).saturating_sub(new_keys);
        if stats.is_full && generation.shape.byte_count() <= MAX_TRIAL_BYTES {
            stats = contents::stats(router, generation, digests)?;
            stats.item_count = items.saturating_add(new_keys);
        }
        if stats.is_full {
            self.gauge.lock().unwrap().refused = Some((new_keys, distinct));
            return self.ensure_not_refused(new_keys, capacity);
        }
        (self.gauge.lock().unwrap().headroom(capacity)).record(&stats);
        Ok(())
    }

    fn ensure_not_refused(&self, new_keys: u64, capacity: u64) -> Result<()> {
        match self.gauge.lock().unwrap().refused {
            Some((refused, distinct)) if new_keys >= refused => {
                let needed = distinct.saturating_add(new_keys);
                Err(Error::Full { capacity, needed })
            }
            _ => Ok(()),
        }
    }

    /// Whether the counts alone show that there is room for `new_keys` more.
    fn fits(&self, new_keys: u64, capacity: u64) -> bool {
        let gauge = &mut *self.gauge.lock().unwrap();
        let items = gauge.items;
        gauge.headroom(capacity).sure_room(items) >= new_keys
    }

    fn read_counts(&self, router: &Router, generation: &Generation) -> Result<u64> {
        let counts = contents::item_counts(router, generation)?;
        let gauge = &mut *self.gauge.lock().unwrap();
        gauge.counts.resize(counts.len(), 0);
        for (shard, &count) in counts.iter().enumerate() {
            gauge.observe(shard, count);
        }
        Ok(gauge.items)
    }
}

/// The number of distinct digests that the filter does not have.
fn count_absent(router: &Router, generation: &Generation, digests: &[Digest]) -> Result<u64> {
    let mut digests = digests.to_vec();
    digests.sort_unstable();
    digests.dedup();
    let mut answers = vec![false; digests.len()];
    for (digests, answers) in digests
        .chunks(LOOKUP_KEYS)
        .zip(answers.chunks_mut(LOOKUP_KEYS))
    {
        lookup::contains(router, generation, digests, answers)?;
    }
    Ok(answers.iter().filter(|&&present| !present).count() as u64)
}
