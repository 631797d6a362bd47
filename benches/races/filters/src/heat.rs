//! What is measured, and the record of it.

use std::{collections::BTreeMap, fmt};

use bench_kit::{Samples, thousands};
use clap::ValueEnum;
use serde::Serialize;

use crate::keys::KeySet;

/// The false-positive rate that every contestant is sized for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
pub(crate) enum Rate {
    #[value(name = "1e-2", aliases = ["1%", "0.01"])]
    #[serde(rename = "1e-2")]
    Usual,
    #[value(name = "1e-4", alias = "0.0001")]
    #[serde(rename = "1e-4")]
    Low,
}

impl Rate {
    pub(crate) fn value(self) -> f64 {
        match self {
            Self::Usual => 1e-2,
            Self::Low => 1e-4,
        }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.value() * 100.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
pub(crate) enum Operation {
    Insert,
    Hit,
    Miss,
    Mixed,
    Remove,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How a list of keys is handed to a filter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Calls {
    /// One call for each key.
    Single,
    /// One call for the whole list.
    Batch,
    /// One call for each group of this many keys.
    BatchesOf(usize),
    /// The same groups, with one call for each key.
    LoopsOf(usize),
    /// The list is shared by two threads.
    TwoThreads,
    /// The same, with one call for each key.
    SingleOnTwoThreads,
}

impl fmt::Display for Calls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => write!(f, "single"),
            Self::Batch => write!(f, "batch"),
            Self::BatchesOf(length) => write!(f, "batches of {length}"),
            Self::LoopsOf(length) => write!(f, "loops of {length}"),
            Self::TwoThreads => write!(f, "two threads"),
            Self::SingleOnTwoThreads => write!(f, "single, two threads"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Side {
    Ours,
    Peer,
    /// A peer with help that its library does not offer, such as an allocator of ours.
    AidedPeer,
}

/// The keys and the rate that all contestants of a heat share.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Course {
    pub(crate) keys: KeySet,
    pub(crate) count: usize,
    pub(crate) rate: Rate,
}

impl fmt::Display for Course {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = thousands(self.count as u64);
        write!(f, "{count} {} at {}", self.keys.noun(), self.rate)
    }
}

/// Contestants timed in turns on one course.
#[derive(Debug, Serialize)]
pub(crate) struct Heat {
    pub(crate) course: Course,
    pub(crate) lines: Vec<Line>,
}

impl Heat {
    pub(crate) fn line(&self, name: &str, calls: Calls) -> Option<&Line> {
        self.lines.iter().find(|line| line.is(name, calls))
    }
}

/// The results of one filter, called in one way.
#[derive(Debug, Serialize)]
pub(crate) struct Line {
    pub(crate) name: String,
    pub(crate) side: Side,
    pub(crate) calls: Calls,
    pub(crate) bytes: usize,
    pub(crate) measured_rate: f64,
    pub(crate) ns_per_key: BTreeMap<Operation, Samples>,
}

impl Line {
    pub(crate) fn is(&self, name: &str, calls: Calls) -> bool {
        self.name == name && self.calls == calls
    }

    pub(crate) fn label(&self) -> String {
        format!("{}, {}", self.name, self.calls)
    }

    pub(crate) fn median(&self, operation: Operation) -> Option<f64> {
        self.ns_per_key.get(&operation).map(Samples::median)
    }
}
