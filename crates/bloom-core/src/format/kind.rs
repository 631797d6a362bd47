//! The codes by which a file names its kind of filter.

use core::fmt;

/// A kind of filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A fixed set of bits. An atomic filter is stored as this kind too.
    Plain = 0,
    /// A chain of stages that grows.
    Scalable = 1,
    /// Counters, so that keys can be removed.
    Counting = 2,
    /// Generations that expire.
    Window = 3,
    /// A set that was given whole, and does not change.
    Static = 4,
}

impl Kind {
    pub(super) fn from_code(code: u8) -> Option<Self> {
        let all = [
            Self::Plain,
            Self::Scalable,
            Self::Counting,
            Self::Window,
            Self::Static,
        ];
        all.into_iter().find(|&kind| kind as u8 == code)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::Scalable => "scalable",
            Self::Counting => "counting",
            Self::Window => "window",
            Self::Static => "static",
        })
    }
}
