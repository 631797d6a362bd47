//! Every kernel and every kind of call against a filter that sets one bit at a time.

use bloom_core::{BloomFilter, Config, Digest, HashStrategy, Key, Layout, Shape, Simd, mix};
use bloom_fnv::Fnv1a;
use bloom_xxhash::Xxh3;

use crate::{BLOCKED, filter, random_words};

const SALTS: [u32; 8] = [
    0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
];

/// The probe arithmetic, written again in the plainest way.
fn reference_bits(shape: &Shape, digest: u64) -> Vec<u64> {
    let scale = |fraction: u64, range: u64| ((fraction as u128 * range as u128) >> 64) as u64;
    let region_lines = shape.region_bytes() / 64;
    let (mut bits, mut draw, mut region) = (Vec::new(), digest, 0);
    while bits.len() < shape.hash_count() as usize {
        let place = draw.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if shape.layout() == Layout::Classic {
            bits.push(scale(place, shape.bit_count()));
        } else if shape.layout() == Layout::Split {
            let range = if bits.is_empty() {
                shape.bit_count() / 256
            } else {
                2 * region_lines
            };
            let block = region * range + scale(place, range);
            region = block / 2 / region_lines;
            let pattern = (place.wrapping_mul(range) >> 32) as u32;
            for (lane, salt) in (0..).zip(SALTS) {
                bits.push(
                    block * 256 + lane * 32 + 31 - u64::from(pattern.wrapping_mul(salt) >> 27),
                );
            }
        } else {
            let line = if bits.is_empty() {
                let line = scale(place, shape.bit_count() / 512);
                region = line / region_lines;
                line
            } else {
                region * region_lines + scale(place, region_lines)
            };
            let pattern = (draw ^ draw >> 32).wrapping_mul(0xbb67_ae85_84ca_a73b);
            for (word, byte) in (0..).zip(pattern.to_le_bytes()) {
                bits.push(line * 512 + word * 64 + u64::from(byte % 64));
            }
        }
        draw = place.rotate_left(32).wrapping_add(0x3c6e_f372_fe94_f82b);
    }
    bits
}

struct Reference {
    shape: Shape,
    bytes: Vec<u8>,
}

impl Reference {
    fn contains(&self, digest: Digest) -> bool {
        let bits = reference_bits(&self.shape, digest.to_bits());
        bits.iter()
            .all(|&bit| self.bytes[(bit / 8) as usize] >> (bit % 8) & 1 == 1)
    }

    fn insert(&mut self, digest: Digest) -> bool {
        let was_new = !self.contains(digest);
        for bit in reference_bits(&self.shape, digest.to_bits()) {
            self.bytes[(bit / 8) as usize] |= 1 << (bit % 8);
        }
        was_new
    }
}

/// Inserts the first half of `keys` in each way at each level, then looks all of them up.
fn check<K: Key, S: HashStrategy + Clone>(config: Config, strategy: &S, keys: &[K]) {
    let empty = || BloomFilter::with_config(config, strategy.clone()).unwrap();
    let (shape, inserted) = (config.shape().unwrap(), &keys[..keys.len() / 2]);
    let digester = empty().digester().clone();
    let digests: Vec<_> = keys.iter().map(|key| digester.digest(key)).collect();
    let mut reference = Reference {
        shape,
        bytes: vec![0; shape.byte_count() as usize],
    };
    let new: Vec<_> = digests[..inserted.len()]
        .iter()
        .map(|&d| reference.insert(d))
        .collect();
    let present: Vec<_> = digests
        .iter()
        .map(|&digest| reference.contains(digest))
        .collect();

    for simd in Simd::available() {
        let case = format!("{simd}, {shape}, {} keys", inserted.len());
        let mut built: [_; 5] = std::array::from_fn(|_| empty());
        built.iter_mut().for_each(|filter| filter.set_simd(simd));
        let [singly, in_batch, answering, extended, from_digests] = &mut built;

        assert!(
            inserted
                .iter()
                .map(|key| singly.insert(key))
                .eq(new.iter().copied()),
            "{case}"
        );
        in_batch.insert_many(inserted);
        let mut was_new = vec![false; inserted.len()];
        answering.insert_many_new(inserted, &mut was_new);
        assert_eq!(was_new, new, "{case}");
        extended.extend(inserted);
        from_digests.insert_many(&digests[..inserted.len()]);

        assert!(
            keys.iter()
                .map(|key| singly.contains(key))
                .eq(present.iter().copied()),
            "{case}"
        );
        let mut answers = vec![false; keys.len()];
        singly.contains_many(keys, &mut answers);
        assert_eq!(answers, present, "{case}");
        let mut batch_digests = vec![Digest::default(); keys.len()];
        singly.digester().digest_many(keys, &mut batch_digests);
        assert_eq!(batch_digests, digests, "{case}");

        for filter in &built {
            assert!(filter.bits() == reference.bytes, "{case}");
            assert_eq!(filter.item_count(), inserted.len() as u64, "{case}");
        }
    }
}

/// Keys with many repeats, so that a batch meets its own earlier inserts.
fn repeating_words(count: usize) -> Vec<u64> {
    random_words(count as u64)
        .take(count)
        .map(|word| mix(word % (count as u64)))
        .collect()
}

#[test]
fn every_level_sets_the_reference_bits_at_every_batch_length() {
    let blocked = [0.01, 1e-4, 1e-9, 1e-12, 1e-15]
        .map(|rate| BLOCKED.map(|layout| Config::new(300, rate).layout(layout)));
    let classic = [
        Config::exact(20, 3),
        Config::exact(70_001, 256),
        Config::classic(100, 0.2),
    ];
    for config in blocked.into_iter().flatten().chain(classic) {
        for length in (0..20).chain([31, 32, 33, 63, 64, 65, 79, 80, 81, 96, 97, 129, 193, 500]) {
            check(config, &Xxh3::default(), &repeating_words(2 * length));
        }
    }
}

/// Batches have loops of their own for one, two and more probes, in the cache and beyond it.
#[test]
fn every_level_sets_the_reference_bits_across_regions() {
    for (capacity, rate) in [(8_000_000, 0.01), (4_000_000, 1e-4), (2_000_000, 1e-9)] {
        for layout in BLOCKED {
            for capacity in [capacity, 2 * capacity] {
                let config = Config::new(capacity, rate).layout(layout);
                assert!(config.shape().unwrap().region_count() > 1);
                check(config, &Xxh3::default(), &repeating_words(3_000));
            }
        }
    }
}

/// Keys wait in the pipeline for their memory, and a batch may end at any stage of it.
#[test]
fn every_level_sets_the_reference_bits_while_it_prefetches() {
    let sized = |rate| Config::new(1_000_000, rate);
    for config in [
        sized(0.01),
        sized(1e-4),
        sized(1e-9),
        Config::exact(9_000_001, 100),
        Config::new(13_000_000, 0.01),
    ] {
        for length in [9, 17, 64, 65, 129] {
            check(config, &Xxh3::default(), &repeating_words(2 * length));
        }
    }
}

#[test]
fn every_kind_of_key_gives_the_same_bits_in_batches() {
    let words = repeating_words(700);
    let texts: Vec<_> = (words.iter())
        .map(|&word| match word % 5 {
            0 => format!(" É{word:X}"),
            1 => format!("{}", word % 1000),
            2 => "Long ".repeat(word as usize % 300),
            _ => format!("{:x}", word >> (word % 64)),
        })
        .collect();
    let records: Vec<_> = texts.iter().zip(&words).collect();
    let digests: Vec<_> = words.iter().map(|&word| Digest::from_bits(word)).collect();
    let mixed: Vec<&dyn Key> = (0..700)
        .map(|i| [&texts[i] as &dyn Key, &words[i], &records[i], &digests[i]][i % 4])
        .collect();
    let plain = Config::new(500, 0.01);
    for config in [
        plain,
        Config::new(500, 0.01).layout(Layout::Lines),
        Config::new(500, 1e-4).layout(Layout::Split),
        plain.trim(),
        plain.ignore_case(),
        plain.ignore_case().trim().integers(),
    ] {
        check(config, &Xxh3::with_seed(5), &texts);
        check(config, &Fnv1a, &texts);
        check(config, &Fnv1a, &words);
        check(config, &Fnv1a, &records);
        check(config, &Fnv1a, &mixed);
        // This batch starts with an integer, as a batch of integers alone would.
        check(config, &Xxh3::default(), &mixed[1..]);
    }
}

/// Its hash of an integer is that integer. Its `hash_words` is wrong when given `wrong_at` words.
#[derive(Clone)]
struct Unmixed {
    wrong_at: fn(usize) -> bool,
}

impl HashStrategy for Unmixed {
    fn name(&self) -> &str {
        "unmixed"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        u64::from_le_bytes(key.try_into().unwrap())
    }

    fn hash_words(&self, _: Simd, words: &mut [u64]) {
        if (self.wrong_at)(words.len()) {
            words[words.len() - 1] ^= 1;
        }
    }
}

#[test]
fn a_hash_with_its_own_way_for_integers_is_still_mixed() {
    let strategy = Unmixed {
        wrong_at: |_| false,
    };
    check(Config::new(500, 0.01), &strategy, &repeating_words(700));
}

#[test]
#[should_panic(expected = "disagrees with its `hash`")]
fn no_filter_is_made_with_a_strategy_that_is_wrong_in_batches() {
    let wrong_at = |count| count > 1;
    let _ = BloomFilter::new(500, 0.01, Unmixed { wrong_at });
}

#[test]
#[should_panic(expected = "disagrees with its `hash`")]
fn no_filter_is_made_with_a_strategy_that_is_wrong_on_one_integer() {
    let wrong_at = |count| count == 1;
    let _ = BloomFilter::new(500, 0.01, Unmixed { wrong_at });
}

#[test]
fn shapes_of_any_size_name_the_reference_bits() {
    for layout in [Layout::Split, Layout::Lines, Layout::Classic] {
        for bit_count in [1, 20, 1 << 20, (1 << 33) + 5, 1 << 45] {
            let shape = Shape::new(layout, bit_count, 24).unwrap();
            assert_eq!(
                Shape::new(layout, shape.bit_count(), shape.hash_count()),
                Ok(shape)
            );
            for digest in random_words(1).take(200).map(Digest::from_bits) {
                let bits: Vec<_> = shape.bits_of(digest).collect();
                assert_eq!(bits, reference_bits(&shape, digest.to_bits()));
                let region = u64::from(shape.region_of(digest));
                assert!(
                    bits.iter()
                        .all(|bit| bit / 8 / shape.region_bytes() == region)
                );
            }
        }
    }
}

#[test]
fn extreme_digests_set_as_many_bits_as_any() {
    for config in [Config::new(100_000, 1e-9), Config::textbook(100_000, 1e-3)] {
        for digest in [0, u64::MAX] {
            let mut filter = filter(config);
            filter.insert(&Digest::from_bits(digest));
            assert_eq!(
                filter.stats().set_bit_count,
                u64::from(filter.shape().hash_count())
            );
        }
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn half_the_bits_of_a_huge_filter_lie_past_two_to_the_32() {
    let keys: Vec<u64> = (0..1_000_000).collect();
    let mut filter = filter(Config::exact(1 << 33, 2));
    filter.insert_many(&keys);
    assert!(keys.iter().all(|key| filter.contains(key)));
    let (words, _) = filter.bits()[1 << 29..].as_chunks();
    let high: u32 = words
        .iter()
        .map(|&word| u64::from_ne_bytes(word).count_ones())
        .sum();
    // Four standard deviations of 2 million fair tosses, and the 120 or so that hit one bit twice.
    assert!(high.abs_diff(1_000_000) < 4 * 708 + 120, "{high}");
}

#[test]
fn a_large_filter_answers_alike_when_most_keys_are_absent() {
    let keys: Vec<u64> = (0..5_000).collect();
    let mut filter = filter(Config::new(4_000_000, 1e-9));
    filter.extend(keys.iter().step_by(10));
    let mut answers = vec![true; keys.len()];
    filter.contains_many(&keys, &mut answers);
    assert!(keys.iter().map(|key| key % 10 == 0).eq(answers));
}
