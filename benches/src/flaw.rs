//! Reads the figures of the stress tests, and names what is wrong with a hash.

use crate::record::{
    Avalanche, BitBias, BlindSpot, Collisions, DeadSeed, Figures, Independence, Stress, Twins,
};
use crate::stats::{bias_tolerance, expected_collisions, is_excess};

/// A hash of 32 bits mostly has no more than that in its state. Two keys that meet there by chance
/// then collide under every ending that they share, so patterned keys collide in clusters. Sound
/// hashes that read a byte at a time gave up to 79 collisions where 5 were expected.
const NARROW_CLUSTER: u64 = 32;

/// A failed stress test.
pub(crate) enum Flaw<'a> {
    BlindSpot(&'a BlindSpot),
    Twins(&'a Twins),
    DeadSeed(&'a DeadSeed),
    WeakHalf(Half, CollisionCount<'a>),
    Collisions(CollisionCount<'a>),
    /// With the half of the digest, if only one is biased.
    Avalanche(&'a Avalanche, Option<Half>),
}

#[derive(Clone, Copy)]
pub(crate) enum Half {
    Bottom,
    Top,
}

impl Half {
    const BOTH: [Self; 2] = [Self::Bottom, Self::Top];
}

/// The collisions of one family of keys, in whole values or in one half of them.
#[derive(Clone, Copy)]
pub(crate) struct CollisionCount<'a> {
    pub found: &'a Collisions,
    pub observed: u64,
    pub expected: f64,
    /// How many collisions count as one event.
    cluster: u64,
}

impl CollisionCount<'_> {
    pub(crate) fn fails(&self) -> bool {
        is_excess(
            self.observed / self.cluster,
            self.expected / self.cluster as f64,
        )
    }
}

impl Figures {
    /// The flaws under the first seed that has any, each with that seed.
    pub(crate) fn flaws(&self) -> Vec<(u64, Flaw<'_>)> {
        let first = self.stress.iter().find_map(|stress| {
            let flaws = self.causes(stress).into_iter();
            let flaws: Vec<_> = flaws.map(|flaw| (stress.seed, flaw)).collect();
            (!flaws.is_empty()).then_some(flaws)
        });
        let dead_seed = self.dead_seed.iter().map(|dead| (0, Flaw::DeadSeed(dead)));
        first.into_iter().flatten().chain(dead_seed).collect()
    }

    /// One fault fails many tests, so only the tests that come closest to its cause speak.
    fn causes<'a>(&self, stress: &'a Stress) -> Vec<Flaw<'a>> {
        if let Some(spot) = &stress.blind_spot {
            return vec![Flaw::BlindSpot(spot)];
        }
        if !stress.twins.is_empty() {
            return stress.twins.iter().map(Flaw::Twins).collect();
        }
        let families = || stress.collisions.iter();
        let weak_half = families().find_map(|found| self.weak_half(found));
        let mut wholes = families().map(|found| self.whole_collisions(found));
        let collisions = wholes.find(CollisionCount::fails).map(Flaw::Collisions);
        let flaw = weak_half.or(collisions).or(stress.avalanche.flaw());
        flaw.into_iter().collect()
    }

    fn weak_half<'a>(&self, found: &'a Collisions) -> Option<Flaw<'a>> {
        let halves = self.half_collisions(found).into_iter();
        let mut failed: Vec<_> = halves.filter(|(_, count)| count.fails()).collect();
        // Keys that collide whole collide in both halves, and neither half is to blame.
        if failed.len() == 2 && self.whole_collisions(found).fails() {
            return None;
        }
        failed
            .pop()
            .map(|(half, count)| Flaw::WeakHalf(half, count))
    }

    pub(crate) fn whole_collisions<'a>(&self, found: &'a Collisions) -> CollisionCount<'a> {
        CollisionCount {
            found,
            observed: found.whole,
            expected: expected_collisions(found.keys, self.hash_bits),
            cluster: match self.hash_bits <= 32 && !found.is_random {
                true => NARROW_CLUSTER,
                false => 1,
            },
        }
    }

    /// The halves that are judged. Filters use the halves of a well-mixed hash as they are. Any
    /// other hash is mixed first, and may spread patterned keys badly as long as no two collide.
    /// On random keys, each of its halves must still hold the bits that the other has no room for.
    pub(crate) fn half_collisions<'a>(
        &self,
        found: &'a Collisions,
    ) -> Vec<(Half, CollisionCount<'a>)> {
        let whole = self.whole_collisions(found);
        let bits = match self.is_well_mixed {
            true => 32,
            false if found.is_random || whole.fails() => self.hash_bits.saturating_sub(32),
            false => return Vec::new(),
        };
        let count = |observed| CollisionCount {
            observed,
            expected: expected_collisions(found.keys, bits) + whole.expected,
            ..whole
        };
        Half::BOTH
            .into_iter()
            .zip(found.halves.map(count))
            .collect()
    }
}

impl Avalanche {
    pub(crate) fn tolerance(&self) -> f64 {
        bias_tolerance(8 * self.length * 64, self.length, self.samples)
    }

    pub(crate) fn worst_bias(&self) -> f64 {
        self.worst_biases[0].max(self.worst_biases[1])
    }

    pub(crate) fn share_of_tolerance(&self) -> f64 {
        self.worst_bias() / self.tolerance()
    }

    pub(crate) fn flaw(&self) -> Option<Flaw<'_>> {
        let half = match self.worst_biases.map(|bias| bias > self.tolerance()) {
            [false, false] => return None,
            [true, false] => Some(Half::Bottom),
            [false, true] => Some(Half::Top),
            [true, true] => None,
        };
        Some(Flaw::Avalanche(self, half))
    }
}

impl Independence {
    pub(crate) fn tolerance(&self) -> f64 {
        const BITS_AND_PAIRS: usize = 64 * 65 / 2;
        let key_bits = 8 * self.lengths.iter().sum::<usize>();
        bias_tolerance(key_bits * BITS_AND_PAIRS, self.lengths[0], self.samples)
    }

    pub(crate) fn fails(&self, found: &BitBias) -> bool {
        found.bias > self.tolerance()
    }
}
