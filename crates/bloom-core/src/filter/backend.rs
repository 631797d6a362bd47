//! What a kind of filter must provide. A backend sees digests, never keys or strategies.

use crate::cpu::Simd;
use crate::engine::SHORT_BATCH;
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digester, Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, Stats};

/// A backend that answers lookups.
pub trait Lookup {
    fn kind(&self) -> Kind;

    /// Its settings, without key rules.
    fn config(&self) -> Config;

    fn contains(&self, simd: Simd, digest: u64) -> bool;

    fn contains_many(&self, simd: Simd, digests: &mut dyn Digests, answers: &mut [bool]);

    /// [`contains_many`](Self::contains_many), for a backend that gains by inlining `digests`.
    #[inline(always)]
    fn contains_inlined(&self, simd: Simd, digests: &mut impl Digests, answers: &mut [bool])
    where
        Self: Sized,
    {
        self.contains_many(simd, digests, answers);
    }

    /// Up to this many keys, single calls are faster than a batch.
    #[inline(always)]
    fn short_batch(&self) -> usize {
        SHORT_BATCH
    }

    fn stats(&self) -> Stats;

    fn item_count(&self) -> u64;

    fn byte_count(&self) -> u64;

    /// [`Filter::room`](crate::Filter::room). By default the backend is never full.
    #[inline]
    fn room(&self, _wanted: u64) -> u64 {
        u64::MAX
    }

    fn is_empty(&self) -> bool {
        self.item_count() == 0
    }

    /// Key types that the backend has noted by itself, since it is written through `&self`.
    fn key_types(&self) -> KeyTypes {
        KeyTypes::default()
    }
}

/// A backend that can be made empty from a configuration alone.
pub trait Create: Lookup + Sized {
    fn create(config: &Config) -> Result<Self, Error>;
}

/// A backend that takes keys through `&mut self`.
pub trait Update: Lookup + Sized {
    type Error: core::error::Error + Send + Sync + 'static;

    const CAN_FAIL: bool = false;

    /// Says whether the digest was new.
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Self::Error>;

    /// Acts as a loop of `insert`. `was_new` is empty unless `ANSWERS`.
    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Self::Error>;

    fn clear(&mut self);
}

/// A backend that can take in the keys of another.
pub trait Combine: Lookup {
    /// Changes nothing if it fails.
    fn merge(&mut self, simd: Simd, other: &Self) -> Result<(), Error>;
}

/// Takes `keys` through `backend`: `one` at a time if they are `few` or fewer, or else as a batch.
/// The answers go in as much of `answers` as there is.
#[inline(always)]
pub(crate) fn drive<B, K: Key, S: HashStrategy, E>(
    (digester, mut backend, few): (&Digester<S>, B, usize),
    (keys, answers): (&[K], &mut [bool]),
    one: impl Fn(&mut B, Simd, u64) -> Result<bool, E>,
    many: impl FnOnce(B, &mut Keys<'_, K, S>, &mut [bool]) -> Result<(), E>,
) -> Result<(), E> {
    /// Keeps a batch's large stack frame away from callers that loop over short ones.
    #[inline(never)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    if keys.len() > few {
        return out_of_line(|| many(backend, &mut Keys::new(digester, keys), answers));
    }
    for (index, key) in keys.iter().enumerate() {
        let answer = one(&mut backend, digester.simd, digester.digest(key).to_bits())?;
        if let Some(slot) = answers.get_mut(index) {
            *slot = answer;
        }
    }
    Ok(())
}

#[inline]
#[track_caller]
pub(crate) fn assert_one_answer_each<K>(keys: &[K], answers: &[bool]) {
    assert_eq!(
        keys.len(),
        answers.len(),
        "there must be one answer for each key"
    );
}
