//! Sizing, and what is refused.

use bloom_core::{BloomFilter, Config, Error, Layout};
use bloom_xxhash::Xxh3;

use crate::filter;

fn refusal(config: Config) -> String {
    BloomFilter::with_config(config, Xxh3::default())
        .unwrap_err()
        .to_string()
}

#[test]
fn bad_parameters_are_named() {
    for rate in [0.0, 1.0, 2.0, -1.0, f64::NAN, f64::INFINITY] {
        for config in [Config::new, Config::classic, Config::textbook].map(|make| make(10, rate)) {
            assert_eq!(
                refusal(config),
                format!("the rate must be above 0 and below 1, not {rate}")
            );
        }
    }
    assert!(refusal(Config::exact(0, 3)).starts_with("the bit count must be from 1 to"));
    assert!(refusal(Config::exact(u64::MAX, 3)).ends_with(&u64::MAX.to_string()));
    assert_eq!(
        refusal(Config::exact(20, 0)),
        "the hash count must be from 1 to 256, not 0"
    );
    assert!(
        refusal(Config::new(500_000_000, 1e-12)).contains("64-bit digests put a floor of 2.71e-11")
    );
    for capacity in [u64::MAX, 1 << 58] {
        for rate in [0.01, 0.5] {
            assert!(refusal(Config::new(capacity, rate)).contains(&format!("{capacity} keys")));
        }
    }
}

#[test]
fn an_allocation_that_the_system_refuses_is_an_error() {
    let petabyte = BloomFilter::with_config(Config::exact(1 << 53, 1), Xxh3::default());
    assert_eq!(petabyte.unwrap_err(), Error::OutOfMemory { bytes: 1 << 50 });
}

#[test]
fn odd_parameters_give_working_filters() {
    let odd = [
        Config::new(0, 0.01),
        Config::new(3, 0.99),
        Config::textbook(0, 0.99),
        Config::exact(1, 1),
    ];
    for config in odd {
        let mut filter = filter(config);
        assert!(!filter.contains(""));
        assert!(filter.insert(""));
        assert!(filter.contains(""));
        filter.clear();
        assert!(!filter.contains(""));
        assert_eq!(filter.item_count(), 0);
    }
}

#[test]
fn textbook_exact_and_default_sizes() {
    let counts = |config| {
        (
            filter(config).stats().bit_count,
            filter(config).stats().hash_count,
        )
    };
    assert_eq!(counts(Config::textbook(10_000, 0.01)), (95_851, 7));
    assert_eq!(counts(Config::exact(20, 3)), (20, 3));
    assert_eq!(
        BloomFilter::with_config(Config::default(), Xxh3::default()).unwrap(),
        filter(Config::new(10_000, 0.01))
    );
}

/// Filters merge only at equal size, so a change here breaks merging with stored ones.
#[test]
fn the_sizes_of_format_1_are_pinned() {
    let pinned = [
        (1, 0.5, Layout::Classic, 3, 1),
        (1, 1e-9, Layout::Lines, 512, 8),
        (100, 0.05, Layout::Classic, 684, 4),
        (100, 0.01, Layout::Lines, 1_536, 8),
        (100, 1e-6, Layout::Lines, 3_584, 24),
        (10_000, 0.5, Layout::Classic, 14_756, 1),
        (10_000, 0.03, Layout::Lines, 82_432, 8),
        (10_000, 0.01, Layout::Lines, 104_448, 8),
        (10_000, 1e-3, Layout::Lines, 162_816, 8),
        (10_000, 1e-9, Layout::Lines, 481_280, 24),
        (1_000_000, 0.05, Layout::Classic, 6_257_285, 4),
        (1_000_000, 0.01, Layout::Lines, 10_137_088, 8),
        (1_000_000, 1e-3, Layout::Lines, 15_785_984, 8),
        (1_000_000, 1e-4, Layout::Lines, 20_250_112, 16),
        (1_000_000, 1e-6, Layout::Lines, 31_534_080, 16),
        (5_000_000_000, 0.5, Layout::Classic, 7_234_490_365, 1),
        (5_000_000_000, 0.01, Layout::Lines, 50_519_785_472, 8),
        (5_000_000_000, 1e-9, Layout::Lines, 230_480_710_656, 32),
    ];
    for (capacity, rate, layout, bits, hashes) in pinned {
        let shape = Config::new(capacity, rate).layout(layout).shape().unwrap();
        assert_eq!((shape.bit_count(), shape.hash_count()), (bits, hashes));
    }
}

#[test]
fn the_chosen_layouts_and_sizes_are_pinned() {
    let pinned = [
        (1, 1e-9, Layout::Lines, 512, 8),
        (100, 0.01, Layout::Split, 1_536, 8),
        (10_000, 0.5, Layout::Classic, 14_756, 1),
        (10_000, 0.03, Layout::Split, 84_992, 8),
        (10_000, 0.01, Layout::Split, 109_056, 8),
        (1_000_000, 0.05, Layout::Classic, 6_257_285, 4),
        (1_000_000, 0.03, Layout::Lines, 7_987_200, 8),
        (1_000_000, 0.01, Layout::Split, 10_570_752, 8),
        (1_000_000, 1e-3, Layout::Lines, 15_785_984, 8),
        (1_000_000, 1e-4, Layout::Split, 21_115_392, 16),
        (1_000_000, 1e-6, Layout::Lines, 31_534_080, 16),
        (5_000_000_000, 0.01, Layout::Split, 52_671_909_888, 8),
        (5_000_000_000, 1e-9, Layout::Lines, 240_465_968_640, 24),
    ];
    let found = pinned.map(|(capacity, rate, ..)| {
        let shape = Config::new(capacity, rate).shape().unwrap();
        (
            capacity,
            rate,
            shape.layout(),
            shape.bit_count(),
            shape.hash_count(),
        )
    });
    assert_eq!(found, pinned);
}

#[test]
fn a_compact_filter_is_no_larger_than_one_of_any_layout() {
    for capacity in [1, 100, 10_000, 3_000_000] {
        for rate in [0.3, 0.01, 1e-6] {
            let config = Config::new(capacity, rate);
            let bytes = |config: Config| config.shape().unwrap().byte_count();
            let sizes = [Layout::Split, Layout::Lines, Layout::Classic]
                .map(|layout| bytes(config.layout(layout)));
            assert_eq!(Some(bytes(config.compact())), sizes.into_iter().min());
        }
    }
}

#[test]
fn memory_stays_near_the_textbook_size() {
    let capacities = [
        (10_000, 1.17),
        (999_999, 1.17),
        (1_000_000, 1.12),
        (7_000_000, 1.12),
        (1 << 30, 1.12),
    ];
    for (capacity, allowance) in capacities {
        let rates = std::iter::successors(Some(0.5), |rate| Some(rate * 0.95));
        for rate in rates.take_while(|&rate| rate >= 1e-9) {
            let [ours, textbook] =
                [Config::new, Config::textbook].map(|make| make(capacity, rate).shape().unwrap());
            let ratio = ours.bit_count() as f64 / textbook.bit_count() as f64;
            assert!(ratio <= allowance, "{capacity} keys at {rate}: {ratio}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn creating_a_gigabyte_touches_no_pages() {
    use std::io::{Read, Seek, SeekFrom};

    let filter = filter(Config::new(800_000_000, 0.01));
    assert!(filter.bits().len() > 1_000_000_000);
    // One 8-byte entry for each page, whose top bit says that it is in memory.
    let mut page_map = std::fs::File::open("/proc/self/pagemap").unwrap();
    let page = page_size::get();
    page_map
        .seek(SeekFrom::Start(
            (filter.bits().as_ptr().addr() / page * 8) as u64,
        ))
        .unwrap();
    let mut entries = vec![0; filter.bits().len() / page * 8];
    page_map.read_exact(&mut entries).unwrap();
    assert!(
        entries
            .as_chunks()
            .0
            .iter()
            .all(|&entry| u64::from_ne_bytes(entry) >> 63 == 0)
    );
}

#[test]
fn a_fast_filter_reads_fewer_lines_for_at_most_a_quarter_more_memory() {
    let shape = |config: Config| config.shape().unwrap();
    for rate in [0.1, 0.01, 1e-3, 1e-4, 1e-6, 1e-9] {
        for capacity in [10_000, 1_000_000, 200_000_000] {
            let config = Config::new(capacity, rate);
            let (fast, textbook) = (
                shape(config.fast()),
                shape(Config::textbook(capacity, rate)),
            );
            assert!(
                4 * fast.byte_count() <= 5 * textbook.byte_count(),
                "{config:?}"
            );
            let is_blocked = shape(config).layout() != Layout::Classic;
            assert!(fast.hash_count() <= shape(config).hash_count() || !is_blocked);
        }
    }
    let config = Config::new(200_000_000, 1e-4);
    assert_eq!(
        [config, config.fast()].map(|c| shape(c).hash_count()),
        [16, 8]
    );
}
