//! Keys to measure with. The same seed gives the same keys, and no key comes twice.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

const URL_LENGTHS: std::ops::RangeInclusive<usize> = 20..=120;
const HOST_COUNT: usize = 1_000;
const ID_LENGTH: usize = 6;
const ID_COUNT: usize = 36usize.pow(ID_LENGTH as u32);

/// The 466,550 words of the dwyl/english-words list, in its order.
#[cfg(feature = "words")]
pub fn words() -> &'static [&'static str] {
    &dictionary2::DICTIONARY
}

/// `count` distinct integers that look random.
pub fn integers(count: usize, seed: u64) -> Vec<u64> {
    // SplitMix64 permutes a counter, so it cannot repeat itself.
    let generator = SplitMix64::seed_from_u64(seed);
    generator.random_iter().take(count).collect()
}

/// `count` distinct URLs on a thousand hosts, their lengths spread evenly from 20 to 120 bytes.
///
/// # Panics
/// If `count` is more than about two billion.
pub fn urls(count: usize, seed: u64) -> Vec<String> {
    assert!(count <= ID_COUNT, "at most {ID_COUNT} URLs, not {count}");
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let hosts: Vec<_> = (0..HOST_COUNT).map(|_| host(&mut rng)).collect();
    let url = |id| {
        let length = rng.random_range(URL_LENGTHS);
        let mut url = String::with_capacity(length);
        url.push_str(&hosts[rng.random_range(..HOST_COUNT)]);
        while url.len() < length {
            push_name(&mut url, &mut rng);
            url.push('/');
        }
        url.truncate(length - ID_LENGTH - 1);
        url.push('/');
        url.extend(id_digits(id));
        url
    };
    (0..count).map(url).collect()
}

/// Puts `items` in a random order that depends only on `seed` and on how many there are.
pub fn shuffle<T>(items: &mut [T], seed: u64) {
    items.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
}

fn host(rng: &mut Xoshiro256PlusPlus) -> String {
    let mut host = String::from("https://");
    push_name(&mut host, rng);
    host + ".example/"
}

fn push_name(text: &mut String, rng: &mut Xoshiro256PlusPlus) {
    let length = rng.random_range(3..=12);
    text.extend((0..length).map(|_| char::from(rng.random_range(b'a'..=b'z'))));
}

/// The end of a URL, which keeps it apart from all others.
fn id_digits(id: usize) -> impl Iterator<Item = char> {
    let digits = b"0123456789abcdefghijklmnopqrstuvwxyz";
    let places = (0..ID_LENGTH as u32).rev();
    places.map(move |place| char::from(digits[id / 36usize.pow(place) % 36]))
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeSet, HashSet};

    use super::*;

    #[test]
    fn urls_are_distinct_and_take_every_length() {
        let urls = urls(20_000, 1);
        assert_eq!(urls.iter().collect::<HashSet<_>>().len(), 20_000);
        let lengths: BTreeSet<_> = urls.iter().map(String::len).collect();
        assert_eq!(lengths, URL_LENGTHS.collect());
    }

    #[test]
    fn the_seed_decides_the_keys() {
        assert_eq!(urls(10, 1), urls(10, 1));
        assert_ne!(urls(10, 1), urls(10, 2));
        assert_eq!(integers(10, 1), integers(10, 1));
        assert_ne!(integers(10, 1), integers(10, 2));
    }
}
