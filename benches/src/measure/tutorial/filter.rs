//! The filter that tutorials build: three home-made functions, each taken modulo the size.

use bloom_core::HashStrategy;

pub(super) struct TutorialFilter<A, L> {
    additive: A,
    length_mod: L,
    bit_count: usize,
    bytes: Vec<u8>,
}

impl<A: HashStrategy, L: HashStrategy> TutorialFilter<A, L> {
    pub(super) fn new(additive: A, length_mod: L, bit_count: usize, words: &[&[u8]]) -> Self {
        let mut filter = Self {
            additive,
            length_mod,
            bit_count,
            bytes: vec![0; bit_count.div_ceil(8)],
        };
        for word in words {
            for position in filter.positions(word) {
                filter.bytes[position / 8] |= 1 << (position % 8);
            }
        }
        filter
    }

    pub(super) fn positions(&self, word: &[u8]) -> [usize; 3] {
        // Both hashes are signed: punctuation lies below '0'.
        let sum = self.additive.hash(word) as i64;
        let horner = self.length_mod.hash(word) as i64;
        [sum, horner, 3 * (horner + 7)].map(|hash| hash.rem_euclid(self.bit_count as i64) as usize)
    }

    pub(super) fn contains(&self, word: &[u8]) -> bool {
        let is_set = |position: usize| self.bytes[position / 8] >> (position % 8) & 1 == 1;
        self.positions(word).into_iter().all(is_set)
    }

    pub(super) fn bits_set(&self) -> u64 {
        self.bytes
            .iter()
            .map(|byte| u64::from(byte.count_ones()))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use bloom_strategies::AnyStrategy;

    use super::*;

    #[test]
    fn positions_are_the_tutorials() -> anyhow::Result<()> {
        let additive: AnyStrategy = "additive".parse()?;
        let length_mod: AnyStrategy = "length-mod".parse()?;
        let filter = TutorialFilter::new(additive, length_mod, 10_000, &[b"Achille"]);
        assert_eq!(filter.positions(b"amicabilities"), [736, 11, 54]);
        assert_eq!(filter.positions(b"Aldermaston"), [618, 0, 21]);
        assert_eq!(filter.positions(b"Achille"), [354, 1, 24]);
        assert!(filter.contains(b"Achille") && !filter.contains(b"Aldermaston"));
        assert_eq!(filter.bits_set(), 3);
        Ok(())
    }
}
