//! A window filter is its generations, newest first, and its time.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::file::header::Timing;
use crate::file::reader::Loaded;
use crate::file::{Cause, Contents, FileError, Header, Kind, Load, Reader, Save};
use crate::table::Table;
use crate::window::clock::Clock;
use crate::window::generations::Generations;
use crate::{Digester, Error, HashStrategy, WindowFilter};

impl<S: HashStrategy> WindowFilter<S> {
    /// Replaces the file at `path`, atomically and durably. See [`Lock::save`](crate::file::Lock::save).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        self.contents().save(path)
    }

    /// Reads a saved filter and checks every byte. `strategy` must be the one that made it.
    ///
    /// It reads the system's clock, so keys expire while it is stored, unless you first call
    /// [`set_time`](Self::set_time).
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
        });
        Contents::new(header, tables)
    }
}

impl<S: HashStrategy> Load for WindowFilter<S> {
    type Strategy = S;
    const KIND: Kind = Kind::Window;

    fn assemble(digester: Digester<S>, loaded: Loaded) -> Result<Self, Cause> {
        let generations = loaded.into_generations().map_err(Cause::damaged)?;
        Ok(Self {
            digester,
            generations,
        })
    }
}

impl Loaded {
    fn into_generations(self) -> Result<Generations, Error> {
        const CHECKED: &str = "the header suits its kind";
        let (goal, timing) = self.header.goal.zip(self.header.timing).expect(CHECKED);
        let clock = Clock::new(
            Duration::from_nanos(timing.window_nanos),
            Duration::from_nanos(timing.time_nanos),
        )?;
        let mut tables = self.into_tables().map(|table| Table {
            goal: None,
            ..table
        });
        let tables = std::array::from_fn(|_| tables.next().expect(CHECKED));
        Generations::from_tables(goal, clock, timing.period, tables)
    }
}
