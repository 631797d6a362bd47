//! The rate is the chance for a text, whatever its length.

use bloom_core::BloomFilter;
use bloom_overlap::Overlap;
use bloom_xxhash::Xxh3;

const RATE: f64 = 0.05;
const TEXTS: usize = 4000;

fn text(name: &str, words: usize) -> String {
    (0..words).map(|place| format!("{name}x{place} ")).collect()
}

#[test]
fn new_texts_overlap_a_full_filter_no_more_often_than_the_rate() {
    for share in [0.0, 0.1, 0.8] {
        let overlap = Overlap::new(3, share).unwrap();
        let runs = overlap.runs(&[text("old", 20_002)]);
        let config = overlap.config(20_000, RATE).unwrap();
        let mut filter = BloomFilter::with_config(config, Xxh3::default()).unwrap();
        filter.insert_many(runs.keys());

        // At a share of 0.1, nine runs are the most that one false positive can carry over it.
        for words in [1, 3, 11, 60] {
            let texts = Vec::from_iter((0..TEXTS).map(|index| text(&format!("new{index}"), words)));
            let answers = overlap.check(&filter, &texts).unwrap();
            let wrong = answers.into_iter().filter(|&overlaps| overlaps).count();
            let allowed = RATE * TEXTS as f64;
            assert!(
                wrong as f64 <= allowed + 3.0 * allowed.sqrt(),
                "{wrong} of {words} words at {share}"
            );
        }
    }
}
