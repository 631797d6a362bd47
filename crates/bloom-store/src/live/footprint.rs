//! The memory that a filter is counted for.

use std::sync::Arc;

use crate::memory::Claim;

/// What a filter costs beside its tables: its settings, a short name and its places in the catalog.
const FILTER_BYTES: u64 = 2048;
const SHORT_NAME_BYTES: usize = 256;

/// What a table costs beside its bits: its shape, and the padding that aligns it. A filter of many
/// tiny stages is mostly this.
const TABLE_BYTES: u64 = 384;

/// The copies of a name in memory: in the catalog, the manifest, and the buffers for writing.
const NAME_COPIES: u64 = 4;

/// The memory to claim for a filter whose tables hold `byte_count` bytes of bits.
pub(crate) fn cost(name: &[u8], byte_count: u64, table_count: usize) -> u64 {
    let overhead = FILTER_BYTES + name_cost(name) + table_count as u64 * TABLE_BYTES;
    byte_count.saturating_add(overhead)
}

pub(super) fn name_cost(name: &[u8]) -> u64 {
    NAME_COPIES * name.len().saturating_sub(SHORT_NAME_BYTES) as u64
}

/// One filter's share of the memory limit.
pub(super) struct Footprint {
    pub(super) memory: Claim,
    /// The part of the claim that is for the longest name that the filter has had.
    pub(super) name_cost: u64,
    /// The bytes of the filter's tables, including stages that are allocated but not yet in use.
    pub(super) allocated: u64,
    /// Each backup that has listed the filter holds a clone. Deleting the filter then frees no memory.
    pub(super) holds: Arc<()>,
}

impl Footprint {
    pub(super) fn new(name: &[u8], allocated: u64, memory: Claim) -> Self {
        Self {
            memory,
            name_cost: name_cost(name),
            allocated,
            holds: Arc::default(),
        }
    }
}
