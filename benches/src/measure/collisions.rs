//! Counts repeated values among the hashes of one family of keys.

use super::families::Family;
use crate::record::Collisions;

const BATCH: usize = 512;

pub(super) fn count(
    family: &Family,
    keys: usize,
    hash: impl Fn(&[&[u8]], &mut [u64]),
) -> Collisions {
    let mut values = Vec::with_capacity(keys);
    let mut flush = |batch: &[Vec<u8>]| {
        let start = values.len();
        values.resize(start + batch.len(), 0);
        let keys: Vec<_> = batch.iter().map(Vec::as_slice).collect();
        hash(&keys, &mut values[start..]);
    };
    let (mut batch, mut waiting) = (vec![Vec::new(); BATCH], 0);
    (family.generate)(keys, &mut |key| {
        key.clone_into(&mut batch[waiting]);
        waiting = (waiting + 1) % BATCH;
        if waiting == 0 {
            flush(&batch);
        }
    });
    flush(&batch[..waiting]);

    let mut bottoms: Vec<_> = values.iter().map(|&value| value as u32).collect();
    values.sort_unstable();
    bottoms.sort_unstable();
    Collisions {
        family: family.name.into(),
        keys: values.len() as u64,
        all_64: repeats(&values, |a, b| a == b),
        top_32: repeats(&values, |a, b| a >> 32 == b >> 32),
        bottom_32: repeats(&bottoms, |a, b| a == b),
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
            generate: |count, emit| (0..count as u16).for_each(|i| emit(&i.to_le_bytes())),
        };
        let found = count(&counters, 1_024, |keys, hashes| {
            for (hash, key) in hashes.iter_mut().zip(keys) {
                *hash = u64::from(key[1]) << 32 | u64::from(key[0] / 2);
            }
        });
        let distinct = [found.all_64, found.top_32, found.bottom_32].map(|n| found.keys - n);
        assert_eq!(distinct, [512, 4, 128]);
    }
}
