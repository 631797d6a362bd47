//! Where a Python filter's bits are. Keys come here already in the form that the filter holds.

use std::borrow::Cow;

use bloom_core::file::Kind;
use bloom_core::{
    Config, Contains, Digested, Digester, Error, FileFilter, Insert, Key, KeyTypes, Stats,
};
use bloom_strategies::{AnyFilter, AnyStrategy};
use pyo3::exceptions::PyTypeError;
use pyo3::{PyErr, PyResult};

use crate::error::OrRaise;
use crate::pool;

#[allow(
    clippy::large_enum_variant,
    reason = "a box would cost each call a load"
)]
pub(crate) enum Bits {
    Owned(Owned),
    View(Box<FileFilter<AnyStrategy>>),
}

/// A filter in memory of its own.
pub(crate) struct Owned {
    pub(crate) filter: AnyFilter,
    pub(crate) may_overfill: bool,
}

/// What a filter can say of itself without reading its bits.
pub(crate) struct Summary {
    pub(crate) kind: Kind,
    pub(crate) config: Config,
    pub(crate) strategy: AnyStrategy,
    pub(crate) item_count: u64,
}

impl Bits {
    /// The filter in memory. That of a view is read now.
    pub(crate) fn whole(&self) -> PyResult<Cow<'_, AnyFilter>> {
        match self {
            Self::Owned(owned) => Ok(Cow::Borrowed(&owned.filter)),
            Self::View(view) => (view.reader().and_then(AnyFilter::from_reader))
                .map(Cow::Owned)
                .or_raise(),
        }
    }

    pub(crate) fn duplicate(&self) -> PyResult<Owned> {
        let filter = match self.whole()? {
            Cow::Borrowed(filter) => filter.try_clone().or_raise()?,
            Cow::Owned(filter) => filter,
        };
        let may_overfill = self.may_overfill();
        Ok(Owned {
            filter,
            may_overfill,
        })
    }

    #[inline(always)]
    pub(crate) fn owned_mut(&mut self) -> PyResult<&mut Owned> {
        match self {
            Self::Owned(owned) => Ok(owned),
            Self::View(_) => Err(only_a_view()),
        }
    }

    pub(crate) fn may_overfill(&self) -> bool {
        matches!(self, Self::Owned(owned) if owned.may_overfill)
    }

    pub(crate) fn digester(&self) -> &Digester<AnyStrategy> {
        match self {
            Self::Owned(owned) => owned.filter.digester(),
            Self::View(view) => view.digester(),
        }
    }

    pub(crate) fn key_types(&self) -> KeyTypes {
        match self {
            Self::Owned(owned) => owned.filter.key_types(),
            Self::View(view) => view.key_types(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Owned(owned) => owned.filter.is_empty(),
            Self::View(view) => view.header().item_count() == 0,
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        let (kind, config, item_count) = match self {
            Self::Owned(Owned { filter, .. }) => {
                (filter.kind(), filter.config(), filter.item_count())
            }
            Self::View(view) => {
                let header = view.header();
                (header.kind(), Config::like(&**view), header.item_count())
            }
        };
        Summary {
            kind,
            config,
            strategy: self.digester().strategy().clone(),
            item_count,
        }
    }

    pub(crate) fn stats(&self) -> PyResult<Stats> {
        match self {
            Self::Owned(owned) => Ok(owned.filter.stats()),
            Self::View(view) => view.stats().or_raise(),
        }
    }
}

impl Contains for Bits {
    type Error = PyErr;

    #[inline(always)]
    fn contains<K: Key + ?Sized>(&self, key: &K) -> PyResult<bool> {
        #[inline(never)]
        fn in_view(view: &FileFilter<AnyStrategy>, key: &(impl Key + ?Sized)) -> PyResult<bool> {
            view.contains(key).or_raise()
        }
        match self {
            Self::Owned(owned) => Ok(owned.filter.contains(key)),
            Self::View(view) => in_view(view, key),
        }
    }

    fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> PyResult<()> {
        match self {
            Self::Owned(owned) => owned.filter.contains_many(keys, answers),
            Self::View(view) => view.contains_many(keys, answers).or_raise()?,
        }
        Ok(())
    }
}

impl Insert for Bits {
    type Error = PyErr;

    #[inline(always)]
    fn insert<K: Key + ?Sized>(&mut self, key: &K) -> PyResult<bool> {
        let owned = self.owned_mut()?;
        match owned.may_overfill {
            true => owned.filter.insert(key),
            false => owned.filter.try_insert(key),
        }
        .or_raise()
    }

    fn insert_many<K: Key>(&mut self, keys: &[K]) -> PyResult<()> {
        let owned = self.owned_mut()?;
        (owned
            .admit(keys)
            .and_then(|()| owned.filter.insert_many(keys)))
        .or_raise()
    }

    fn insert_many_new<K: Key>(&mut self, keys: &[K], was_new: &mut [bool]) -> PyResult<()> {
        let owned = self.owned_mut()?;
        owned.admit(keys).or_raise()?;
        owned.filter.insert_many_new(keys, was_new).or_raise()
    }
}

impl From<AnyFilter> for Owned {
    fn from(filter: AnyFilter) -> Self {
        Self {
            filter,
            may_overfill: false,
        }
    }
}

impl Owned {
    pub(crate) fn admit<K: Key>(&self, keys: &[K]) -> Result<(), Error> {
        match self.may_overfill {
            true => Ok(()),
            false => self.filter.admit(keys),
        }
    }

    /// Adds all the keys or none, and says of each whether it was new.
    pub(crate) fn add_all(&mut self, keys: &Digested, was_new: &mut [bool]) -> PyResult<()> {
        self.admit(&keys.digests).or_raise()?;
        let pool = pool::for_rows(keys.digests.len()).filter(|_| keys.others.is_empty());
        match (&mut self.filter, pool) {
            (AnyFilter::Plain(filter), Some(pool)) => {
                let types = filter.key_types().with(keys.types);
                (pool.rayon).install(|| filter.par_insert_many_new(&keys.digests, was_new));
                filter.set_key_types(types);
                Ok(())
            }
            (filter, _) => keys.insert_many_new(filter, was_new).or_raise(),
        }
    }

    pub(crate) fn remove_all(&mut self, keys: &Digested, was_there: &mut [bool]) -> PyResult<()> {
        keys.remove_many(&mut self.filter, was_there).or_raise()
    }

    pub(crate) fn merge(&mut self, other: &AnyFilter) -> Result<(), Error> {
        let is_blank = is_blank(&self.filter);
        match self.may_overfill {
            true => self.filter.merge(other),
            false => self.filter.try_merge(other),
        }?;
        if is_blank {
            self.filter.set_source(other.digester().source());
        }
        Ok(())
    }

    pub(crate) fn intersect(&mut self, other: &AnyFilter) -> Result<(), Error> {
        self.filter.intersect(other)
    }
}

/// Whether the filter holds no keys and records no fields, and so takes those of its first keys.
pub(crate) fn is_blank(filter: &AnyFilter) -> bool {
    !filter.digester().source().is_known() && filter.is_empty()
}

#[cold]
fn only_a_view() -> PyErr {
    PyTypeError::new_err("a view cannot be changed, but its copy() can")
}
