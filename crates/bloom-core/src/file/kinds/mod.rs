//! How each kind of filter turns into a header and tables, and back.

#[cfg(target_has_atomic = "64")]
mod atomic;
mod counting;
mod plain;
mod scalable;
#[cfg(target_has_atomic = "64")]
mod window;

use super::header::TableHeader;
use super::reader::Loaded;
use super::{Header, Kind};
use crate::table::Table;
use crate::{Layout, Simd};

impl Header {
    pub(super) fn suits_its_kind(&self) -> bool {
        let has_lines = |table: &TableHeader| table.shape.layout() == Layout::Lines;
        match (self.kind, &self.tables[..]) {
            (Kind::Plain | Kind::Counting, [table]) => table.item_count == self.item_count,
            (Kind::Scalable, [_, ..]) => self.goal.is_some() && self.tables.iter().all(has_lines),
            (Kind::Window, [newest, middle, oldest]) => {
                let counts = [newest, middle, oldest].map(|table| table.item_count);
                self.goal.is_some()
                    && self.item_count == counts.into_iter().fold(0, u64::saturating_add)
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
