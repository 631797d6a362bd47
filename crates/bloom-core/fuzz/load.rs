//! Reads each input in every way: as it is, and with its checksums put right so that it gets past
//! them. The golden files are the seeds. From `crates/bloom-core`:
//!
//! ```sh
//! mkdir -p fuzz/corpus
//! cargo +nightly fuzz run load fuzz/corpus ../bloom-strategies/tests/golden -- -max_total_time=600
//! ```
#![no_main]

#[path = "../tests/file/forged.rs"]
mod forged;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    forged::exercise(bytes, file.path());
    if let Some(resealed) = forged::reseal(bytes) {
        forged::exercise(&resealed, file.path());
    }
});
