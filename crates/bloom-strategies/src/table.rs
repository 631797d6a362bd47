//! The table. A new strategy needs one line here.

use std::sync::Arc;

use bloom_additive::Additive;
use bloom_fnv::Fnv1a;
use bloom_lanes::Lanes;
use bloom_murmur3::Murmur3;
use bloom_polynomial::{LengthMod, Polynomial};
use bloom_xxhash::{Xxh3, Xxh64};

use crate::entry::Constructor::{Seed32, Seed64, Unseeded};
use crate::entry::Entry;

/// The name of the recommended strategy.
pub const DEFAULT: &str = "xxh3";

/// Every strategy: the recommended one first, the baselines last.
#[rustfmt::skip]
pub static ALL: &[Entry] = &[
    Entry::new("xxh3", "XXH3, the recommended default", Seed64(|seed| Arc::new(Xxh3::with_seed(seed)))),
    Entry::new("lanes", "the fastest sound hash, vectorised across keys", Seed64(|seed| Arc::new(Lanes::with_seed(seed)))),
    Entry::new("xxh64", "XXH64, the forerunner of XXH3", Seed64(|seed| Arc::new(Xxh64::with_seed(seed)))),
    Entry::new("murmur3", "the low half of MurmurHash3 x64_128", Seed32(|seed| Arc::new(Murmur3::with_seed(seed)))),
    Entry::new("fnv1a", "64-bit FNV-1a", Unseeded(|| Arc::new(Fnv1a))),
    Entry::new("polynomial", "Horner's rule with a large base, modulo 2^61 - 1", Unseeded(|| Arc::new(Polynomial::default()))),
    Entry::new("polynomial-java", "Horner's rule with base 31, modulo 2^32, as in Java", Unseeded(|| Arc::new(Polynomial::java())))
        .baseline("it has only 32 bits, and keys as short as \"Aa\" and \"BB\" collide"),
    Entry::new("length-mod", "Horner's rule modulo the key's length, as in tutorials", Unseeded(|| Arc::new(LengthMod)))
        .baseline("its values are smaller than the key's length, so nearly all keys collide"),
    Entry::new("additive", "the sum of the key's bytes", Unseeded(|| Arc::new(Additive)))
        .baseline("anagrams collide, and short keys have only a few thousand sums"),
];
