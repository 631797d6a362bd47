//! Which types of key a filter holds.

use super::{Form, Key};

/// Which types of key have been inserted. A tool that is given the text `8` needs this to know
/// whether to ask for that text or for the integer, which is another key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyTypes {
    /// Strings or bytes.
    pub text: bool,
    /// Integers of up to 64 bits.
    pub integers: bool,
    /// Records, digests, or keys of which there is no record, as in a file of format 1.
    pub unknown: bool,
}

impl KeyTypes {
    /// What is known of keys that came with no record of their types.
    pub(crate) const UNKNOWN: Self = Self::from_flags(0b100);

    /// Notes the type of `key`. For most types this compiles to one store.
    #[inline(always)]
    pub(crate) fn add(&mut self, key: &(impl Key + ?Sized)) {
        match key.form() {
            Form::Bytes(_) | Form::Binary(_) => self.text = true,
            Form::Word(_) => self.integers = true,
            Form::Digest(..) | Form::Encoded => self.unknown = true,
        }
    }

    #[inline]
    pub(crate) fn of(keys: &[impl Key]) -> Self {
        let mut types = Self::default();
        keys.iter().for_each(|key| types.add(key));
        types
    }

    #[inline]
    pub(crate) fn add_all(&mut self, keys: &[impl Key]) {
        *self = self.with(Self::of(keys));
    }

    #[inline]
    pub(crate) fn with(self, other: Self) -> Self {
        Self::from_flags(self.flags() | other.flags())
    }

    #[inline(always)]
    pub(crate) fn flags(self) -> u8 {
        u8::from(self.text) | u8::from(self.integers) << 1 | u8::from(self.unknown) << 2
    }

    #[inline]
    pub(crate) const fn from_flags(flags: u8) -> Self {
        Self {
            text: flags & 1 != 0,
            integers: flags & 2 != 0,
            unknown: flags & 4 != 0,
        }
    }
}
