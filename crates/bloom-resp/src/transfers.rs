//! The dumps, loads and backups that are under way. Only a backup belongs to a connection, since Redis
//! clients send the chunks of the others through a pool.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use bloom_store::{Listed, Name, Upload, unix_millis};
use parking_lot::Mutex;

use crate::limits::{TRANSFER_PAUSE, TRANSFERS};
use crate::reply::Result;

pub(crate) struct Transfers<T> {
    /// Those between two commands, least recently used first, each with the time of its last.
    idle: Mutex<VecDeque<(Instant, Transfer<T>)>>,
    seats: Seat,
    /// It starts from the clock, so that a cursor from before a restart fits no later dump.
    next_id: AtomicU64,
}

/// Each transfer holds a clone, whether it is idle or not.
pub(crate) type Seat = Arc<()>;

pub(crate) struct Transfer<T> {
    pub(crate) name: Name,
    pub(crate) id: u64,
    pub(crate) state: T,
    pub(crate) _seat: Seat,
}

/// A filter's file, as far as it has arrived.
pub(crate) struct Load {
    pub(crate) upload: Upload,
    pub(crate) received_bytes: u64,
    /// The length that the header gives the whole file.
    pub(crate) file_bytes: u64,
}

/// How far a connection has come with `BF.BACKUP`.
#[derive(Default)]
pub(crate) enum Backup {
    /// It has not started one, or a step has failed, after which the others must fail too.
    #[default]
    None,
    Running(Box<Remainder>),
    Whole,
}

/// What a backup has yet to send.
pub(crate) struct Remainder {
    /// The name, deadline and file of the filter that is being sent.
    pub(crate) current: Option<(Name, Option<u64>, File)>,
    /// They stay here even if they are renamed or deleted meanwhile.
    pub(crate) waiting: std::vec::IntoIter<Listed>,
    pub(crate) _seat: Seat,
}

impl<T> Default for Transfers<T> {
    fn default() -> Self {
        Self {
            idle: Mutex::default(),
            seats: Seat::default(),
            next_id: unix_millis().into(),
        }
    }
}

impl<T> Transfers<T> {
    pub(crate) fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Relaxed)
    }

    pub(crate) fn take(&self, name: &[u8], id: u64) -> Option<Transfer<T>> {
        let mut idle = self.idle.lock();
        let place = idle
            .iter()
            .position(|(_, it)| (&*it.name, it.id) == (name, id))?;
        idle.remove(place).map(|(_, transfer)| transfer)
    }

    pub(crate) fn keep(&self, transfer: Transfer<T>) {
        self.idle.lock().push_back((Instant::now(), transfer));
    }

    /// Ends the transfers that have paused for too long by `now`, which frees their disk space.
    pub(crate) fn end_abandoned(&self, now: Instant) {
        let mut idle = self.idle.lock();
        idle.retain(|&(used, _)| now - used < TRANSFER_PAUSE);
    }

    /// Makes room for one more transfer, before it has a scratch file.
    pub(crate) fn seat(&self) -> Result<Seat> {
        let mut idle = self.idle.lock();
        if Arc::strong_count(&self.seats) > TRANSFERS && idle.pop_front().is_none() {
            return Err(format!("ERR {TRANSFERS} such transfers are under way; try again").into());
        }
        Ok(Arc::clone(&self.seats))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transfers_in_the_middle_of_a_command_count_and_an_idle_one_gives_way() {
        let transfers = Transfers::default();
        let mut busy = Vec::from_iter((0..TRANSFERS).map(|_| transfers.seat().unwrap()));
        assert!(transfers.seat().is_err());
        transfers.keep(Transfer {
            name: b"f"[..].into(),
            id: 1,
            state: (),
            _seat: busy.pop().unwrap(),
        });
        busy.push(transfers.seat().unwrap());
        assert!(transfers.take(b"f", 1).is_none() && transfers.seat().is_err());
    }

    #[test]
    fn an_abandoned_transfer_lets_go_of_its_file_though_no_other_follows() {
        let (transfers, file, started) = (Transfers::default(), Arc::new(()), Instant::now());
        transfers.keep(Transfer {
            name: b"f"[..].into(),
            id: 1,
            state: Arc::clone(&file),
            _seat: transfers.seat().unwrap(),
        });
        transfers.end_abandoned(started + TRANSFER_PAUSE / 2);
        assert_eq!(Arc::strong_count(&file), 2);
        transfers.end_abandoned(Instant::now() + TRANSFER_PAUSE);
        assert_eq!(Arc::strong_count(&file), 1);
    }
}
