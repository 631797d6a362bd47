//! A window filter is its generations, newest first, and its time.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use super::CHECKED;
use crate::file::header::Timing;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::table::Table;
use crate::window::clock::Clock;
use crate::window::generations::Generations;
use crate::{Digester, HashStrategy, WindowFilter};

impl<S: HashStrategy> WindowFilter<S> {
    /// Replaces the file at `path`, atomically and durably. See [`Lock::save`](crate::file::Lock::save).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Reads a saved filter and checks every byte. `strategy` must be the one that made it.
    ///
    /// It keeps time as the saved one did: by the system's clock, so that keys expire while it is
    /// stored, or by [`set_time`](Self::set_time), so that they wait for the next call.
    pub fn load(path: impl AsRef<Path>, strategy: S) -> Result<Self, FileError> {
        Reader::open(path)?.load(strategy)
    }

    /// Writes the bytes that [`save`](Self::save) puts in a file.
    pub fn write_to(&self, writer: impl Write) -> Result<(), FileError> {
        self.contents().write_to(writer)
    }

    /// Like [`load`](Self::load), from a stream that ends where the filter does.
    pub fn read_from(reader: impl Read, strategy: S) -> Result<Self, FileError> {
        Reader::new(reader)?.load(strategy)
    }
}

impl<S: HashStrategy> Save for WindowFilter<S> {
    fn contents(&self) -> Contents<'_> {
        let Generations {
            goal,
            clock,
            period,
            tables,
        } = &self.generations;
        let counts = tables.iter().map(|table| table.item_count);
        let item_count = counts.fold(0, u64::saturating_add);
        let mut header = Header::new(Kind::Window, &self.digester, Some(*goal), item_count);
        header.timing = Some(Timing {
            window_nanos: clock.window.as_nanos() as u64,
            time_nanos: clock.latest().as_nanos() as u64,
            period: *period,
            is_supplied: clock.is_supplied,
        });
        Contents::new(header, tables)
    }
}

impl<S: HashStrategy> Load for WindowFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Window;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        let goal = loaded.header.goal.expect(CHECKED);
        let (clock, period) = loaded.header.clock().expect(CHECKED);
        let mut tables = loaded.into_tables().map(|table| Table {
            goal: None,
            ..table
        });
        let tables = std::array::from_fn(|_| tables.next().expect(CHECKED));
        let generations = Generations {
            goal,
            clock,
            period,
            tables,
        };
        Ok(Self {
            digester,
            generations,
        })
    }
}

impl Header {
    /// A window filter's clock and the period of its first table, if they are possible ones.
    pub(super) fn clock(&self) -> Option<(Clock, u64)> {
        let timing = self.timing?;
        let window = Duration::from_nanos(timing.window_nanos);
        let mut clock = Clock::new(window, Duration::from_nanos(timing.time_nanos)).ok()?;
        clock.is_supplied = timing.is_supplied;
        (timing.period <= clock.latest_period()).then_some((clock, timing.period))
    }
}
