//! The table. A new strategy needs one line here.

use std::sync::Arc;

use bloom_additive::Additive;
use bloom_fnv::Fnv1a;
use bloom_lanes::Lanes;
use bloom_murmur3::Murmur3;
use bloom_polynomial::{LengthMod, Polynomial};
use bloom_rapidhash::Rapidhash;
use bloom_rounds::Rounds;
use bloom_xxhash::{Xxh3, Xxh64};

use crate::entry::Constructor::{Seed32, Seed64, Unseeded};
use crate::entry::{Entry, Visitor};

/// The name of the recommended strategy.
pub const DEFAULT: &str = "xxh3";

/// Makes [`ALL`] and [`Entry::visit`] from the same rows, since a `static` cannot hold a generic call.
macro_rules! table {
    ($(
        $name:literal, $description:literal, $kind:ident($($seed:ident)?) => $strategy:expr
        $(, baseline: $weakness:literal)?;
    )*) => {
        /// Every strategy: the recommended one first, the baselines last.
        pub static ALL: &[Entry] = &[$(
            Entry::new($name, $description, $kind(|$($seed)?| Arc::new($strategy)))
                $(.baseline($weakness))?
        ),*];

        impl Entry {
            /// Hands `visitor` the strategy as its own type, with the default seed.
            pub fn visit<V: Visitor>(&self, visitor: V) -> V::Output {
                match self.name() {
                    $($name => {
                        $(let $seed = 0;)?
                        visitor.visit($strategy)
                    })*
                    _ => unreachable!("only the table makes entries"),
                }
            }
        }
    };
}

table! {
    "xxh3", "XXH3, the recommended default", Seed64(seed) => Xxh3::with_seed(seed);
    "rapidhash", "rapidhash, version 3", Seed64(seed) => Rapidhash::with_seed(seed);
    "rounds", "our own hash, from AES rounds", Seed64(seed) => Rounds::with_seed(seed);
    "lanes", "our own hash, for stored filters", Seed64(seed) => Lanes::with_seed(seed);
    "xxh64", "XXH64, the forerunner of XXH3", Seed64(seed) => Xxh64::with_seed(seed);
    "murmur3", "the low half of MurmurHash3 x64_128", Seed32(seed) => Murmur3::with_seed(seed);
    "fnv1a", "64-bit FNV-1a", Unseeded() => Fnv1a;
    "polynomial", "Horner's rule with a large base, modulo 2^61 - 1", Unseeded() => Polynomial::default();
    "polynomial-java", "Horner's rule with base 31, modulo 2^32, as in Java", Unseeded() => Polynomial::java(),
        baseline: "it has only 32 bits, and keys as short as \"Aa\" and \"BB\" collide";
    "length-mod", "Horner's rule modulo the key's length, as in tutorials", Unseeded() => LengthMod,
        baseline: "its values are smaller than the key's length, so nearly all keys collide";
    "additive", "the sum of the key's bytes", Unseeded() => Additive,
        baseline: "anagrams collide, and short keys have only a few thousand sums";
}
