//! Hashes keys for a filter, on threads that cannot see the filter.

use bloom_core::{Digested, Digester, KeyTypes};
use bloom_input::{Keys, with_keys};
use bloom_strategies::{AnyFilter, AnyStrategy};

pub(crate) struct Hasher {
    digester: Digester<AnyStrategy>,
    types: KeyTypes,
}

impl Hasher {
    /// For a filter with this digester, which holds keys of these types.
    pub(crate) fn new(digester: &Digester<AnyStrategy>, types: KeyTypes) -> Self {
        Self {
            digester: digester.clone(),
            types,
        }
    }

    pub(crate) fn of(filter: &AnyFilter) -> Self {
        Self::new(filter.digester(), filter.key_types())
    }

    pub(crate) fn digest(&self, keys: &Keys<'_>) -> Digested {
        let spelling = keys.spelling(self.digester.rules(), self.types);
        with_keys!(keys, keys => spelling.digest_many(&self.digester, keys))
    }
}
