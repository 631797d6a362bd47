//! Digests that remember which types of key they stand for.

use alloc::vec::Vec;

use super::batch::{contains_any, found_otherwise, insert_new, remove_present};
use crate::filter::{Contains, Insert, Remove};
use crate::hash::Digest;
use crate::key::{Encoder, Form, Key, KeyTypes};

/// Digests are copied in order to attach their types. This many are copied at a time, to bound the
/// memory.
const RUN: usize = 1 << 16;

/// A [`Digest`] with the type of its key, for the filter to record. A bare digest is recorded as a
/// key of unknown type.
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

    /// Adds the keys to `filter`, which records their types. A large batch takes several calls.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn insert_many<F: Insert>(&self, filter: &mut F) -> Result<(), F::Error> {
        (self.digests.chunks(RUN)).try_for_each(|run| filter.insert_many(&self.with_types(run)))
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
        assert_eq!(self.digests.len(), was_new.len(), "one answer for each key");
        insert_new(filter, &self.others, was_new, |filter, was_new| {
            was_new.fill(false);
            let mut runs = self.digests.chunks(RUN).zip(was_new.chunks_mut(RUN));
            runs.try_for_each(|(run, was_new)| {
                filter.insert_many_new(&self.with_types(run), was_new)
            })
        })
    }

    /// Removes the keys as [`Spelling::remove`](crate::Spelling::remove) does.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn remove_many<F>(
        &self,
        filter: &mut F,
        was_there: &mut [bool],
    ) -> Result<(), <F as Remove>::Error>
    where
        F: Contains + Remove<Error: From<<F as Contains>::Error>>,
    {
        remove_present(filter, &self.digests, &self.others, was_there)
    }

    /// The indices of the keys that `filter` holds as one of the [`others`](Self::others). Such a
    /// key is not new, whatever an insert of its digest says.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn found_otherwise<F: Contains>(&self, filter: &F) -> Result<Vec<usize>, F::Error> {
        found_otherwise(filter, &self.others)
    }

    /// The digests to add, as keys that carry their types.
    pub fn typed(&self) -> Vec<TypedDigest> {
        self.with_types(&self.digests)
    }

    fn with_types(&self, digests: &[Digest]) -> Vec<TypedDigest> {
        let types = self.types;
        let typed = |&digest| TypedDigest { digest, types };
        digests.iter().map(typed).collect()
    }
}
