//! Horner's rule modulo 2^61 - 1, without division.

pub(crate) const PRIME: u64 = (1 << 61) - 1;

/// Bytes taken per step. Their products do not wait for each other, and share one reduction.
const BLOCK: usize = 8;

/// The powers of a base, from the `BLOCK`th down to the 0th.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Powers([u64; BLOCK + 1]);

impl Powers {
    pub(crate) fn of(base: u64) -> Self {
        let base = reduce(base.into());
        let mut powers = [1; BLOCK + 1];
        for index in (0..BLOCK).rev() {
            powers[index] = reduce(u128::from(powers[index + 1]) * u128::from(base));
        }
        Self(powers)
    }

    #[inline]
    pub(crate) fn horner(&self, start: u64, key: &[u8]) -> u64 {
        let (blocks, tail) = key.as_chunks::<BLOCK>();
        let hash = blocks
            .iter()
            .fold(start, |hash, block| self.step(hash, block));
        self.step(hash, tail)
    }

    #[inline(always)]
    fn step(&self, hash: u64, bytes: &[u8]) -> u64 {
        let powers = &self.0[BLOCK - bytes.len()..];
        let terms = bytes.iter().zip(&powers[1..]);
        let block: u128 = terms
            .map(|(&byte, &power)| u128::from(byte) * u128::from(power))
            .sum();
        reduce(u128::from(hash) * u128::from(powers[0]) + block)
    }
}

/// The remainder of a value below 2^123. As 2^61 leaves 1, high bits can be added to low ones.
#[inline(always)]
fn reduce(value: u128) -> u64 {
    let folded = (value as u64 & PRIME) + (value >> 61) as u64;
    let folded = (folded & PRIME) + (folded >> 61);
    folded.checked_sub(PRIME).unwrap_or(folded)
}
