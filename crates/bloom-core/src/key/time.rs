//! Dates and times as keys.

use super::{Encoder, Key};

const NANOS_PER_DAY: i128 = 86_400 * 1_000_000_000;

/// An instant in UTC, or a date, as a key. It is one key whatever unit or library it came from, and
/// never the same key as a number or a text.
///
/// A date is its midnight in UTC, since dataframes turn dates into timestamps unasked.
///
/// ```
/// use bloom_core::Timestamp;
///
/// assert_eq!(Timestamp::from_days(1), Timestamp::from_nanos(86_400_000_000_000));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i128);

impl Timestamp {
    /// The instant this many nanoseconds after the Unix epoch, with no leap seconds.
    #[inline]
    pub const fn from_nanos(nanos: i128) -> Self {
        Self(nanos)
    }

    /// The date this many days after 1 January 1970.
    #[inline]
    pub const fn from_days(days: i64) -> Self {
        Self(days as i128 * NANOS_PER_DAY)
    }
}

impl Key for Timestamp {
    #[inline(always)]
    fn encode(&self, fields: &mut Encoder<'_>) {
        fields.instant(self.0);
    }
}
