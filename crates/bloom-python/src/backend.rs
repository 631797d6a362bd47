//! Where a Python filter's bits are.

use bloom_core::{Config, FileFilter, Key, MappedFilter, Stats};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::exceptions::PyTypeError;
use pyo3::{PyErr, PyResult};

use crate::error::OrRaise;
use crate::key::{Keys, with_slice};
use crate::raw::buffer::BufferView;

/// The library's filter behind a Python one.
#[allow(
    clippy::large_enum_variant,
    reason = "a box would cost each call a load"
)]
pub(crate) enum Backend {
    Owned(AnyFilter),
    View(Box<View>),
}

/// A read-only filter over bytes that are not its own.
pub(crate) enum View {
    OnDemand(FileFilter<AnyStrategy>),
    Mapped(MappedFilter<AnyStrategy>),
    Buffer(BufferView),
}

/// Evaluates a lookup on whichever filter is in a [`View`]. Those of files can fail.
macro_rules! look_in {
    ($view:expr, $filter:ident => $call:expr) => {
        match $view {
            View::OnDemand($filter) => $call.or_raise(),
            View::Mapped($filter) => $call.or_raise(),
            View::Buffer(view) => {
                let $filter = view.filter();
                Ok($call)
            }
        }
    };
}

impl View {
    #[inline(never)]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> PyResult<bool> {
        look_in!(self, filter => filter.contains(key))
    }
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
    pub(crate) fn owned(&self) -> PyResult<&AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter),
            Self::View(_) => Err(only_a_view()),
        }
    }

    #[inline(always)]
    pub(crate) fn owned_mut(&mut self) -> PyResult<&mut AnyFilter> {
        match self {
            Self::Owned(filter) => Ok(filter),
            Self::View(_) => Err(only_a_view()),
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        let (config, digester, item_count) = match self {
            Self::Owned(filter) => (filter.config(), filter.digester(), filter.item_count()),
            Self::View(view) => match &**view {
                View::OnDemand(file) => (
                    Config::like(file),
                    file.digester(),
                    file.header().item_count(),
                ),
                View::Mapped(file) => (
                    Config::like(file),
                    file.digester(),
                    file.header().item_count(),
                ),
                View::Buffer(view) => {
                    let filter = view.filter();
                    (Config::like(filter), filter.digester(), filter.item_count())
                }
            },
        };
        Summary {
            config,
            strategy: digester.strategy().clone(),
            item_count,
        }
    }

    pub(crate) fn stats(&self) -> PyResult<Stats> {
        match self {
            Self::Owned(filter) => Ok(filter.stats()),
            Self::View(view) => look_in!(&**view, filter => filter.stats()),
        }
    }

    pub(crate) fn contains_many(&self, keys: Keys<'_>, answers: &mut [bool]) -> PyResult<()> {
        match self {
            Self::Owned(filter) => {
                with_slice!(keys, keys => filter.contains_many(keys, answers));
                Ok(())
            }
            Self::View(view) => {
                look_in!(&**view, filter => with_slice!(keys, keys => filter.contains_many(keys, answers)))
            }
        }
    }

    pub(crate) fn insert_many(&mut self, keys: Keys<'_>, _: &mut [bool]) -> PyResult<()> {
        with_slice!(keys, keys => self.owned_mut()?.insert_many(keys)).or_raise()
    }

    pub(crate) fn insert_many_new(&mut self, keys: Keys<'_>, was_new: &mut [bool]) -> PyResult<()> {
        with_slice!(keys, keys => self.owned_mut()?.insert_many_new(keys, was_new)).or_raise()
    }

    pub(crate) fn remove_many(&mut self, keys: Keys<'_>, was_there: &mut [bool]) -> PyResult<()> {
        with_slice!(keys, keys => self.owned_mut()?.remove_many(keys, was_there)).or_raise()
    }
}

#[cold]
fn only_a_view() -> PyErr {
    PyTypeError::new_err(
        "a view only answers lookups; use load() or from_bytes() for a filter to copy, save or \
         pickle, or open the view in each process",
    )
}
