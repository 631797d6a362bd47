//! What a file says about its filter.

use std::fmt;
use std::path::Path;
use std::time::Duration;
use std::vec::Vec;

use super::checksum::{Checksum, PART_BYTES};
use super::{Cause, FileError, Reader};
use crate::counting::counters::PLANES;
use crate::model::Goal;
use crate::shape::{LINE_BITS, LINE_BYTES};
use crate::{Config, Digester, HashStrategy, Identity, KeyRules, Shape};

/// The kind of filter in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A fixed set of bits. An atomic filter is stored as this kind too.
    Plain,
    /// A chain of stages that grows.
    Scalable,
    /// Counters, so that keys can be removed.
    Counting,
    /// Generations that expire.
    Window,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::Scalable => "scalable",
            Self::Counting => "counting",
            Self::Window => "window",
        })
    }
}

/// Everything about a stored filter but its bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub(super) kind: Kind,
    pub(super) identity: Identity,
    pub(super) rules: KeyRules,
    pub(super) goal: Option<Goal>,
    pub(super) item_count: u64,
    pub(super) log_id: Option<u64>,
    pub(super) tables: Vec<TableHeader>,
    /// A window filter has this, and no other kind does.
    pub(super) timing: Option<Timing>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Timing {
    pub(super) window_nanos: u64,
    pub(super) time_nanos: u64,
    /// The half window, counted from the Unix epoch, that the first table is for.
    pub(super) period: u64,
    /// Whether the caller supplies the time, rather than the system.
    pub(super) is_supplied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TableHeader {
    pub(super) shape: Shape,
    pub(super) item_count: u64,
}

impl Header {
    /// Reads and checks the header of the file at `path`, and that the file has the right length.
    ///
    /// This works while [a log belongs to the file](Self::log_id); the count is then out of date.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        Ok(Reader::open(path)?.header)
    }

    /// The header of an empty plain filter. Its [bytes](Self::to_bytes) hold the settings of a
    /// filter whose bits are kept elsewhere.
    pub fn plain(config: &Config, strategy: &impl HashStrategy) -> Result<Self, crate::Error> {
        let config = config.for_strategy(strategy);
        let digester = Digester::new(strategy, config.rules());
        Ok(Self::new(Kind::Plain, &digester, config.goal(), 0).with_one_table(config.shape()?))
    }

    /// A header that still needs its tables.
    pub(super) fn new(
        kind: Kind,
        digester: &Digester<impl HashStrategy>,
        goal: Option<Goal>,
        item_count: u64,
    ) -> Self {
        Self {
            kind,
            identity: Identity::of(digester.strategy()),
            rules: digester.rules(),
            goal,
            item_count,
            log_id: None,
            tables: Vec::new(),
            timing: None,
        }
    }

    pub(super) fn with_one_table(mut self, shape: Shape) -> Self {
        let item_count = self.item_count;
        self.tables.push(TableHeader { shape, item_count });
        self
    }

    /// The header as a file starts with it, versioned and checksummed.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode()
    }

    /// The header that [`to_bytes`](Self::to_bytes) turned into `bytes`.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, FileError> {
        let header = Self::decode(&mut bytes)?;
        match bytes {
            [] => Ok(header),
            _ => Err(Cause::too_long().into()),
        }
    }

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The strategy that the filter needs.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// The filter's size and key rules, as [`Config::like`] gives them of the loaded filter.
    pub fn config(&self) -> Config {
        match (self.kind, self.goal) {
            (Kind::Scalable | Kind::Window, Some(goal)) => {
                Config::new(goal.capacity, goal.rate).with_rules(self.rules)
            }
            _ => Config::settled(self.tables[0].shape, self.goal, self.rules),
        }
    }

    /// The filter's [item count](crate::Stats::item_count) when it was saved.
    pub fn item_count(&self) -> u64 {
        self.item_count
    }

    /// The number of tables: a scalable filter's stages, a window filter's generations, or 1.
    pub fn table_count(&self) -> usize {
        self.tables.len()
    }

    /// A window filter's window.
    pub fn window(&self) -> Option<Duration> {
        self.timing
            .map(|timing| Duration::from_nanos(timing.window_nanos))
    }

    /// The memory that the filter takes once it is loaded.
    pub fn byte_count(&self) -> u64 {
        self.table_bytes().sum()
    }

    /// The length of the whole file.
    pub fn file_bytes(&self) -> u64 {
        self.encoded_bytes() as u64 + self.byte_count() + self.trailer_bytes()
    }

    /// The log that belongs to the file, if one does. See [`LogOwner`](super::LogOwner).
    pub fn log_id(&self) -> Option<u64> {
        self.log_id
    }

    pub(super) fn table_bytes(&self) -> impl Iterator<Item = u64> {
        let bytes = |table: &TableHeader| table.shape.byte_count() * self.planes();
        self.tables.iter().map(bytes)
    }

    /// The stored lines for each line of a shape.
    fn planes(&self) -> u64 {
        if self.kind == Kind::Counting {
            PLANES
        } else {
            1
        }
    }

    pub(super) fn trailer_bytes(&self) -> u64 {
        let parts = |bytes: u64| bytes.div_ceil(PART_BYTES as u64);
        (self.table_bytes().map(parts).sum::<u64>() + 1) * size_of::<Checksum>() as u64
    }

    /// Fails if `tail`, the last bytes of a table, holds anything past the table's last bit.
    pub(super) fn ensure_clear_padding(&self, table: usize, tail: &[u8]) -> Result<(), Cause> {
        let bits = self.tables[table].shape.bit_count();
        let padding = ((bits - 1) % LINE_BITS + 1) as usize..LINE_BITS as usize;
        let is_stray = |line: &[u8]| {
            padding
                .clone()
                .any(|bit| line[bit / 8] >> (bit % 8) & 1 == 1)
        };
        let last_lines = tail.rchunks(LINE_BYTES as usize);
        if last_lines.take(self.planes() as usize).any(is_stray) {
            return Err(Cause::damaged("a bit past its last one is set"));
        }
        Ok(())
    }

    pub(super) fn digester<S: HashStrategy>(&self, strategy: S) -> Result<Digester<S>, Cause> {
        let given = Identity::of(&strategy);
        if given != self.identity {
            let needed = self.identity.clone();
            return Err(Cause::WrongStrategy { needed, given });
        }
        Ok(Digester::new(strategy, self.rules))
    }
}

impl From<&Header> for Config {
    fn from(header: &Header) -> Self {
        header.config()
    }
}
