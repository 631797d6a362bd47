//! Deciding whether a filter has the room and the memory for more keys.

use std::sync::Arc;

use bloom_core::file::Kind;

use super::LiveFilter;
use crate::Denial;
use crate::memory::Claim;

/// What a filter costs beside its tables: its settings, a short name and its places in the catalog.
const FILTER_BYTES: u64 = 2048;
const SHORT_NAME_BYTES: usize = 256;

/// What a table costs beside its bits: its shape, and the padding that aligns it. A filter of many
/// tiny stages is mostly this.
const TABLE_BYTES: u64 = 384;

/// A name is in the catalog, and in the manifest and the log as they are written.
const NAME_COPIES: u64 = 4;

/// The memory to claim for a filter whose tables hold `byte_count` bytes of bits.
pub(crate) fn cost(name: &[u8], byte_count: u64, table_count: usize) -> u64 {
    let overhead = FILTER_BYTES + name_cost(name) + table_count as u64 * TABLE_BYTES;
    byte_count.saturating_add(overhead)
}

fn name_cost(name: &[u8]) -> u64 {
    NAME_COPIES * name.len().saturating_sub(SHORT_NAME_BYTES) as u64
}

pub(super) struct Room {
    memory: Claim,
    /// The part of the claim that is for the longest name that the filter has had.
    name_cost: u64,
    /// The filter's bytes, with those of the reserved stages that the filter does not count yet.
    allocated: u64,
    /// Shared with each listing that keeps the filter alive after its deletion.
    holds: Arc<()>,
}

impl Room {
    pub(super) fn new(name: &[u8], allocated: u64, memory: Claim) -> Self {
        Self {
            memory,
            name_cost: name_cost(name),
            allocated,
            holds: Arc::default(),
        }
    }
}

impl LiveFilter {
    /// The memory that the filter is counted for: its bits, and an allowance for the rest.
    pub fn memory_bytes(&self) -> u64 {
        self.room.lock().memory.bytes()
    }

    /// Keeps the filter's memory counted for as long as the result lives, even if it is deleted.
    pub(crate) fn hold_memory(&self) -> Arc<()> {
        Arc::clone(&self.room.lock().holds)
    }

    /// Stops counting the memory of a filter that is about to be deleted, unless something holds it.
    pub(crate) fn release_memory(&self) {
        let (is_frozen, mut room) = (self.is_frozen(), self.room.lock());
        if !is_frozen && Arc::strong_count(&room.holds) == 1 {
            room.memory.set_counted(false);
        }
    }

    /// Undoes [`release_memory`](Self::release_memory), when the deletion could not be logged.
    pub(crate) fn reclaim_memory(&self) {
        self.room.lock().memory.set_counted(true);
    }

    /// Secures the memory for another name.
    pub(crate) fn admit_name(&self, name: &[u8]) -> Result<(), Denial> {
        let room = &mut *self.room.lock();
        let extra = name_cost(name).saturating_sub(room.name_cost);
        room.memory.grow_to(room.memory.bytes() + extra)?;
        room.name_cost += extra;
        Ok(())
    }

    /// Secures room for `new` keys, beside `pending` keys that are admitted but not yet inserted.
    pub(crate) fn admit(self: &Arc<Self>, new: u64, pending: u64) -> Result<(), Denial> {
        let state = self.state.read();
        let wanted = new + pending + state.backlog.new_count;
        // This fails too for a static filter, which takes no keys at all.
        let growth = (state.filter).growth_bytes(if new > 0 { wanted } else { 0 })?;
        if new > 0 && state.filter.room(0) < wanted {
            // Reading the bits takes long, so it must not hold the lock.
            let frozen = self.freeze(&state);
            drop(state);
            let admitted = frozen.ensure_room(wanted);
            return admitted.map_err(|error| Denial::Full(error.to_string()));
        }
        drop(state);
        match growth {
            0 => Ok(()),
            _ => self.admit_growth(wanted),
        }
    }

    /// Secures room for as many of `new` keys as it can, and says why not for more.
    ///
    /// A plain filter takes exactly its [`new_key_limit`](bloom_core::Config::new_key_limit), since
    /// the callers of this method insert no repeats.
    pub(crate) fn admit_some(self: &Arc<Self>, new: u64, pending: u64) -> (u64, Option<Denial>) {
        if let (Kind::Plain, Some(capacity)) = (self.kind, self.config.new_key_limit()) {
            let room = capacity.saturating_sub(self.summary().item_count.saturating_add(pending));
            let full = || Denial::Full("non scaling filter is full".into());
            return (room.min(new), (room < new).then(full));
        }
        match self.admit(new, pending) {
            Ok(()) => (new, None),
            Err(denial) => (0, Some(denial)),
        }
    }

    /// Claims the memory of the stages that `wanted` more keys need, and allocates them unless the
    /// filter is frozen.
    fn admit_growth(&self, wanted: u64) -> Result<(), Denial> {
        let (room, state) = (&mut *self.room.lock(), self.state.read());
        let (used_bytes, used_stages) = (state.filter.byte_count(), state.filter.table_count());
        let growth = state.filter.growth_bytes(wanted)?;
        drop(state);
        let byte_count = room.allocated.max(used_bytes).saturating_add(growth);
        // Only stages that are all alike can be numerous enough for their overhead to matter.
        let new_stages = match self.config.growth_factor() {
            Some(1) => (byte_count - used_bytes).div_ceil(used_bytes / used_stages as u64),
            _ => 1,
        };
        let bytes = cost(b"", byte_count, used_stages + new_stages as usize);
        room.memory.grow_to(bytes.saturating_add(room.name_cost))?;
        if let Some(filter) = Arc::get_mut(&mut self.state.write().filter) {
            filter.reserve(wanted)?;
            room.allocated = byte_count;
        }
        Ok(())
    }
}
