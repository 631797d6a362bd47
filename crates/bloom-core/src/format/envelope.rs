//! The bytes of a header.

use alloc::vec::Vec;

use super::checksum::{Checksum, PART_BYTES, checksum};
use super::{Cause, Kind};
use crate::hash::Identity;
use crate::key::{KeyRules, KeySource, KeyTypes};
use crate::sizing::{Goal, LINE_BYTES};

/// A transfer in text mode would change the first byte or the line ending, and so is detected.
const MAGIC: [u8; 8] = *b"\x89BLOOM\r\n";
const LOG_FLAG: u32 = 1;

const LEAST_HEADER_BYTES: usize = 64;
const MAX_HEADER_BYTES: usize = 64 << 10;

/// Far more than any filter has, and far from overflowing a file's length.
const MAX_SECTION_BYTES: u64 = 1 << 60;

/// What the header of every kind of filter holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Envelope {
    pub(crate) version: u32,
    pub(crate) log_id: Option<u64>,
    pub(crate) kind: Kind,
    pub(crate) identity: Identity,
    pub(crate) rules: KeyRules,
    pub(crate) source: KeySource,
    pub(crate) key_types: KeyTypes,
    pub(crate) goal: Option<Goal>,
    pub(crate) item_count: u64,
    /// The length of each section.
    pub(crate) sections: Vec<u64>,
    pub(crate) parameters: Vec<u64>,
}

impl Envelope {
    /// The version that is written.
    pub(crate) const VERSION: u32 = 3;

    pub(crate) fn part_count(&self) -> u64 {
        let parts = |&bytes: &u64| bytes.div_ceil(PART_BYTES as u64);
        self.sections.iter().map(parts).sum()
    }

    /// The length of the checksums and the seal.
    pub(crate) fn trailer_bytes(&self) -> u64 {
        (self.part_count() + 1) * size_of::<Checksum>() as u64
    }

    /// Gives `None` if the header would be too long.
    pub(crate) fn encode(&self) -> Option<Vec<u8>> {
        let (goal, name, source) = (
            self.goal,
            self.identity.name.as_bytes(),
            self.source.to_bytes(),
        );
        // Version 2 has no bit for the canonical rule, and counts binary keys as text.
        let known_bits = if self.version == 2 { 0b111 } else { u8::MAX };
        let mut out = Vec::from(MAGIC);
        out.extend(self.version.to_le_bytes());
        out.extend(self.log_id.map_or(0, |_| LOG_FLAG).to_le_bytes());
        out.extend([0; 4]);
        out.extend([
            self.kind as u8,
            self.rules.to_bits() & known_bits,
            self.key_types.to_bits() & known_bits,
            goal.map_or(0, |goal| u64::BITS - goal.hash_bits) as u8,
        ]);
        let words = [
            self.log_id.unwrap_or(0),
            self.identity.seed,
            self.identity.check,
            goal.map_or(0, |goal| goal.capacity),
            goal.map_or(0, |goal| goal.rate.to_bits()),
            self.item_count,
        ];
        out.extend(words.into_iter().flat_map(u64::to_le_bytes));
        for count in [
            self.sections.len(),
            self.parameters.len(),
            name.len(),
            source.len(),
        ] {
            out.extend((count as u16).to_le_bytes());
        }
        let words = self.sections.iter().chain(&self.parameters);
        out.extend(words.flat_map(|word| word.to_le_bytes()));
        out.extend(name);
        out.extend(source);

        // Whole cache lines, so that the tables of a mapped file are aligned.
        let length = (out.len() + size_of::<Checksum>()).next_multiple_of(LINE_BYTES as usize);
        out[Prefix::BYTES - 4..Prefix::BYTES].copy_from_slice(&(length as u32).to_le_bytes());
        out.resize(length - size_of::<Checksum>(), 0);
        out.extend(checksum(&out));
        (length <= MAX_HEADER_BYTES).then_some(out)
    }

    /// `bytes` is as long as its [prefix](Prefix::header_bytes) says.
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let prefix = Prefix::decode(bytes)?;
        let (covered, stored) = bytes.split_at(bytes.len() - size_of::<Checksum>());
        if checksum(covered) != stored {
            return Err(Cause::damaged("its header fails its checksum"));
        }
        if !(1..=Self::VERSION).contains(&prefix.version) {
            return Err(Cause::unsupported("format version", prefix.version));
        }
        if prefix.flags & !LOG_FLAG != 0 {
            return Err(Cause::unsupported("the flags", prefix.flags & !LOG_FLAG));
        }
        let envelope = Fields(&covered[Prefix::BYTES..]).envelope(&prefix)?;
        let mut sections = envelope.sections.iter();
        let total = sections.try_fold(0, |total, &bytes| bytes.checked_add(total));
        // Encoding the header again and comparing refuses stray bytes in padding and unused fields.
        let is_canonical = prefix.version == 1 || envelope.encode().as_deref() == Some(bytes);
        match total {
            Some(..=MAX_SECTION_BYTES) if is_canonical => Ok(envelope),
            _ => Err(Cause::impossible()),
        }
    }
}

/// The start of a header, which every version keeps in place. No checksum has vouched for it yet.
pub(crate) struct Prefix {
    version: u32,
    flags: u32,
    length: usize,
}

impl Prefix {
    pub(crate) const BYTES: usize = 20;

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let mut fields = Fields(bytes.strip_prefix(&MAGIC).ok_or(Cause::NotAFilter)?);
        let mut next = || fields.array().map_err(|_| Cause::cut_short());
        let [version, flags, length] = [next()?, next()?, next()?].map(u32::from_le_bytes);
        Ok(Self {
            version,
            flags,
            length: length as usize,
        })
    }

    pub(crate) fn header_bytes(&self) -> Result<usize, Cause> {
        match self.length {
            LEAST_HEADER_BYTES..=MAX_HEADER_BYTES => Ok(self.length),
            _ => Err(Cause::damaged("its header has an impossible length")),
        }
    }

    pub(crate) fn has_log(&self) -> bool {
        self.flags & LOG_FLAG != 0
    }
}

/// The lengths of the sections, the parameters, the strategy's name and the keys' source.
type Body<'a> = (Vec<u64>, Vec<u64>, &'a [u8], &'a [u8]);

/// The fields of a header that are still to be read.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn envelope(mut self, prefix: &Prefix) -> Result<Envelope, Cause> {
        let [kind, rules, types_or_tables, missing_hash_bits] = self.array()?;
        let kind = Kind::from_code(kind).ok_or_else(|| Cause::unsupported("filter kind", kind))?;
        if rules >> if prefix.version < 3 { 3 } else { 4 } != 0 {
            return Err(Cause::unsupported("the key rules", rules));
        }
        let rules = KeyRules::from_bits(rules);
        rules.ensure_supported()?;
        let (log_id, seed, check) = (self.word()?, self.word()?, self.word()?);
        let (goal, item_count) = (self.goal(missing_hash_bits)?, self.word()?);
        let (mut key_types, (sections, parameters, name, source)) = match prefix.version {
            1 => (KeyTypes::UNKNOWN, self.version_1(kind, types_or_tables)?),
            _ => (KeyTypes::from_bits(types_or_tables), self.with_lengths()?),
        };
        key_types.binary |= prefix.version == 2 && key_types.text;
        let source =
            KeySource::from_bytes(source).filter(|_| prefix.version > 2 || source.is_empty());
        let name = str::from_utf8(name)
            .map_err(|_| Cause::impossible())?
            .into();
        Ok(Envelope {
            version: prefix.version,
            log_id: prefix.has_log().then_some(log_id),
            kind,
            identity: Identity { name, seed, check },
            rules,
            source: source.ok_or_else(Cause::impossible)?,
            key_types,
            goal,
            item_count,
            sections,
            parameters,
        })
    }

    /// From version 2 on, the header says how long each of its parts is.
    fn with_lengths(&mut self) -> Result<Body<'_>, Cause> {
        let mut count = || self.array().map(u16::from_le_bytes).map(usize::from);
        let (sections, parameters, name, source) = (count()?, count()?, count()?, count()?);
        let (sections, parameters) = (self.words(sections)?, self.words(parameters)?);
        let texts = self.0.get(..name + source).ok_or_else(Cause::impossible)?;
        let (name, source) = texts.split_at(name);
        Ok((sections, parameters, name, source))
    }

    /// Version 1 stores no lengths. Its sections are its tables, each of which has three
    /// parameters with the bit count in the middle.
    fn version_1(&mut self, kind: Kind, tables: u8) -> Result<Body<'_>, Cause> {
        let (cell_bits, other_parameters) = match kind {
            Kind::Plain | Kind::Scalable => (1, 0),
            Kind::Counting => (4, 0),
            Kind::Window => (1, 4),
            Kind::Static => return Err(Cause::impossible()),
        };
        let parameters = self.words(3 * usize::from(tables) + other_parameters)?;
        let bit_counts = parameters.iter().skip(1).step_by(3).take(tables.into());
        let sections =
            bit_counts.map(|bits| bits.div_ceil(8 * LINE_BYTES) * LINE_BYTES * cell_bits);
        let name_end = self.0.iter().rposition(|&byte| byte != 0);
        let name = &self.0[..name_end.map_or(0, |last| last + 1)];
        Ok((sections.collect(), parameters, name, &[]))
    }

    fn goal(&mut self, missing_hash_bits: u8) -> Result<Option<Goal>, Cause> {
        let (capacity, rate) = (self.word()?, f64::from_bits(self.word()?));
        let hash_bits = u64::BITS - u32::from(missing_hash_bits.min(63));
        Ok((rate > 0.0 && rate < 1.0).then_some(Goal {
            capacity,
            rate,
            hash_bits,
        }))
    }

    fn words(&mut self, count: usize) -> Result<Vec<u64>, Cause> {
        (0..count).map(|_| self.word()).collect()
    }

    fn word(&mut self) -> Result<u64, Cause> {
        self.array().map(u64::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let field;
        (field, self.0) = self.0.split_first_chunk().ok_or_else(Cause::impossible)?;
        Ok(*field)
    }
}
