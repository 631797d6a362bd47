//! Digests that remember which types of key they stand for.

use alloc::vec::Vec;

use super::batch::{contains_any, insert_first};
use crate::filter::{Contains, Insert};
use crate::hash::Digest;
use crate::key::{Encoder, Form, Key, KeyTypes};

/// A [`Digest`] for which a filter records these types of key, where a bare one counts as unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedDigest {
    /// The digest.
    pub digest: Digest,
    /// The type of its key, or the types of all the keys in its batch.
    pub types: KeyTypes,
}

impl Key for TypedDigest {
    fn encode(&self, fields: &mut Encoder<'_>) {
        self.digest.encode(fields);
    }

    #[inline(always)]
    fn form(&self) -> Form<'_> {
        self.digest.form()
    }

    #[inline(always)]
    fn types(&self) -> KeyTypes {
        self.types
    }
}

/// A batch of keys as [`Spelling::digest_many`](crate::Spelling::digest_many) hashed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Digested {
    /// One digest for each key, which is both added and asked.
    pub digests: Vec<Digest>,
    /// Digests that are only asked, each with the index of its key. Most batches have none.
    pub others: Vec<(usize, Digest)>,
    /// The types that `digests` stand for.
    pub types: KeyTypes,
}

impl Digested {
    /// Sets `answers[i]` to whether `filter` holds any form of key `i`.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn contains_many<F: Contains>(
        &self,
        filter: &F,
        answers: &mut [bool],
    ) -> Result<(), F::Error> {
        contains_any(filter, &self.digests, &self.others, answers)
    }

    /// Adds the keys to `filter`, which records their types.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn insert_many<F: Insert>(&self, filter: &mut F) -> Result<(), F::Error> {
        filter.insert_many(&self.typed())
    }

    /// Like [`insert_many`](Self::insert_many), and sets `was_new[i]` to whether no form of key `i`
    /// was there.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn insert_many_new<F>(
        &self,
        filter: &mut F,
        was_new: &mut [bool],
    ) -> Result<(), <F as Insert>::Error>
    where
        F: Contains + Insert<Error: From<<F as Contains>::Error>>,
    {
        insert_first(filter, &self.typed(), &self.others, was_new)
    }

    /// The digests to add, as keys that carry their types.
    pub fn typed(&self) -> Vec<TypedDigest> {
        let types = self.types;
        let typed = |&digest| TypedDigest { digest, types };
        self.digests.iter().map(typed).collect()
    }
}
