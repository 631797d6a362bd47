//! The bytes of a header. `docs/format.md` has them as a table.

use std::io::{self, Read};
use std::string::String;
use std::vec::Vec;
use std::{format, str};

use super::checksum::{Checksum, checksum};
use super::header::{TableHeader, Timing};
use super::{Cause, Header, Kind};
use crate::model::Goal;
use crate::shape::LINE_BYTES;
use crate::{Identity, KeyRules, Layout, Shape};

/// The high bit and the line end expose a transfer that took the file for text.
const MAGIC: [u8; 8] = *b"\x89BLOOM\r\n";
const VERSION: u32 = 1;
const LOG_FLAG: u32 = 1;

/// The magic, version, flags and header length, which every version keeps in place.
const PREFIX_BYTES: usize = 20;
const FIXED_BYTES: usize = 72;
const TABLE_BYTES: usize = 24;
const TIMING_BYTES: usize = 32;
pub(super) const MAX_HEADER_BYTES: usize = 64 << 10;

/// Each is stored as its place here.
const KINDS: [Kind; 4] = [Kind::Plain, Kind::Scalable, Kind::Counting, Kind::Window];
const LAYOUTS: [Layout; 2] = [Layout::Lines, Layout::Classic];

impl Header {
    /// Whole lines, so that the tables of a mapped file are aligned.
    pub(super) fn encoded_bytes(&self) -> usize {
        let timing = self.timing.map_or(0, |_| TIMING_BYTES);
        let fields =
            FIXED_BYTES + TABLE_BYTES * self.tables.len() + timing + self.identity.name.len();
        (fields + size_of::<Checksum>()).next_multiple_of(LINE_BYTES as usize)
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let (rules, length) = (self.rules, self.encoded_bytes());
        let mut out = Vec::from(MAGIC);
        out.extend(VERSION.to_le_bytes());
        out.extend(self.log_id.map_or(0, |_| LOG_FLAG).to_le_bytes());
        out.extend((length as u32).to_le_bytes());
        out.push(code_of(self.kind, &KINDS));
        out.push(
            u8::from(rules.ignore_case) | u8::from(rules.trim) << 1 | u8::from(rules.integers) << 2,
        );
        out.push(self.tables.len() as u8);
        out.push(self.goal.map_or(0, |goal| u64::BITS - goal.hash_bits) as u8);
        out.extend(self.log_id.unwrap_or(0).to_le_bytes());
        out.extend(self.identity.seed.to_le_bytes());
        out.extend(self.identity.check.to_le_bytes());
        out.extend(self.goal.map_or(0, |goal| goal.capacity).to_le_bytes());
        out.extend(self.goal.map_or(0.0, |goal| goal.rate).to_le_bytes());
        out.extend(self.item_count.to_le_bytes());
        for table in &self.tables {
            out.extend(u32::from(code_of(table.shape.layout(), &LAYOUTS)).to_le_bytes());
            out.extend(table.shape.hash_count().to_le_bytes());
            out.extend(table.shape.bit_count().to_le_bytes());
            out.extend(table.item_count.to_le_bytes());
        }
        if let Some(timing) = self.timing {
            out.extend(timing.window_nanos.to_le_bytes());
            out.extend(timing.time_nanos.to_le_bytes());
            out.extend(timing.period.to_le_bytes());
            out.extend(u64::from(timing.is_supplied).to_le_bytes());
        }
        out.extend(self.identity.name.as_bytes());
        out.resize(length - size_of::<Checksum>(), 0);
        out.extend(checksum(&out));
        out
    }

    /// Reads a header and not a byte more.
    pub(super) fn decode(source: &mut dyn Read) -> Result<Self, Cause> {
        let (prefix, mut bytes) = Prefix::read(source)?;
        if !(FIXED_BYTES..=MAX_HEADER_BYTES).contains(&prefix.length) {
            return Err(Cause::damaged("its header has an impossible length"));
        }
        bytes.resize(prefix.length, 0);
        read_exact(source, &mut bytes[PREFIX_BYTES..])?;
        let (covered, stored) = bytes.split_at(prefix.length - size_of::<Checksum>());
        if checksum(covered) != stored {
            return Err(Cause::damaged("its header fails its checksum"));
        }
        if prefix.version != VERSION {
            return Err(unsupported("format version", prefix.version));
        }
        if prefix.flags & !LOG_FLAG != 0 {
            return Err(unsupported("the flags", prefix.flags & !LOG_FLAG));
        }
        let header = Fields(&covered[PREFIX_BYTES..]).header(prefix.has_log())?;
        // One comparison refuses stray padding, unused fields and shapes that need rounding.
        if header.encode() != bytes || !header.suits_its_kind() {
            return Err(malformed());
        }
        Ok(header)
    }
}

/// The start of a header, before any checksum has vouched for it.
pub(super) struct Prefix {
    version: u32,
    flags: u32,
    length: usize,
}

impl Prefix {
    pub(super) fn read(source: &mut dyn Read) -> Result<(Self, Vec<u8>), Cause> {
        let mut bytes = Vec::with_capacity(PREFIX_BYTES);
        source.take(PREFIX_BYTES as u64).read_to_end(&mut bytes)?;
        let mut fields = Fields(bytes.strip_prefix(&MAGIC).ok_or(Cause::NotAFilter)?);
        if bytes.len() < PREFIX_BYTES {
            return Err(Cause::cut_short());
        }
        let prefix = Self {
            version: fields.u32()?,
            flags: fields.u32()?,
            length: fields.u32()? as usize,
        };
        Ok((prefix, bytes))
    }

    pub(super) fn has_log(&self) -> bool {
        self.flags & LOG_FLAG != 0
    }
}

/// The fields of a header that are still to be read.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn header(mut self, has_log: bool) -> Result<Header, Cause> {
        let [kind, rules, table_count, missing_hash_bits] = self.bytes()?;
        let kind = from_code("filter kind", kind.into(), &KINDS)?;
        if rules >> 3 != 0 {
            return Err(unsupported("the key rules", rules.into()));
        }
        let (log_id, seed, check) = (self.u64()?, self.u64()?, self.u64()?);
        let (goal, item_count) = (self.goal(missing_hash_bits)?, self.u64()?);
        let tables = (0..table_count).map(|_| self.table());
        let tables = tables.collect::<Result<_, _>>()?;
        let timing = (kind == Kind::Window).then(|| self.timing()).transpose()?;
        let name = self.name()?;
        Ok(Header {
            kind,
            identity: Identity { name, seed, check },
            rules: KeyRules {
                ignore_case: rules & 1 != 0,
                trim: rules & 2 != 0,
                integers: rules & 4 != 0,
            },
            goal,
            item_count,
            log_id: has_log.then_some(log_id),
            tables,
            timing,
        })
    }

    fn table(&mut self) -> Result<TableHeader, Cause> {
        let layout = from_code("layout", self.u32()?, &LAYOUTS)?;
        let (hash_count, bit_count) = (self.u32()?, self.u64()?);
        Ok(TableHeader {
            shape: Shape::new(layout, bit_count, hash_count).map_err(Cause::damaged)?,
            item_count: self.u64()?,
        })
    }

    fn timing(&mut self) -> Result<Timing, Cause> {
        Ok(Timing {
            window_nanos: self.u64()?,
            time_nanos: self.u64()?,
            period: self.u64()?,
            is_supplied: self.u64()? == 1,
        })
    }

    fn goal(&mut self, missing_hash_bits: u8) -> Result<Option<Goal>, Cause> {
        let (capacity, rate) = (self.u64()?, f64::from_bits(self.u64()?));
        let hash_bits = u64::BITS - u32::from(missing_hash_bits.min(63));
        Ok((rate > 0.0 && rate < 1.0).then_some(Goal {
            capacity,
            rate,
            hash_bits,
        }))
    }

    fn name(self) -> Result<String, Cause> {
        let padded = str::from_utf8(self.0).map_err(|_| malformed())?;
        Ok(padded.trim_end_matches('\0').into())
    }

    fn u32(&mut self) -> Result<u32, Cause> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Cause> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let field;
        (field, self.0) = self.0.split_first_chunk().ok_or_else(malformed)?;
        Ok(*field)
    }
}

fn code_of<T: PartialEq>(value: T, all: &[T]) -> u8 {
    let place = all.iter().position(|known| *known == value);
    place.expect("every variant is listed") as u8
}

fn from_code<T: Copy>(what: &str, code: u32, all: &[T]) -> Result<T, Cause> {
    let known = all.get(code as usize).copied();
    known.ok_or_else(|| unsupported(what, code))
}

fn unsupported(what: &str, code: u32) -> Cause {
    Cause::Unsupported(format!("{what} {code}"))
}

fn malformed() -> Cause {
    Cause::damaged("its header describes no possible filter")
}

pub(super) fn read_exact(source: &mut dyn Read, buffer: &mut [u8]) -> Result<(), Cause> {
    source
        .read_exact(buffer)
        .map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Cause::cut_short(),
            _ => error.into(),
        })
}
