//! Keys from interfaces that do not know a value's type.

mod batch;
mod digested;
mod forms;

use alloc::{vec, vec::Vec};

use batch::{contains_any, insert_new, remove_present};
pub use digested::{Digested, TypedDigest};
use forms::{Forms, Spelled};

use crate::filter::{Contains, Filter, Insert, Remove};
use crate::hash::{Digest, Digester, HashStrategy};
use crate::key::{Key, KeyRules, KeyTypes, Rules};

/// Adds and finds keys for a caller that cannot tell `42` from `"42"`, or a UUID from its text, as
/// in a shell, a Redis client or a dataframe.
///
/// Under the [canonical rule](crate::Config::canonical) the two are one key, and this changes
/// nothing. In any other filter they are two, so this goes by the types that the filter records:
///
/// | The filter holds | Added | Asked |
/// |---|---|---|
/// | only the given type, or neither | as given | as given |
/// | only the other type | converted | converted |
/// | both, or [unknown](KeyTypes::unknown) types | as given | in both forms |
///
/// A record is added as given. It is asked as given, with all its fields as text, and with all of
/// them as values. So one that was added as `("12", 3)` is found only in that mixed form. Each further
/// form that is asked adds the filter's rate once more.
///
/// A filter's types grow as it takes keys, so make a new `Spelling` for each call or batch.
///
/// ```
/// use bloom_core::{BloomFilter, Spelling};
/// use bloom_xxhash::Xxh3;
///
/// let mut ids = BloomFilter::new(1_000, 0.001, Xxh3::default())?;
/// ids.insert(&42);
/// let spelling = Spelling::new(ids.digester().rules(), ids.key_types());
/// assert!(spelling.contains(&ids, "42")? && !spelling.contains(&ids, "042")?);
/// spelling.insert(&mut ids, "7")?;
/// assert!(ids.contains(&7));
/// # Ok::<(), bloom_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Spelling {
    rules: Rules,
    types: KeyTypes,
}

impl Spelling {
    /// For a filter with these rules, which holds these types.
    ///
    /// # Panics
    ///
    /// If the rules ignore case in a build without the feature `unicode`.
    #[inline]
    pub fn new(rules: KeyRules, types: KeyTypes) -> Self {
        let rules = Rules::checked(rules);
        Self { rules, types }
    }

    /// Whether `key` is added and asked only as it is given.
    #[inline(always)]
    pub fn keeps<K: Key + ?Sized>(&self, key: &K) -> bool {
        self.forms(key).is_only_given()
    }

    /// [`Contains::contains`] for any form of `key`.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    #[inline]
    pub fn contains<F: Contains, K: Key + ?Sized>(
        &self,
        filter: &F,
        key: &K,
    ) -> Result<bool, F::Error> {
        if self.keeps(key) {
            return filter.contains(key);
        }
        let mut answer = [false];
        self.contains_many(filter, &[key], &mut answer)?;
        Ok(answer[0])
    }

    /// [`Contains::contains_many`] for any form of each key.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn contains_many<F: Contains, K: Key>(
        &self,
        filter: &F,
        keys: &[K],
        answers: &mut [bool],
    ) -> Result<(), F::Error> {
        match self.respell(keys) {
            None => filter.contains_many(keys, answers),
            Some((first, others)) => contains_any(filter, &first, &others, answers),
        }
    }

    /// [`Insert::insert`]. The key is new only if no form of it was there.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    #[inline]
    pub fn insert<F, K: Key + ?Sized>(
        &self,
        filter: &mut F,
        key: &K,
    ) -> Result<bool, <F as Insert>::Error>
    where
        F: Contains + Insert<Error: From<<F as Contains>::Error>>,
    {
        if self.keeps(key) {
            return filter.insert(key);
        }
        let mut was_new = [false];
        self.insert_many_new(filter, &[key], &mut was_new)?;
        Ok(was_new[0])
    }

    /// [`Insert::insert_many`], with each key in the form that the table above gives.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn insert_many<F: Insert, K: Key>(
        &self,
        filter: &mut F,
        keys: &[K],
    ) -> Result<(), F::Error> {
        match self.respell(keys) {
            None => filter.insert_many(keys),
            Some((first, _)) => filter.insert_many(&first),
        }
    }

    /// [`Insert::insert_many_new`]. A key is new only if no form of it was there.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn insert_many_new<F, K: Key>(
        &self,
        filter: &mut F,
        keys: &[K],
        was_new: &mut [bool],
    ) -> Result<(), <F as Insert>::Error>
    where
        F: Contains + Insert<Error: From<<F as Contains>::Error>>,
    {
        match self.respell(keys) {
            None => filter.insert_many_new(keys, was_new),
            Some((first, others)) => insert_new(filter, &others, was_new, |filter, was_new| {
                filter.insert_many_new(&first, was_new)
            }),
        }
    }

    /// [`Remove::remove`] for the form of `key` that is present. If several are, the key stays:
    /// one of them may be a false positive, and removing that would lose other keys.
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn remove<F, K: Key + ?Sized>(
        &self,
        filter: &mut F,
        key: &K,
    ) -> Result<bool, <F as Remove>::Error>
    where
        F: Contains + Remove<Error: From<<F as Contains>::Error>>,
    {
        if self.keeps(key) {
            return filter.remove(key);
        }
        let mut was_there = [false];
        self.remove_many(filter, &[key], &mut was_there)?;
        Ok(was_there[0])
    }

    /// [`Remove::remove_many`], as a loop of [`remove`](Self::remove).
    ///
    /// # Errors
    ///
    /// Those of the filter.
    pub fn remove_many<F, K: Key>(
        &self,
        filter: &mut F,
        keys: &[K],
        was_there: &mut [bool],
    ) -> Result<(), <F as Remove>::Error>
    where
        F: Contains + Remove<Error: From<<F as Contains>::Error>>,
    {
        match self.respell(keys) {
            None => filter.remove_many(keys, was_there),
            Some((first, others)) => remove_present(filter, &first, &others, was_there),
        }
    }

    /// The digests of all the forms of `keys`, for code that hashes away from the filter.
    pub fn digest_many<K: Key>(
        &self,
        digester: &Digester<impl HashStrategy>,
        keys: &[K],
    ) -> Digested {
        let mut digests = vec![Digest::default(); keys.len()];
        let (types, others) = match self.respell(keys) {
            None => {
                digester.digest_many(keys, &mut digests);
                (KeyTypes::of(keys), Vec::new())
            }
            Some((first, others)) => {
                digester.digest_many(&first, &mut digests);
                let digest = |(index, form)| (index, digester.digest(&form));
                let others = others.into_iter().map(digest).collect();
                (KeyTypes::of(&first), others)
            }
        };
        Digested {
            digests,
            others,
            types,
        }
    }

    #[inline(always)]
    fn forms<'a, K: Key + ?Sized>(&self, key: &'a K) -> Forms<'a, K> {
        Forms::of(key, self.rules, self.types)
    }

    /// The form to add of each key, and the further forms to ask, unless all stay as they are given.
    fn respell<'a, K: Key>(&self, keys: &'a [K]) -> Option<Respelled<'a, K>> {
        if self.rules.get().canonical || keys.iter().all(|key| self.keeps(key)) {
            return None;
        }
        let (mut first, mut others) = (Vec::with_capacity(keys.len()), Vec::new());
        for (index, key) in keys.iter().enumerate() {
            let forms = self.forms(key);
            first.push(forms.first);
            others.extend(forms.others().map(|form| (index, form)));
        }
        Some((first, others))
    }
}

impl<S, B> Filter<S, B> {
    /// Replaces the record of which types of key the filter holds, as after inserting bare digests
    /// whose types are known. A [`Spelling`] misses the keys of any type that is left out.
    pub fn set_key_types(&mut self, types: KeyTypes) {
        self.key_types = types;
    }
}

type Respelled<'a, K> = (Vec<Spelled<'a, K>>, Vec<(usize, Spelled<'a, K>)>);
