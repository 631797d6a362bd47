//! Counts repeated values among the hashes of one family of keys.

use super::families::Family;
use crate::record::Collisions;

pub(super) fn count(family: &Family, keys: usize, hash: impl Fn(&[u8]) -> u64) -> Collisions {
    let mut values = Vec::with_capacity(keys);
    (family.generate)(keys, &mut |key| values.push(hash(key)));

    let mut bottoms: Vec<_> = values.iter().map(|&value| value as u32).collect();
    values.sort_unstable();
    bottoms.sort_unstable();
    Collisions {
        family: family.name.into(),
        is_random: family.is_random,
        keys: values.len() as u64,
        whole: repeats(&values, |a, b| a == b),
        halves: [
            repeats(&bottoms, |a, b| a == b),
            repeats(&values, |a, b| a >> 32 == b >> 32),
        ],
    }
}

fn repeats<T: Copy>(sorted: &[T], same: impl Fn(T, T) -> bool) -> u64 {
    sorted
        .windows(2)
        .filter(|pair| same(pair[0], pair[1]))
        .count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_half_is_counted_by_itself() {
        let counters = Family {
            name: "counters",
            is_random: false,
            generate: |count, emit| (0..count as u16).for_each(|i| emit(&i.to_le_bytes())),
        };
        let found = count(&counters, 1_024, |key| {
            u64::from(key[1]) << 32 | u64::from(key[0] / 2)
        });
        assert_eq!(found.keys - found.whole, 512);
        assert_eq!(found.halves.map(|repeats| found.keys - repeats), [128, 4]);
    }
}
