//! Reads each input as a list, a table or JSON Lines, in the way that its first two bytes pick.
//! From `crates/bloom-input`:
//!
//! ```sh
//! cargo +nightly fuzz run read -- -dict=fuzz/pieces.dict -max_len=400 -max_total_time=600
//! ```
#![no_main]

#[path = "../tests/input/any_bytes.rs"]
mod any_bytes;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((mode, file)) = bytes.split_first_chunk() {
        any_bytes::exercise(u16::from_le_bytes(*mode), file);
    }
});
