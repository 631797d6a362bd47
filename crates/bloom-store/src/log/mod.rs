//! The write-ahead log: its bytes, its files, and the order of writes that keeps it whole.

pub(crate) mod change;
pub(crate) mod files;
pub(crate) mod format;
pub(crate) mod journal;
mod recovery;

/// Reads `bytes` as a log, and as the body of a record, which no checksum then guards.
pub fn fuzz(bytes: &[u8]) {
    let _ = format::Log::decode(bytes);
    let (mut encoder, header) = format::Encoder::start(1);
    let body = bytes.as_chunks::<8>().0.as_flattened();
    let sealed = [&header, &encoder.changes(body)[..], body].concat();
    let log = format::Log::decode(&sealed).expect("the header is sound");
    let mut again = Vec::new();
    log.changes
        .iter()
        .for_each(|change| change.encode(&mut again));
    let decoded = change::Change::decode_all(again.as_chunks().0);
    assert_eq!(
        decoded.map(|changes| changes.len()),
        Some(log.changes.len())
    );
}
