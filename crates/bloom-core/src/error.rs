//! Why a filter could not be made or combined.

use alloc::{format, string::String};
use core::fmt::{self, Display};

/// Why a filter could not be made or combined.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The false-positive rate is not between 0 and 1.
    InvalidRate(f64),

    /// So many keys would share digests more often than the rate allows.
    RateBelowFloor {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        rate: f64,
        /// The chance that an absent key has the digest of a present one.
        floor: f64,
        /// The [width of the hash](crate::HashStrategy::hash_bits).
        hash_bits: u32,
    },

    /// A scalable filter has as many keys as its rate allows.
    CannotGrow {
        /// The distinct keys that it holds.
        capacity: u64,
        /// The rate asked for.
        rate: f64,
        /// The [width of the hash](crate::HashStrategy::hash_bits).
        hash_bits: u32,
    },

    /// A kind of filter that sizes its own tables was given
    /// [`Config::exact`](crate::Config::exact) or [`Config::textbook`](crate::Config::textbook).
    NeedsCapacity,

    /// A batch would take a filter past its rate. See [`Filter::admit`](crate::Filter::admit).
    Full {
        /// The capacity asked for.
        capacity: u64,
        /// About how many more keys fit.
        room: u64,
        /// The new keys in the batch.
        wanted: u64,
    },

    /// The result of a merge, or of inserts that did not ask for room, is past its rate.
    WouldBeFull {
        /// The capacity asked for.
        capacity: u64,
        /// A capacity that is enough for the keys.
        needed: u64,
    },

    /// This kind of filter cannot do what was asked.
    Unsupported {
        /// What it cannot do, and why.
        reason: &'static str,
    },

    /// The filter would be larger than any that can be addressed.
    TooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        rate: f64,
    },

    /// A count, such as that of bits or hashes, is zero or past its limit.
    OutOfRange {
        /// What was counted.
        what: &'static str,
        /// The count asked for.
        value: u64,
        /// The largest that is allowed.
        max: u64,
    },

    /// The system refused the memory.
    OutOfMemory {
        /// The size of the request.
        bytes: u64,
    },

    /// A [`Builder`](crate::Builder) under a memory limit could not use its temporary file.
    Spill {
        /// The folder that was given for the file.
        folder: String,
        /// What the system said.
        cause: String,
    },

    /// Two filters would put one key in different places, so they cannot be combined.
    Mismatch {
        /// The setting that differs.
        what: &'static str,
        /// Its value in the filter that was to change.
        ours: String,
        /// Its value in the other one.
        theirs: String,
    },
}

impl From<core::convert::Infallible> for Error {
    fn from(never: core::convert::Infallible) -> Self {
        match never {}
    }
}

impl core::error::Error for Error {}

impl Display for Error {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidRate(rate) => {
                write!(f, "the rate must be above 0 and below 1, not {rate}")
            }
            Self::RateBelowFloor {
                capacity,
                rate,
                floor,
                hash_bits,
            } => write!(
                f,
                "a rate of {rate:e} is out of reach for {capacity} keys: \
                 {hash_bits}-bit digests put a floor of {floor:.2e} under it"
            ),
            Self::CannotGrow {
                capacity,
                rate,
                hash_bits,
            } => write!(
                f,
                "the filter cannot grow past {capacity} keys at a rate of {rate:e}: \
                 {hash_bits}-bit digests put a floor under the rate"
            ),
            Self::NeedsCapacity => f.write_str(
                "this kind of filter needs a capacity and a rate, not an exact or textbook size",
            ),
            Self::Full {
                capacity, room: 0, ..
            } => write!(f, "the filter is full: it was sized for {capacity} keys"),
            Self::Full {
                capacity,
                room,
                wanted,
            } => write!(
                f,
                "the filter is nearly full: it was sized for {capacity} keys and has room for \
                 about {room} more, so none of these {wanted} new ones was added"
            ),
            Self::WouldBeFull { capacity, needed } => write!(
                f,
                "the filter would be full: it was sized for {capacity} keys, and these need a \
                 capacity of {needed}"
            ),
            Self::Unsupported { reason } => f.write_str(reason),
            Self::TooLarge { capacity, rate } => write!(
                f,
                "a filter for {capacity} keys at a rate of {rate} is too large to address"
            ),
            Self::OutOfRange { what, value, max } => {
                write!(f, "the {what} must be from 1 to {max}, not {value}")
            }
            Self::OutOfMemory { bytes } => {
                write!(f, "could not allocate {bytes} bytes for the filter")
            }
            Self::Spill { folder, cause } => {
                write!(f, "cannot use a temporary file in {folder}: {cause}")
            }
            Self::Mismatch { what, ours, theirs } => {
                write!(f, "the filters differ in {what}: {ours} against {theirs}")?;
                match *what {
                    "size" => f.write_str(". To match a filter, make the other one `like` it"),
                    _ => Ok(()),
                }
            }
        }
    }
}

/// Fails with [`Error::Mismatch`] unless the two values are equal.
pub(crate) fn ensure_same<T: PartialEq + Display>(
    what: &'static str,
    ours: T,
    theirs: T,
) -> Result<(), Error> {
    if ours == theirs {
        return Ok(());
    }
    let (ours, theirs) = (format!("{ours}"), format!("{theirs}"));
    Err(Error::Mismatch { what, ours, theirs })
}

/// Fails with [`Error::OutOfRange`] unless `value` is from 1 to `max`.
pub(crate) fn ensure_in_range(what: &'static str, value: u64, max: u64) -> Result<(), Error> {
    if (1..=max).contains(&value) {
        Ok(())
    } else {
        Err(Error::OutOfRange { what, value, max })
    }
}
