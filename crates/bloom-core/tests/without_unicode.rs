//! A build without the Unicode tables refuses a filter that ignores case, and applies the other rules.
#![cfg(not(feature = "unicode"))]

use bloom_core::{BloomFilter, Builder, Config, FilterView, ScalableFilter};
use bloom_xxhash::Xxh3;
use twox_hash::XxHash3_64;

fn assert_refused<T>(outcome: Result<T, impl ToString>) {
    let message = outcome.map(drop).unwrap_err().to_string();
    assert!(message.contains("the `unicode` feature"), "{message}");
}

#[test]
fn no_filter_that_ignores_case_is_made() {
    let (config, xxh3) = (Config::default().ignore_case(), Xxh3::default());
    assert_refused(BloomFilter::with_config(config, xxh3));
    assert_refused(ScalableFilter::with_config(config, xxh3));
    assert_refused(Builder::with_config(config, xxh3));
}

#[test]
fn no_file_that_ignores_case_is_opened() {
    let filter = BloomFilter::new(10, 0.01, Xxh3::default()).unwrap();
    let mut bytes = filter.to_bytes().unwrap();
    // This sets the header's bit for the rule, and mends the header's checksum.
    bytes[21] = 1;
    let checksum = XxHash3_64::oneshot(&bytes[..120]);
    bytes[120..128].copy_from_slice(&checksum.to_le_bytes());
    assert_refused(BloomFilter::read_from(&bytes[..], Xxh3::default()));
    assert_refused(FilterView::new(&bytes, Xxh3::default()));
}

#[test]
fn the_other_rules_need_no_tables() {
    let config = Config::default().trim().canonical();
    let mut filter = BloomFilter::with_config(config, Xxh3::default()).unwrap();
    filter.insert("\u{3000}42 ");
    assert!(filter.contains(&42));
}
