//! Reads each input in every way: as it is, and with its checksums put right so that it gets past
//! them. The golden files are the seeds. From `crates/bloom-core`:
//!
//! ```sh
//! mkdir -p fuzz/corpus
//! TMPDIR=/dev/shm cargo +nightly fuzz run load fuzz/corpus ../bloom-strategies/tests/golden -- \
//!     -max_len=2048 -max_total_time=600
//! ```
#![no_main]

#[path = "../tests/file/forged.rs"]
mod forged;

use std::path::PathBuf;
use std::sync::LazyLock;

/// One name serves every run, since making a temporary file takes longer than most runs do.
static PATH: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("bloom-fuzz-{}", std::process::id())));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    forged::exercise(bytes, &PATH);
    if let Some(resealed) = forged::reseal(bytes).filter(|resealed| resealed != bytes) {
        forged::exercise(&resealed, &PATH);
    }
});
