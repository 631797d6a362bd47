//! How each kind of filter turns into a header and tables, and back.

#[cfg(target_has_atomic = "64")]
mod atomic;
mod counting;
mod plain;
mod scalable;
#[cfg(target_has_atomic = "64")]
mod window;

use super::reader::Loaded;
use super::{Header, Kind};
use crate::Simd;
use crate::table::Table;

/// Why a loaded header cannot lack what its kind needs.
const CHECKED: &str = "the header suits its kind";

impl Header {
    /// Every check of a header's meaning is here, so that loading, mapping and verifying agree.
    pub(super) fn suits_its_kind(&self) -> bool {
        match (self.kind, &self.tables[..], self.goal) {
            (Kind::Plain | Kind::Counting, [table], _) => table.item_count == self.item_count,
            (Kind::Scalable, stages @ [_, ..], Some(goal)) => {
                scalable::are_on_schedule(goal, stages)
            }
            (Kind::Window, tables @ [newest, _, _], Some(goal)) => {
                #[cfg(target_has_atomic = "64")]
                if self.clock().is_none() {
                    return false;
                }
                let counts = tables.iter().map(|table| table.item_count);
                goal.budget().is_ok()
                    && tables.iter().all(|table| table.shape == newest.shape)
                    && self.item_count == counts.fold(0, u64::saturating_add)
            }
            _ => false,
        }
    }
}

impl Loaded {
    fn into_tables(self) -> impl Iterator<Item = Table> {
        let goal = self.header.goal;
        let tables = self.header.tables.into_iter().zip(self.lines);
        tables.map(move |(table, lines)| Table {
            shape: table.shape,
            goal,
            lines,
            item_count: table.item_count,
            simd: Simd::detect(),
        })
    }
}
