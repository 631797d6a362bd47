//! What a file says about its filter.

use alloc::{vec, vec::Vec};
use core::fmt;
use core::ops::Range;
use core::time::Duration;

use super::parse::{Use, parse};
use super::view::View;
use crate::filter::{Filter, Lookup};
use crate::format::{Cause, Envelope, FileError, Kind, Prefix};
use crate::hash::{Digester, HashStrategy, Identity};
use crate::key::KeyTypes;
use crate::sizing::Config;

/// Everything about a stored filter but its bits.
#[derive(Clone)]
pub struct Header {
    pub(super) envelope: Envelope,
    pub(super) bytes: Vec<u8>,
    /// The filter with no bits in its sections. It can be asked only for its settings.
    pub(super) outline: View<&'static [u8]>,
}

impl Header {
    /// The header of an empty plain filter. Its [bytes](Self::to_bytes) hold the settings of a
    /// filter whose bits are kept elsewhere.
    ///
    /// # Errors
    ///
    /// Those of [`Config::shape`], and if the strategy's name is tens of kilobytes long.
    #[cfg(feature = "std")]
    pub fn plain(
        config: &Config,
        strategy: &impl HashStrategy,
    ) -> Result<Self, crate::error::Error> {
        Self::holding(config, strategy, KeyTypes::default())
    }

    /// Like [`plain`](Self::plain), for a filter that is known to hold these `types` of key. It may
    /// always hold unknown ones too.
    ///
    /// # Errors
    ///
    /// As for `plain`.
    #[cfg(feature = "std")]
    pub fn holding(
        config: &Config,
        strategy: &impl HashStrategy,
        types: KeyTypes,
    ) -> Result<Self, crate::error::Error> {
        let config = config.for_strategy(strategy);
        let shape = config.shape()?;
        let envelope = Envelope {
            version: Envelope::VERSION,
            log_id: None,
            kind: Kind::Plain,
            identity: Identity::of(strategy),
            rules: config.rules(),
            source: config.source(),
            key_types: types.with(KeyTypes::UNKNOWN),
            goal: config.goal(),
            item_count: 0,
            sections: vec![shape.byte_count()],
            parameters: super::describe::table_parameters(shape, 0).into(),
        };
        let header = envelope.encode().and_then(|bytes| Self::decode(bytes).ok());
        header.ok_or(crate::error::Error::Unsupported {
            reason: "the strategy's name is too long to be stored",
        })
    }

    /// The header that a file of `filter` would have now.
    ///
    /// # Errors
    ///
    /// If the strategy's name is tens of kilobytes long.
    #[cfg(feature = "std")]
    pub fn of(filter: &impl crate::format::Save) -> Result<Self, FileError> {
        let bytes = filter.contents().header().map_err(Cause::Io)?;
        Ok(Self::decode(bytes)?)
    }

    /// The header as its file starts with it, versioned and checksummed.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.bytes.clone()
    }

    /// The header that [`to_bytes`](Self::to_bytes) turned into `bytes`.
    ///
    /// # Errors
    ///
    /// If `bytes` is not exactly one undamaged header.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FileError> {
        match Self::from_prefix(bytes)? {
            header if header.bytes.len() == bytes.len() => Ok(header),
            _ => Err(Cause::too_long().into()),
        }
    }

    /// The header that `bytes` starts with. Its [`file_bytes`](Self::file_bytes) says where the
    /// filter ends.
    ///
    /// # Errors
    ///
    /// If `bytes` does not start with an undamaged header.
    pub fn from_prefix(bytes: &[u8]) -> Result<Self, FileError> {
        let length = Prefix::decode(bytes)?.header_bytes()?;
        Ok(Self::decode(
            bytes.get(..length).ok_or_else(Cause::cut_short)?.into(),
        )?)
    }

    /// The version of the file format.
    pub fn version(&self) -> u32 {
        self.envelope.version
    }

    /// The kind of filter.
    pub fn kind(&self) -> Kind {
        self.envelope.kind
    }

    /// The strategy that the filter needs.
    pub fn identity(&self) -> &Identity {
        &self.envelope.identity
    }

    /// The filter's size and key rules, as [`Config::like`] gives them of the loaded filter.
    pub fn config(&self) -> Config {
        let config = self.outline.config().with_rules(self.envelope.rules);
        config.with_source(self.envelope.source)
    }

    /// The filter's [item count](crate::Stats::item_count) when it was saved.
    pub fn item_count(&self) -> u64 {
        self.envelope.item_count
    }

    /// Which types of key the filter holds.
    pub fn key_types(&self) -> KeyTypes {
        self.envelope.key_types
    }

    /// The number of tables: a scalable filter's stages, a window filter's generations, or 1.
    pub fn table_count(&self) -> usize {
        self.outline.tables().len().max(1)
    }

    /// A window filter's window.
    pub fn window(&self) -> Option<Duration> {
        self.config().window_length()
    }

    /// The memory that the filter's tables take once it is loaded.
    pub fn byte_count(&self) -> u64 {
        self.outline.byte_count()
    }

    /// The length of the whole file.
    pub fn file_bytes(&self) -> u64 {
        self.trailer().end
    }

    /// The log that belongs to the file, if one does. See `LogOwner`.
    pub fn log_id(&self) -> Option<u64> {
        self.envelope.log_id
    }

    pub(super) fn decode(bytes: Vec<u8>) -> Result<Self, Cause> {
        let envelope = Envelope::decode(&bytes)?;
        let no_bits = vec![&[][..]; envelope.sections.len()];
        Ok(Self {
            outline: parse(&envelope, no_bits, Use::Lookups)?,
            envelope,
            bytes,
        })
    }

    /// Where each section lies in the file.
    pub(super) fn sections(&self) -> impl Iterator<Item = Range<u64>> {
        let lengths = self.envelope.sections.iter();
        lengths.scan(self.bytes.len() as u64, |end, &length| {
            *end += length;
            Some(*end - length..*end)
        })
    }

    /// Where the checksums lie in the file.
    pub(super) fn trailer(&self) -> Range<u64> {
        let start = self.bytes.len() as u64 + self.envelope.sections.iter().sum::<u64>();
        start..start + self.envelope.trailer_bytes()
    }

    pub(super) fn ensure_length(&self, length: u64) -> Result<(), Cause> {
        match length.cmp(&self.file_bytes()) {
            core::cmp::Ordering::Less => Err(Cause::cut_short()),
            core::cmp::Ordering::Equal => Ok(()),
            core::cmp::Ordering::Greater => Err(Cause::too_long()),
        }
    }

    /// The filter that this describes, once `strategy` is known to be its own.
    pub(super) fn filter<S: HashStrategy, B>(
        &self,
        strategy: S,
        backend: impl FnOnce() -> Result<B, Cause>,
    ) -> Result<Filter<S, B>, Cause> {
        let (needed, given) = (self.identity(), Identity::of(&strategy));
        if given != *needed {
            let needed = needed.clone();
            return Err(Cause::WrongStrategy { needed, given });
        }
        Ok(Filter {
            digester: Digester::new(strategy, self.envelope.rules)
                .with_source(self.envelope.source),
            key_types: self.key_types(),
            backend: backend()?,
        })
    }
}

impl From<&Header> for Config {
    fn from(header: &Header) -> Self {
        header.config()
    }
}

impl PartialEq for Header {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Header").field(&self.envelope).finish()
    }
}
