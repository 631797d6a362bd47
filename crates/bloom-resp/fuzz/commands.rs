//! Parses each input whole and a byte at a time, and compares. From `crates/bloom-resp`:
//!
//! ```sh
//! cargo +nightly fuzz run commands -- -max_total_time=600
//! ```
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| bloom_resp::fuzz(bytes));
