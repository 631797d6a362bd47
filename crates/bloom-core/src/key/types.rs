//! Which types of key a filter holds.

use super::Key;

/// Which types of key have been inserted. A [`Spelling`](crate::Spelling) needs this to know whether
/// the text `8` stands for that text or for the integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyTypes {
    /// Strings or bytes.
    pub text: bool,
    /// Integers.
    pub integers: bool,
    /// Records, digests, other keys, or keys whose types were not recorded.
    pub unknown: bool,
    /// UUIDs, or other [`Binary`](super::Binary) keys of 16 bytes.
    pub binary: bool,
}

impl KeyTypes {
    /// What is known of keys that came with no record of their types.
    pub const UNKNOWN: Self = Self::from_bits(0b100);
    pub(crate) const TEXT: Self = Self::from_bits(0b1);
    pub(crate) const INTEGERS: Self = Self::from_bits(0b10);
    pub(crate) const BINARY: Self = Self::from_bits(0b1000);

    /// The types that a filter records when it takes `keys`.
    #[inline]
    pub fn of(keys: &[impl Key]) -> Self {
        let mut types = Self::default();
        keys.iter().for_each(|key| types.add(key));
        types
    }

    /// The types that are in either.
    #[inline]
    #[must_use]
    pub fn with(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() | other.to_bits())
    }

    /// The types as a file's header stores them, one bit for each.
    #[inline(always)]
    pub fn to_bits(self) -> u8 {
        u8::from(self.text)
            | u8::from(self.integers) << 1
            | u8::from(self.unknown) << 2
            | u8::from(self.binary) << 3
    }

    /// The types that [`to_bits`](Self::to_bits) turned into `bits`.
    #[inline(always)]
    pub const fn from_bits(bits: u8) -> Self {
        Self {
            text: bits & 1 != 0,
            integers: bits & 2 != 0,
            unknown: bits & 4 != 0,
            binary: bits & 8 != 0,
        }
    }

    /// Notes the type of `key`. For most types this compiles to one store.
    #[inline(always)]
    pub(crate) fn add(&mut self, key: &(impl Key + ?Sized)) {
        let types = key.types();
        self.text |= types.text;
        self.integers |= types.integers;
        self.unknown |= types.unknown;
        self.binary |= types.binary;
    }

    #[inline]
    pub(crate) fn add_all(&mut self, keys: &[impl Key]) {
        *self = self.with(Self::of(keys));
    }
}
