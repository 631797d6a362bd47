//! What a kind of filter must provide. A backend sees digests, never keys or strategies.

use crate::cpu::Simd;
use crate::engine::SHORT_BATCH;
use crate::error::Error;
use crate::format::Kind;
use crate::hash::{Digester, Digests, HashStrategy, Keys};
use crate::key::{Key, KeyTypes};
use crate::sizing::{Config, Stats};

/// A backend that answers lookups. Its filter has `contains`, `stats` and `is_full`.
pub trait Lookup {
    /// The kind of filter, as its file names it.
    fn kind(&self) -> Kind;

    /// Its settings, without key rules.
    fn config(&self) -> Config;

    /// Whether the digest is probably present.
    fn contains(&self, simd: Simd, digest: u64) -> bool;

    /// Sets one answer for each digest.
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

    /// The size and state. This reads every bit.
    fn stats(&self) -> Stats;

    /// [`Stats::item_count`].
    fn item_count(&self) -> u64;

    /// [`Stats::byte_count`].
    fn byte_count(&self) -> u64;

    /// [`Filter::room`](crate::Filter::room). By default the backend is never full.
    #[inline]
    fn room(&self, _wanted: u64) -> u64 {
        u64::MAX
    }

    /// Whether the backend holds no digest.
    fn is_empty(&self) -> bool {
        self.item_count() == 0
    }

    /// Key types that the backend has noted by itself, since it is written through `&self`.
    fn key_types(&self) -> KeyTypes {
        KeyTypes::default()
    }
}

/// A backend that can be made empty from a configuration alone. Its filter has `new` and
/// `with_config`.
#[diagnostic::on_unimplemented(
    message = "this kind of filter cannot start empty: use `StaticFilter::from_keys(keys, rate, strategy)` or a `Builder`",
    label = "a static filter is made from all its keys at once"
)]
pub trait Create: Lookup + Sized {
    /// An empty backend.
    ///
    /// # Errors
    ///
    /// If this kind cannot take `config`, or the memory is refused.
    fn create(config: &Config) -> Result<Self, Error>;
}

/// A backend that takes keys through `&mut self`. Its filter has `insert` and `clear`.
pub trait Update: Lookup + Sized {
    /// Why an insert can fail.
    type Error: core::error::Error + Send + Sync + 'static;

    /// Whether a batch of inserts may stop short.
    const CAN_FAIL: bool = false;

    /// Says whether the digest was new.
    ///
    /// # Errors
    ///
    /// If the backend must grow and cannot.
    fn insert(&mut self, simd: Simd, digest: u64) -> Result<bool, Self::Error>;

    /// Acts as a loop of `insert`. `was_new` is empty unless `ANSWERS`.
    ///
    /// # Errors
    ///
    /// As for `insert`.
    fn insert_many<const ANSWERS: bool>(
        &mut self,
        simd: Simd,
        digests: &mut impl Digests,
        was_new: &mut [bool],
    ) -> Result<(), Self::Error>;

    /// Removes every digest.
    fn clear(&mut self);
}

/// A backend that can take in the keys of another. Its filter has `merge`.
pub trait Combine: Lookup {
    /// Adds the digests of `other`.
    ///
    /// # Errors
    ///
    /// If the two differ in shape. Nothing is then changed.
    fn merge(&mut self, simd: Simd, other: &Self) -> Result<(), Error>;
}

/// Calls `one` for each key if there are at most `few` keys, and otherwise `many` for the whole
/// batch. `answers` is empty if the caller wants none.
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
