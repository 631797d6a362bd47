//! The plan for one group of changes, and the changes that make, rename, expire and delete filters.

use std::path::PathBuf;
use std::sync::Arc;

use bloom_core::HashStrategy;
use bloom_strategies::AnyStrategy;
use foldhash::{HashMap, HashSet};

use super::step::Step;
use crate::live::cost;
use crate::log::change::{Action, Change};
use crate::recipe::Edition;
use crate::{Catalog, Denial, LiveFilter, Name, Named, Recipe, unix_millis};

/// What must be durable before any decision of a group is applied.
#[derive(Default)]
pub(crate) struct Record {
    /// The encoded changes.
    pub(crate) changes: Vec<u8>,
    /// The attachments that the changes name, and their size.
    pub(crate) attachments: Vec<PathBuf>,
    pub(crate) attached_bytes: u64,
}

pub(crate) struct Plan<'a> {
    pub(super) catalog: &'a Catalog,
    /// Whether the store has failed, so that every change will be refused.
    pub(super) has_failed: bool,
    /// In Unix milliseconds.
    pub(super) now: u64,
    pub(crate) record: Record,
    /// The steps of the task that is being decided.
    pub(super) steps: Vec<Step>,
    /// The names that the group has changed so far.
    pub(super) names: HashMap<Name, Option<Named>>,
    /// The new digests that the group has admitted so far, by the address of their filter. A step
    /// keeps such a filter alive, so no other filter can get its address.
    pub(super) admitted: HashMap<*const LiveFilter, HashSet<u64>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(catalog: &'a Catalog, has_failed: bool) -> Self {
        Self {
            catalog,
            has_failed,
            now: unix_millis(),
            record: Record::default(),
            steps: Vec::new(),
            names: HashMap::default(),
            admitted: HashMap::default(),
        }
    }

    /// The filter that has this name at this point of the group. If it has expired, its deletion is
    /// logged here, so a replay never has to compare a deadline with the clock.
    pub(super) fn find(&mut self, name: &Name) -> Option<Named> {
        let named = match self.names.get(name) {
            Some(named) => named.clone(),
            None => self.catalog.get_even_expired(name),
        }?;
        if named.has_expired() {
            self.delete(name.clone());
            return None;
        }
        Some(named)
    }

    pub(super) fn find_or_create(
        &mut self,
        name: &Name,
        recipe: Option<Recipe>,
    ) -> Result<Arc<LiveFilter>, Denial> {
        match self.find(name) {
            Some(named) => Ok(named.filter),
            None => self.create(name, recipe.ok_or(Denial::NotFound)?),
        }
    }

    pub(super) fn create(
        &mut self,
        name: &Name,
        recipe: Recipe,
    ) -> Result<Arc<LiveFilter>, Denial> {
        let strategy = AnyStrategy::default();
        let filter = recipe.make(Edition::Log3, strategy.clone())?;
        let bytes = cost(name, filter.byte_count(), filter.table_count());
        let filter = LiveFilter::new(name, filter, self.catalog.memory.claim(bytes)?);
        let action = Action::Create {
            recipe,
            edition: Edition::Log3,
            strategy: strategy.name(),
            seed: strategy.seed(),
        };
        self.log(name, action);
        self.put(name.clone(), Arc::clone(&filter));
        Ok(filter)
    }

    pub(super) fn delete_all(&mut self, names: Vec<Name>) -> u64 {
        let deleted = names
            .into_iter()
            .filter_map(|name| self.find(&name).map(|_| self.delete(name)));
        deleted.count() as u64
    }

    fn delete(&mut self, name: Name) {
        // Later tasks of the group may use the memory of a deleted filter, unless the group made that
        // filter. Otherwise one group could hold any number of filters that it had made and deleted.
        let stored = self.catalog.get_even_expired(&name);
        let released = stored.filter(|_| !self.names.contains_key(&name));
        let released = released.map(|named| named.filter);
        released.iter().for_each(|filter| filter.release_memory());
        self.log(&name, Action::Delete);
        self.names.insert(name.clone(), None);
        self.steps.push(Step::Delete(name, released));
    }

    /// Says whether the filter now has the name `to`.
    pub(super) fn rename(&mut self, from: Name, to: Name, replace: bool) -> Result<bool, Denial> {
        let named = self.find(&from).ok_or(Denial::NotFound)?;
        if !replace && self.find(&to).is_some() {
            return Ok(false);
        }
        if from != to {
            named.filter.admit_name(&to)?;
            self.log(&from, Action::Rename { to: &to });
            self.names.insert(to.clone(), Some(named.clone()));
            self.names.insert(from.clone(), None);
            self.steps.push(Step::Rename(from, to, named));
        }
        Ok(true)
    }

    pub(super) fn expire(&mut self, name: Name, filter: Arc<LiveFilter>, deadline: Option<u64>) {
        let named = Named { filter, deadline };
        if named.has_expired() {
            return self.delete(name);
        }
        self.log(&name, Action::Expire { deadline });
        self.names.insert(name.clone(), Some(named.clone()));
        self.steps.push(Step::SetDeadline(name, named));
    }

    /// Gives `name` to a new filter. The caller must have logged how that filter is made.
    pub(super) fn put(&mut self, name: Name, filter: Arc<LiveFilter>) {
        let deadline = None;
        let named = Named { filter, deadline };
        self.names.insert(name.clone(), Some(named.clone()));
        self.steps.push(Step::Put(name, named));
    }

    pub(super) fn log(&mut self, name: &[u8], action: Action<'_>) {
        Change { name, action }.encode(&mut self.record.changes);
    }
}
