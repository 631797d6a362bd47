//! The tests that look for flaws which ordinary keys do not reach.

mod collisions;
mod families;
mod flips;
mod seeds;
mod twins;

use bloom_core::{Digester, HashStrategy, KeyRules};
use rayon::prelude::*;

pub(super) use self::seeds::dead_seed;
use self::twins::Trials;
use super::avalanche;
use super::effort::Effort;
use crate::contender::Strategy;
use crate::record::{Avalanche, Stress};

pub(super) fn run(strategy: &Strategy, effort: &Effort) -> Stress {
    let hash = |key: &[u8]| strategy.hash(key);
    let count = |family| collisions::count(family, effort.collision_keys, hash);
    let compare_pairs = || {
        let mut trials = Trials::new(&hash);
        let flips = flips::search(&mut trials, effort.every_byte_up_to);
        let mut twins = trials.search();
        twins.extend(flips.cancelling);
        (flips.blind_spot, twins)
    };
    let (((blind_spot, twins), collisions), avalanche) = rayon::join(
        || {
            rayon::join(compare_pairs, || {
                families::ALL.par_iter().map(count).collect()
            })
        },
        || worst_avalanche(strategy, effort),
    );
    Stress {
        seed: strategy.seed(),
        every_byte_up_to: effort.every_byte_up_to,
        blind_spot,
        twins,
        collisions,
        avalanche,
    }
}

fn worst_avalanche(strategy: &Strategy, effort: &Effort) -> Avalanche {
    // The filter's mixer follows any other hash, and leaves avalanche much less to find.
    let flips = effort.avalanche_flips / if strategy.is_well_mixed() { 1 } else { 8 };
    let digester = Digester::new(strategy.clone(), KeyRules::default());
    let digest = |key: &[u8]| digester.digest(key).to_bits();
    avalanche::LENGTHS
        .into_par_iter()
        .map(|length| avalanche::at_length(length, flips, digest))
        .max_by(|a, b| a.share_of_tolerance().total_cmp(&b.share_of_tolerance()))
        .expect("there are lengths")
}
