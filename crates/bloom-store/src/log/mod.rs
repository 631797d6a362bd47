//! The write-ahead log: its bytes, its files, and the order of writes that keeps it whole.

mod appender;
mod chain;
pub(crate) mod change;
pub(crate) mod files;
pub(crate) mod format;
pub(crate) mod journal;
pub(crate) mod recovery;
mod replay;

use std::io::{BufReader, Cursor};

/// Reads `bytes` as a log, and as the body of a record, which no checksum then guards.
pub(crate) fn fuzz(bytes: &[u8]) {
    let (mut encoder, header) = format::Encoder::start(1);
    let body = bytes.as_chunks::<8>().0.as_flattened();
    let sealed = [header, encoder.changes(body)].concat();
    for log in [bytes, &sealed] {
        let Ok(mut log) = format::Decoder::new(BufReader::new(Cursor::new(log))) else {
            continue;
        };
        while let Some(changes) = log.next_record().expect("memory can be read") {
            let mut again = Vec::new();
            changes.iter().for_each(|change| change.encode(&mut again));
            let decoded = change::Change::decode_all(again.as_chunks().0);
            assert_eq!(decoded.map(|changes| changes.len()), Some(changes.len()));
        }
    }
}
