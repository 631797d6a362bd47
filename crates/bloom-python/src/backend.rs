//! Where a Python filter's bits are.

use std::borrow::Cow;

use bloom_core::{Config, Digester, Key, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::exceptions::PyTypeError;
use pyo3::{PyErr, PyResult};

use crate::error::OrRaise;
use crate::key::{Keys, with_slice};
use crate::view::View;

/// The library's filter behind a Python one.
#[allow(
    clippy::large_enum_variant,
    reason = "a box would cost each call a load"
)]
pub(crate) enum Backend {
    Owned(AnyFilter),
    View(Box<View>),
}

/// What a call does with one key. A closure could not take keys of several types.
pub(crate) trait Verb {
    fn apply<K: Key + ?Sized>(backend: &mut Backend, key: &K) -> PyResult<bool>;
}

pub(crate) struct Contains;

impl Verb for Contains {
    #[inline(always)]
    fn apply<K: Key + ?Sized>(backend: &mut Backend, key: &K) -> PyResult<bool> {
        match backend {
            Backend::Owned(filter) => Ok(filter.contains(key)),
            Backend::View(view) => view.contains(key),
        }
    }
}

pub(crate) struct Add;

impl Verb for Add {
    #[inline(always)]
    fn apply<K: Key + ?Sized>(backend: &mut Backend, key: &K) -> PyResult<bool> {
        backend.owned_mut()?.insert(key).or_raise()
    }
}

pub(crate) struct Remove;

impl Verb for Remove {
    fn apply<K: Key + ?Sized>(backend: &mut Backend, key: &K) -> PyResult<bool> {
        backend.owned_mut()?.remove(key).or_raise()
    }
}

/// What a filter can say of itself without reading its bits.
pub(crate) struct Summary {
    pub(crate) config: Config,
    pub(crate) strategy: AnyStrategy,
    pub(crate) item_count: u64,
}

impl Backend {
    /// The filter in memory. That of a view is read now.
    pub(crate) fn whole(&self) -> PyResult<Cow<'_, AnyFilter>> {
        match self {
            Self::Owned(filter) => Ok(Cow::Borrowed(filter)),
            Self::View(view) => view.load().map(Cow::Owned),
        }
    }

    pub(crate) fn duplicate(&self) -> PyResult<AnyFilter> {
        match self {
            Self::Owned(filter) => filter.try_clone().or_raise(),
            Self::View(view) => view.load(),
        }
    }

    #[inline(always)]
    pub(crate) fn owned_mut(&mut self) -> PyResult<&mut AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter),
            Self::View(_) => Err(only_a_view()),
        }
    }

    pub(crate) fn digester(&self) -> &Digester<AnyStrategy> {
        match self {
            Self::Owned(filter) => filter.digester(),
            Self::View(view) => view.digester(),
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        let (config, item_count) = match self {
            Self::Owned(filter) => (filter.config(), filter.item_count()),
            Self::View(view) => (view.config(), view.item_count()),
        };
        Summary {
            config,
            strategy: self.digester().strategy().clone(),
            item_count,
        }
    }

    pub(crate) fn stats(&self) -> PyResult<Stats> {
        match self {
            Self::Owned(filter) => Ok(filter.stats()),
            Self::View(view) => view.stats(),
        }
    }

    pub(crate) fn contains_many(&self, keys: Keys<'_>, answers: &mut [bool]) -> PyResult<()> {
        keys.ensure_room(self.digester().rules())?;
        match self {
            Self::Owned(filter) => with_slice!(keys, keys => filter.contains_many(keys, answers)),
            Self::View(view) => with_slice!(keys, keys => view.contains_many(keys, answers)?),
        }
        Ok(())
    }

    pub(crate) fn insert_many(&mut self, keys: Keys<'_>, _: &mut [bool]) -> PyResult<()> {
        let filter = self.ready_for(keys)?;
        with_slice!(keys, keys => filter.insert_many(keys)).or_raise()
    }

    pub(crate) fn insert_many_new(&mut self, keys: Keys<'_>, was_new: &mut [bool]) -> PyResult<()> {
        let filter = self.ready_for(keys)?;
        with_slice!(keys, keys => filter.insert_many_new(keys, was_new)).or_raise()
    }

    pub(crate) fn remove_many(&mut self, keys: Keys<'_>, was_there: &mut [bool]) -> PyResult<()> {
        let filter = self.ready_for(keys)?;
        with_slice!(keys, keys => filter.remove_many(keys, was_there)).or_raise()
    }

    fn ready_for(&mut self, keys: Keys<'_>) -> PyResult<&mut AnyFilter> {
        keys.ensure_room(self.digester().rules())?;
        self.owned_mut()
    }
}

#[cold]
fn only_a_view() -> PyErr {
    PyTypeError::new_err("a view cannot be changed, but its copy() can")
}
