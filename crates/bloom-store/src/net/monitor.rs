//! The HTTP pages `/health` and `/metrics`.

use std::fmt::{self, Write as _};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use super::metrics::{Metrics, describe};
use super::stream::Stream;
use super::threads::Protocol;
use crate::{Catalog, LiveFilter};

const REQUEST_BYTES: u64 = 8 << 10;

/// A metric's name, its help, and how to measure it. A name that ends in `_total` is a counter's.
type Measure<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

#[rustfmt::skip]
const OF_STORE: &[Measure<Catalog>] = &[
    ("bloom_memory_bytes", "Memory that filters take.",
        |store| Some(store.memory().used() as f64)),
    ("bloom_memory_limit_bytes", "Memory that filters may take.",
        |store| Some(store.memory().limit() as f64)),
    ("bloom_writable", "1 unless a failure has stopped all changes.",
        |store| Some(store.failure().is_none().into())),
    ("bloom_syncs_total", "Syncs of the log.",
        |store| Some(store.activity().syncs as f64)),
    ("bloom_sync_seconds_total", "Time spent writing and syncing the log.",
        |store| Some(store.activity().sync_seconds)),
    ("bloom_checkpoints_total", "Checkpoints completed.",
        |store| Some(store.activity().checkpoints as f64)),
    ("bloom_storage_failures_total", "Writes, syncs and checkpoints that failed.",
        |store| Some(store.activity().failures as f64)),
    ("bloom_log_bytes", "The size of the log, which a restart would replay.",
        |store| Some(store.activity().log_bytes as f64)),
    ("bloom_last_save_timestamp_seconds", "When the last checkpoint ended.",
        |store| Some(store.activity().last_save? as f64 / 1000.0)),
];

#[rustfmt::skip]
const OF_FILTER: &[Measure<Arc<LiveFilter>>] = &[
    ("bloom_filter_items", "Keys inserted.",
        |filter| Some(filter.summary().item_count as f64)),
    ("bloom_filter_bytes", "Memory that the bits take.",
        |filter| Some(filter.summary().byte_count as f64)),
    ("bloom_filter_stages", "Tables that a lookup may have to read.",
        |filter| Some(filter.summary().table_count as f64)),
    ("bloom_filter_reserved_capacity", "The capacity that the filter was made with.",
        |filter| Some(filter.summary().reserved_capacity? as f64)),
    ("bloom_filter_fill", "Keys held, as a share of the present capacity.",
        |filter| filter.fill()),
];

/// Answers HTTP requests for `/health`, and for `/metrics` in Prometheus's text format.
pub struct Monitor<'a> {
    /// The calls to report.
    pub metrics: &'a Metrics,
    /// The filters to report, if they are kept by this process. It is unset while they load.
    pub catalog: OnceLock<Option<&'a Catalog>>,
}

impl Monitor<'_> {
    /// Why the server cannot take changes, if it cannot.
    fn illness(&self) -> Option<String> {
        match self.catalog.get() {
            Some(catalog) => catalog.and_then(Catalog::failure),
            None => Some("the filters are loading".into()),
        }
    }

    fn page(&self) -> Result<String, fmt::Error> {
        let mut page = String::new();
        self.metrics.write(&mut page)?;
        if let Some(&Some(catalog)) = self.catalog.get() {
            measure(&mut page, OF_STORE, &[(String::new(), catalog)])?;
            let filters = Vec::from_iter(catalog.scan(0));
            let labelled = filters
                .iter()
                .map(|(_, name, named)| (label(name), &named.filter));
            measure(&mut page, OF_FILTER, &Vec::from_iter(labelled))?;
        }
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
        let (status, body) = match (method, path) {
            (Some("GET" | "HEAD"), Some("/health")) => match self.illness() {
                None => ("200 OK", "ok\n".into()),
                Some(illness) => ("503 Service Unavailable", format!("{illness}\n")),
            },
            (Some("GET" | "HEAD"), Some("/metrics")) => {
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

/// Writes each measure of each subject, which comes with its labels.
fn measure<T>(
    page: &mut String,
    measures: &[Measure<T>],
    subjects: &[(String, &T)],
) -> fmt::Result {
    for (metric, help, value_of) in measures {
        let kind = if metric.ends_with("_total") {
            "counter"
        } else {
            "gauge"
        };
        describe(page, metric, kind, help)?;
        for (labels, subject) in subjects {
            if let Some(value) = value_of(subject) {
                writeln!(page, "{metric}{labels} {value}")?;
            }
        }
    }
    Ok(())
}

/// A filter's label. Whatever is not printable ASCII, or could end the value, is written `%XX`.
fn label(name: &[u8]) -> String {
    const ESCAPED: &percent_encoding::AsciiSet =
        &percent_encoding::CONTROLS.add(b'"').add(b'\\').add(b'%');
    format!(
        "{{filter=\"{}\"}}",
        percent_encoding::percent_encode(name, ESCAPED)
    )
}
