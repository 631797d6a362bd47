//! `BF.SCANDUMP` and `BF.LOADCHUNK`, whose chunks are the pieces of an ordinary filter file.
//!
//! A dump is copied to a scratch file at its start, so adds may go on while it is read. A load gathers in
//! one, and becomes a filter only when it is whole. Neither belongs to a connection, as clients pool those.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bloom_core::file::Reader;
use bloom_store::{Denial, Name, unix_millis};
use parking_lot::Mutex;

use super::{Words, new_name, number};
use crate::limits::TRANSFERS;
use crate::reply::Result;
use crate::session::Session;

const CHUNK_BYTES: u64 = 4 << 20;

/// A cursor is a dump's id above the number of chunks so far. It stays exact as a JavaScript number.
const CHUNK_BITS: u32 = 22;
const CURSOR_BITS: u32 = 53;

const OUT_OF_ORDER: &str =
    "ERR this chunk is out of order, or its transfer was interrupted; start again";

/// The transfers under way, least recently used first.
pub(crate) struct Transfers {
    idle: Mutex<VecDeque<Transfer>>,
    /// Each transfer holds a clone, whether it is idle or not.
    seats: Arc<()>,
    /// It starts from the clock, so that a cursor from before a restart fits no later dump.
    next_id: AtomicU64,
}

struct Transfer {
    name: Name,
    dump_id: u64,
    file: File,
    /// For a load, the length that its header gives the whole file.
    load_bytes: Option<u64>,
    _seat: Arc<()>,
}

impl Default for Transfers {
    fn default() -> Self {
        Self {
            idle: Mutex::default(),
            seats: Arc::default(),
            next_id: unix_millis().into(),
        }
    }
}

impl Transfers {
    fn take(&self, name: &[u8], dump_id: u64, is_load: bool) -> Option<Transfer> {
        let mut idle = self.idle.lock();
        let is_it = |it: &Transfer| {
            (&*it.name, it.dump_id, it.load_bytes.is_some()) == (name, dump_id, is_load)
        };
        let place = idle.iter().position(is_it)?;
        idle.remove(place)
    }

    fn keep(&self, transfer: Transfer) {
        self.idle.lock().push_back(transfer);
    }

    /// Makes room for one more transfer, before it has a scratch file.
    fn seat(&self) -> Result<Arc<()>> {
        let mut idle = self.idle.lock();
        if Arc::strong_count(&self.seats) > TRANSFERS && idle.pop_front().is_none() {
            return Err(format!("ERR {TRANSFERS} dumps and loads are under way; try again").into());
        }
        Ok(Arc::clone(&self.seats))
    }
}

/// The dump's id and the number of chunks.
fn cursor(word: &[u8]) -> Result<(u64, u64)> {
    let cursor: u64 = number(word).ok_or("ERR Second argument must be numeric")?;
    Ok((cursor >> CHUNK_BITS, cursor % (1 << CHUNK_BITS)))
}

pub(super) fn scandump(session: &mut Session<'_>, words: Words<'_>) -> Result {
    let (store, transfers) = (session.service.store, &session.service.transfers);
    let (dump_id, chunks) = cursor(words[1])?;
    let mut dump = if (dump_id, chunks) == (0, 0) {
        let filter = store
            .catalog()
            .get(words[0])
            .ok_or(Denial::NotFound)?
            .filter;
        let (seat, file) = (transfers.seat()?, store.scratch_file()?);
        filter.write_to(BufWriter::new(&file))?;
        let dump_id = transfers.next_id.fetch_add(1, Relaxed) % (1 << (CURSOR_BITS - CHUNK_BITS));
        Transfer {
            name: words[0].into(),
            dump_id,
            file,
            load_bytes: None,
            _seat: seat,
        }
    } else {
        transfers
            .take(words[0], dump_id, false)
            .ok_or(OUT_OF_ORDER)?
    };

    let mut chunk = Vec::new();
    dump.file.seek(SeekFrom::Start(chunks * CHUNK_BYTES))?;
    (&dump.file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    session.replies.array(2);
    if chunk.is_empty() {
        session.replies.integer(0);
    } else {
        session
            .replies
            .integer(dump.dump_id << CHUNK_BITS | (chunks + 1));
        transfers.keep(dump);
    }
    session.replies.bulk(chunk);
    Ok(())
}

pub(super) fn loadchunk(session: &mut Session<'_>, words: Words<'_>) -> Result {
    let (store, transfers) = (session.service.store, &session.service.transfers);
    let (name, (dump_id, chunks), chunk) = (new_name(words[0])?, cursor(words[1])?, words[2]);
    let earlier = transfers.take(&name, dump_id, true);
    let mut load = if chunks == 1 {
        if store.catalog().get(&name).is_some() {
            return Err(Denial::Exists.into());
        }
        let reader =
            Reader::new(chunk).map_err(|error| format!("ERR received bad data: {error}"))?;
        let (wanted, memory) = (reader.header().file_bytes(), store.catalog().memory());
        if wanted > memory.limit().saturating_sub(memory.used()) {
            return Err(Denial::Memory {
                wanted,
                limit: memory.limit(),
            }
            .into());
        }
        Transfer {
            name,
            dump_id,
            _seat: transfers.seat()?,
            file: store.scratch_file()?,
            load_bytes: Some(wanted),
        }
    } else {
        earlier.ok_or(OUT_OF_ORDER)?
    };

    if load.file.stream_position()? + CHUNK_BYTES != chunks * CHUNK_BYTES {
        return Err(OUT_OF_ORDER.into());
    }
    load.file.write_all(chunk)?;
    if Some(load.file.stream_position()?) >= load.load_bytes {
        load.file.rewind()?;
        store.put(load.name, load.file)?;
    } else if chunk.len() as u64 == CHUNK_BYTES {
        transfers.keep(load);
    } else {
        return Err("ERR received bad data: the chunk is not of the size that was dumped".into());
    }
    session.replies.ok();
    Ok(())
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
            dump_id: 1,
            file: tempfile::tempfile().unwrap(),
            load_bytes: None,
            _seat: busy.pop().unwrap(),
        });
        busy.push(transfers.seat().unwrap());
        assert!(transfers.take(b"f", 1, false).is_none() && transfers.seat().is_err());
    }
}
