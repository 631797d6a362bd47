//! Deciding whether a filter has the room and the memory for more keys.

use std::sync::Arc;

use bloom_core::file::Kind;

use super::filter::LiveFilter;
use super::footprint::{cost, name_cost};
use crate::Denial;

impl LiveFilter {
    /// The memory that the filter is counted for: its bits, and an allowance for the rest.
    pub fn memory_bytes(&self) -> u64 {
        self.footprint.lock().memory.bytes()
    }

    /// Keeps the filter's memory counted for as long as the result lives, even if it is deleted.
    pub(crate) fn hold_memory(&self) -> Arc<()> {
        Arc::clone(&self.footprint.lock().holds)
    }

    /// Stops counting the memory of a filter that is about to be deleted, unless a snapshot or a
    /// backup will keep the filter alive.
    pub(crate) fn release_memory(&self) {
        let (is_frozen, mut footprint) = (self.is_frozen(), self.footprint.lock());
        if !is_frozen && Arc::strong_count(&footprint.holds) == 1 {
            footprint.memory.set_counted(false);
        }
    }

    /// Undoes [`release_memory`](Self::release_memory), when the deletion could not be logged.
    pub(crate) fn reclaim_memory(&self) {
        self.footprint.lock().memory.set_counted(true);
    }

    /// Claims the memory that the filter needs if it is renamed to `name`.
    pub(crate) fn admit_name(&self, name: &[u8]) -> Result<(), Denial> {
        let footprint = &mut *self.footprint.lock();
        let extra = name_cost(name).saturating_sub(footprint.name_cost);
        footprint.memory.grow_to(footprint.memory.bytes() + extra)?;
        footprint.name_cost += extra;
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

    /// Secures room for up to `new` keys. Returns how many fit, and why the rest do not.
    ///
    /// As in RedisBloom, a plain filter is full once its
    /// [`new_key_limit`](bloom_core::Config::new_key_limit) of keys have been new.
    pub(crate) fn admit_some(self: &Arc<Self>, new: u64, pending: u64) -> (u64, Option<Denial>) {
        if let (Kind::Plain, Some(limit)) = (self.kind, self.config.new_key_limit()) {
            let mut taken = self.summary().item_count.saturating_add(pending);
            if taken.saturating_add(new) > limit {
                taken = taken.saturating_sub(self.repeat_count());
            }
            let room = limit.saturating_sub(taken);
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
        let (footprint, state) = (&mut *self.footprint.lock(), self.state.read());
        let (used_bytes, used_stages) = (state.filter.byte_count(), state.filter.table_count());
        let growth = state.filter.growth_bytes(wanted)?;
        drop(state);
        let byte_count = footprint.allocated.max(used_bytes).saturating_add(growth);
        // Only with a growth factor of 1 can there be so many stages that their overhead matters.
        let new_stages = match self.config.growth_factor() {
            Some(1) => (byte_count - used_bytes).div_ceil(used_bytes / used_stages as u64),
            _ => 1,
        };
        let bytes = cost(b"", byte_count, used_stages + new_stages as usize);
        footprint
            .memory
            .grow_to(bytes.saturating_add(footprint.name_cost))?;
        if let Some(filter) = Arc::get_mut(&mut self.state.write().filter) {
            filter.reserve(wanted)?;
            footprint.allocated = byte_count;
        }
        Ok(())
    }
}
