//! Why a filter could not be made or combined.

use alloc::{format, string::String};
use core::fmt::Display;

/// Why a filter could not be made or combined.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The false-positive rate is not between 0 and 1.
    #[error("the rate must be above 0 and below 1, not {0}")]
    InvalidRate(f64),

    /// So many keys would share digests more often than the rate allows.
    #[error(
        "a rate of {rate:e} is out of reach for {capacity} keys: \
         {hash_bits}-bit digests put a floor of {floor:.2e} under it"
    )]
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
    #[error(
        "the filter cannot grow past {capacity} keys at a rate of {rate:e}: \
         {hash_bits}-bit digests put a floor under the rate"
    )]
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
    #[error("this kind of filter needs a capacity and a rate, not an exact or textbook size")]
    NeedsCapacity,

    /// A batch would take a filter past its rate. See [`Headroom`](crate::Headroom).
    #[error("{}", describe_full(*capacity, *room, *wanted))]
    Full {
        /// The capacity asked for.
        capacity: u64,
        /// About how many more keys fit.
        room: u64,
        /// The new keys in the batch.
        wanted: u64,
    },

    /// This kind of filter cannot do what was asked.
    #[error("{reason}")]
    Unsupported {
        /// What it cannot do, and why.
        reason: &'static str,
    },

    /// The filter would be larger than any that can be addressed.
    #[error("a filter for {capacity} keys at a rate of {rate} is too large to address")]
    TooLarge {
        /// The capacity asked for.
        capacity: u64,
        /// The rate asked for.
        rate: f64,
    },

    /// A count, such as that of bits or hashes, is zero or past its limit.
    #[error("the {what} must be from 1 to {max}, not {value}")]
    OutOfRange {
        /// What was counted.
        what: &'static str,
        /// The count asked for.
        value: u64,
        /// The largest that is allowed.
        max: u64,
    },

    /// The system refused the memory.
    #[error("could not allocate {bytes} bytes for the filter")]
    OutOfMemory {
        /// The size of the request.
        bytes: u64,
    },

    /// A [`Builder`](crate::Builder) under a memory limit could not use its temporary file.
    #[error("cannot use a temporary file in {folder}: {cause}")]
    Spill {
        /// The folder that was given for the file.
        folder: String,
        /// What the system said.
        cause: String,
    },

    /// Two filters would put one key in different places, so they cannot be combined.
    #[error(
        "the filters differ in {what}: {ours} against {theirs}{}",
        advise(what)
    )]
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

fn describe_full(capacity: u64, room: u64, wanted: u64) -> String {
    match room {
        0 => format!("the filter is full: it was sized for {capacity} keys"),
        _ => format!(
            "the filter is nearly full: it was sized for {capacity} keys and has room for about \
             {room} more, so none of these {wanted} new ones was added"
        ),
    }
}

fn advise(mismatch: &str) -> &'static str {
    match mismatch {
        "size" => ". To match a filter, make the other one `like` it",
        _ => "",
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
