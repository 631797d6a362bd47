//! Counts of calls and of errors.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

/// The upper bounds of the latency histogram, in seconds.
const BOUNDS: [f64; 12] = [
    1e-5,
    3e-5,
    1e-4,
    3e-4,
    1e-3,
    3e-3,
    1e-2,
    3e-2,
    0.1,
    0.3,
    1.0,
    f64::INFINITY,
];

/// The kind of an error that a client met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A call was unknown, had bad arguments, or does not suit its filter.
    Request,
    /// No filter had the name.
    Missing,
    /// A filter had no room for more keys.
    Full,
    /// The filters would have passed the memory limit.
    Memory,
    /// The storage failed.
    Storage,
    /// A password was missing or wrong, or may only read.
    Denied,
    /// The filters were still loading.
    Loading,
    /// A message was malformed, or past a limit.
    Protocol,
    /// The server was at its limit of connections.
    Connections,
    /// A connection was closed to keep the buffers within their budget.
    Buffers,
}

/// Each [`Fault`]'s label, in order. Each is reported even at 0, since Prometheus's `rate` would
/// otherwise miss the first error of that kind.
const FAULTS: [&str; Fault::Buffers as usize + 1] = [
    "request",
    "missing",
    "full",
    "memory",
    "storage",
    "denied",
    "loading",
    "protocol",
    "connections",
    "buffers",
];

/// The calls that a server has answered, how long each took, and its errors. Clones share the counts.
#[derive(Clone, Debug, Default)]
pub struct Metrics(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    calls: Mutex<BTreeMap<&'static str, Histogram>>,
    errors: [AtomicU64; FAULTS.len()],
}

#[derive(Clone, Debug, Default)]
struct Histogram {
    counts: [u64; BOUNDS.len()],
    seconds: f64,
}

impl Metrics {
    /// Counts calls, by name, that were each answered `latency` after they were read.
    pub fn record(&self, calls: impl IntoIterator<Item = (&'static str, u64)>, latency: Duration) {
        let seconds = latency.as_secs_f64();
        let bucket = BOUNDS.partition_point(|&bound| bound < seconds);
        let mut histograms = self.0.calls.lock();
        for (name, count) in calls {
            let histogram = histograms.entry(name).or_default();
            histogram.counts[bucket] += count;
            histogram.seconds += seconds * count as f64;
        }
    }

    /// Counts an error.
    pub fn record_error(&self, fault: Fault) {
        self.0.errors[fault as usize].fetch_add(1, Relaxed);
    }

    /// The number of calls so far.
    pub fn call_count(&self) -> u64 {
        self.0
            .calls
            .lock()
            .values()
            .flat_map(|histogram| histogram.counts)
            .sum()
    }

    pub(super) fn write(&self, page: &mut String) -> fmt::Result {
        describe(
            page,
            "bloom_errors_total",
            "counter",
            "Errors that clients met.",
        )?;
        for (kind, count) in FAULTS.iter().zip(&self.0.errors) {
            let count = count.load(Relaxed);
            writeln!(page, "bloom_errors_total{{kind=\"{kind}\"}} {count}")?;
        }
        let histograms = self.0.calls.lock().clone();
        describe(page, "bloom_calls_total", "counter", "Calls answered.")?;
        for (call, histogram) in &histograms {
            writeln!(
                page,
                "bloom_calls_total{{call=\"{call}\"}} {}",
                histogram.counts.iter().sum::<u64>()
            )?;
        }
        describe(
            page,
            "bloom_call_seconds",
            "histogram",
            "Time from reading a call to having its reply.",
        )?;
        for (call, histogram) in &histograms {
            let mut total = 0;
            for (bound, count) in BOUNDS.iter().zip(histogram.counts) {
                total += count;
                let bound = bound.to_string().replace("inf", "+Inf");
                writeln!(
                    page,
                    "bloom_call_seconds_bucket{{call=\"{call}\",le=\"{bound}\"}} {total}"
                )?;
            }
            writeln!(
                page,
                "bloom_call_seconds_sum{{call=\"{call}\"}} {}",
                histogram.seconds
            )?;
            writeln!(page, "bloom_call_seconds_count{{call=\"{call}\"}} {total}")?;
        }
        Ok(())
    }
}

pub(super) fn describe(page: &mut String, metric: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(page, "# HELP {metric} {help}\n# TYPE {metric} {kind}")
}
