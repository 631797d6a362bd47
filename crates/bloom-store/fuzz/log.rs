//! Reads each input as a log, and as the body of a record whose checksums are right. The golden files
//! are the seeds. From `crates/bloom-store`:
//!
//! ```sh
//! mkdir -p fuzz/corpus
//! cargo +nightly fuzz run log fuzz/corpus tests/golden -- -max_total_time=600 -max_len=4096
//! ```
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bloom_store::fuzz(bytes));
