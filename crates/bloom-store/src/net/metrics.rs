//! Counts of calls, and the HTTP pages `/health` and `/metrics`.

use std::collections::BTreeMap;
use std::fmt::{self, Write as _};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Protocol, Stream};
use crate::{Catalog, Summary};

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

const REQUEST_BYTES: u64 = 8 << 10;

/// The calls that a server has answered, and how long each took.
#[derive(Debug, Default)]
pub struct Metrics(Mutex<BTreeMap<&'static str, Histogram>>);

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
        let mut histograms = self.0.lock();
        for (name, count) in calls {
            let histogram = histograms.entry(name).or_default();
            histogram.counts[bucket] += count;
            histogram.seconds += seconds * count as f64;
        }
    }

    /// The number of calls so far.
    pub fn call_count(&self) -> u64 {
        self.0
            .lock()
            .values()
            .flat_map(|histogram| histogram.counts)
            .sum()
    }

    fn write(&self, page: &mut String) -> fmt::Result {
        let histograms = self.0.lock().clone();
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

/// Answers HTTP requests for `/health`, and for `/metrics` in Prometheus's text format.
pub struct Monitor<'a> {
    /// The calls to report.
    pub metrics: &'a Metrics,
    /// The filters to report, if they are kept by this process.
    pub catalog: Option<&'a Catalog>,
}

impl Monitor<'_> {
    fn page(&self) -> Result<String, fmt::Error> {
        let mut page = String::new();
        self.metrics.write(&mut page)?;
        let Some(catalog) = self.catalog else {
            return Ok(page);
        };
        for (metric, help, value) in [
            (
                "bloom_memory_bytes",
                "Memory that filters take.",
                catalog.memory().used(),
            ),
            (
                "bloom_memory_limit_bytes",
                "Memory that filters may take.",
                catalog.memory().limit(),
            ),
            (
                "bloom_writable",
                "1 unless a failure has stopped all changes.",
                catalog.failure().is_none().into(),
            ),
        ] {
            describe(&mut page, metric, "gauge", help)?;
            writeln!(page, "{metric} {value}")?;
        }

        let filters = Vec::from_iter(
            catalog
                .scan(0)
                .map(|(_, name, named)| (label(&name), named.filter.summary())),
        );
        let mut gauge = |metric, help, value: fn(&Summary) -> Option<f64>| {
            describe(&mut page, metric, "gauge", help)?;
            filters
                .iter()
                .try_for_each(|(name, summary)| match value(summary) {
                    Some(value) => writeln!(page, "{metric}{{filter=\"{name}\"}} {value}"),
                    None => Ok(()),
                })
        };
        gauge("bloom_filter_items", "Keys inserted.", |filter| {
            Some(filter.item_count as f64)
        })?;
        gauge(
            "bloom_filter_bytes",
            "Memory that the bits take.",
            |filter| Some(filter.byte_count as f64),
        )?;
        gauge(
            "bloom_filter_fill",
            "Keys inserted, as a share of the present capacity.",
            |filter| Some(filter.item_count as f64 / filter.capacity?.max(1) as f64),
        )?;
        Ok(page)
    }
}

impl Protocol for Monitor<'_> {
    fn serve(&self, stream: &Stream, _: &AtomicBool) -> io::Result<()> {
        stream.hurry()?;
        let mut line = String::new();
        BufReader::new(stream.take(REQUEST_BYTES)).read_line(&mut line)?;
        let mut words = line.split([' ', '?']);
        let (method, path) = (words.next(), words.next());
        let (status, body) = match (method, path, self.catalog.and_then(Catalog::failure)) {
            (Some("GET" | "HEAD"), Some("/health"), None) => ("200 OK", "ok\n".into()),
            (Some("GET" | "HEAD"), Some("/health"), Some(failure)) => {
                ("503 Service Unavailable", format!("{failure}\n"))
            }
            (Some("GET" | "HEAD"), Some("/metrics"), _) => {
                ("200 OK", self.page().map_err(io::Error::other)?)
            }
            _ => (
                "404 Not Found",
                "there are GET /health and GET /metrics\n".into(),
            ),
        };
        respond(stream, status, &body, method != Some("HEAD"))
    }

    fn turn_away(&self, stream: &Stream, reason: &str) -> io::Result<()> {
        respond(stream, "503 Service Unavailable", reason, true)
    }
}

fn respond(mut stream: &Stream, status: &str, body: &str, sends_body: bool) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         X-Content-Type-Options: nosniff\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(head.as_bytes())?;
    if sends_body {
        stream.write_all(body.as_bytes())?;
    }
    stream.hang_up()
}

fn describe(page: &mut String, metric: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(page, "# HELP {metric} {help}\n# TYPE {metric} {kind}")
}

/// A name as a label's value. Whatever is not printable ASCII, or could end the value, is written `%XX`.
fn label(name: &[u8]) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b'"').add(b'\\').add(b'%');
    percent_encoding::percent_encode(name, ESCAPED).to_string()
}
