//! Takes Python's keys to a filter's bits, in the form that the filter holds them in.

use bloom_core::{Contains, Digested, Insert, Key};
use bloom_strategies::AnyFilter;
use pyo3::PyResult;

use crate::batch::{Step, Target};
use crate::bits::{Bits, Owned};
use crate::error::OrRaise;
use crate::fields::{ensure_field_count, ensure_may_hold_times};
use crate::keys::{Hasher, Keys};
use crate::value::Value;

/// The library's filter behind a Python one.
pub(crate) struct Backend {
    pub(crate) bits: Bits,
    // A call on one key has no time to work these two out.
    takes_single_values: bool,
    is_canonical: bool,
}

impl Backend {
    pub(crate) fn new(bits: Bits) -> Self {
        Self {
            takes_single_values: takes_single_values(&bits),
            is_canonical: bits.digester().rules().canonical,
            bits,
        }
    }

    /// Makes a change after which the filter may record other fields.
    pub(crate) fn alter(
        &mut self,
        change: impl FnOnce(&mut Owned) -> PyResult<()>,
    ) -> PyResult<()> {
        let outcome = change(self.bits.owned_mut()?);
        self.takes_single_values = takes_single_values(&self.bits);
        outcome
    }

    /// The bits, if a short text or a word needs no check and no conversion on its way there.
    #[inline(always)]
    pub(crate) fn taking_as_given(&mut self, key: &(impl Key + ?Sized)) -> Option<&mut Bits> {
        (self.takes_single_values && (self.is_canonical || self.keeps(key)))
            .then_some(&mut self.bits)
    }

    #[inline(never)]
    fn keeps(&self, key: &(impl Key + ?Sized)) -> bool {
        self.hasher().spelling.keeps(key)
    }

    pub(crate) fn contains(&self, key: &Value) -> PyResult<bool> {
        let hasher = self.hasher();
        hasher.check_one(key)?;
        hasher.spelling.contains(&self.bits, key)
    }

    pub(crate) fn add(&mut self, key: &Value) -> PyResult<bool> {
        let hasher = self.hasher();
        hasher.check_one(key)?;
        { hasher.spelling }.insert(&mut self.bits, key)
    }

    pub(crate) fn remove(&mut self, key: &Value) -> PyResult<bool> {
        let hasher = self.hasher();
        hasher.check_one(key)?;
        let spelling = hasher.spelling;
        (spelling.remove(&mut self.bits.owned_mut()?.filter, key)).or_raise()
    }

    /// Texts and words go straight to the filter, which hashes them as it probes.
    pub(crate) fn contains_many(&self, keys: &Keys<'_>, answers: &mut [bool]) -> PyResult<()> {
        let hasher = self.hasher();
        hasher.check(keys)?;
        if let Keys::Times(_) = keys {
            ensure_may_hold_times(self.bits.key_types())?;
        }
        match (keys, hasher.plain_words(keys)) {
            (Keys::Texts(texts), _) => hasher.spelling.contains_many(&self.bits, texts, answers),
            (_, Some(words)) => self.bits.contains_many(words, answers),
            _ => hasher.digest(keys).contains_many(&self.bits, answers),
        }
    }

    /// Adds integers on the threads of the current pool, or returns `false` and changes nothing.
    /// The filter hashes each while it waits for memory, so hashing them first would only add time.
    fn par_take_words(&mut self, keys: &Keys<'_>) -> bool {
        let words = (self.hasher().plain_words(keys)).filter(|_| self.takes_single_values);
        if let (Some(words), Bits::Owned(owned)) = (words, &mut self.bits)
            && owned.admit(words).is_ok()
            && let AnyFilter::Plain(filter) = &mut owned.filter
        {
            filter.par_insert_many(words);
            return true;
        }
        false
    }

    fn hasher(&self) -> Hasher<'_> {
        Hasher::new(self.bits.digester(), self.bits.key_types())
    }
}

impl Target for Backend {
    fn take(&mut self, keys: &Keys<'_>) -> PyResult<()> {
        let hasher = self.hasher();
        hasher.check(keys)?;
        match (keys, hasher.plain_words(keys)) {
            (Keys::Texts(texts), _) => { hasher.spelling }.insert_many(&mut self.bits, texts),
            (_, Some(words)) => self.bits.insert_many(words),
            _ => hasher.digest(keys).insert_many(&mut self.bits),
        }
    }

    fn take_step(&mut self, step: &mut Step<'_>) -> PyResult<bool> {
        if step
            .integers()
            .is_some_and(|keys| self.par_take_words(&keys))
        {
            return Ok(true);
        }
        let mut keys = Digested::default();
        if step.par_digest(self.hasher(), &mut keys).is_err() {
            return Ok(false);
        }
        // Without the canonical rule, a new type of key changes the form in which later ones are added.
        let held = self.bits.key_types();
        let is_steady = self.is_canonical || held.with(keys.types) == held;
        let owned = self.bits.owned_mut()?;
        if !is_steady || owned.admit(&keys.digests).is_err() {
            return Ok(false);
        }
        match &mut owned.filter {
            AnyFilter::Plain(filter) => {
                filter.par_insert_many(&keys.digests);
                filter.set_key_types(held.with(keys.types));
            }
            filter => keys.insert_many(filter).or_raise()?,
        }
        Ok(true)
    }

    fn sure_room(&self) -> usize {
        match &self.bits {
            Bits::Owned(owned) if !owned.may_overfill => {
                owned.filter.room(0).try_into().unwrap_or(usize::MAX)
            }
            _ => usize::MAX,
        }
    }
}

fn takes_single_values(bits: &Bits) -> bool {
    ensure_field_count(&bits.digester().source(), 1).is_ok()
}
