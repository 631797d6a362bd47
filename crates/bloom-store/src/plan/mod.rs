//! Deciding a group of changes before any of them is durable.
//!
//! Each task is decided as if the tasks before it had been applied. That gives its outcome, what to
//! log, and steps that cannot fail, which wait until the log is synced.

mod adds;
mod install;
mod step;

use std::mem;
use std::path::PathBuf;
use std::sync::Arc;

use bloom_core::HashStrategy;
use bloom_strategies::AnyStrategy;
use foldhash::{HashMap, HashSet};

pub(crate) use self::install::{Attachment, Install, Target};
use self::step::{Decision, Step};
use crate::live::cost;
use crate::log::change::{Action, Change};
use crate::recipe::Edition;
use crate::{Catalog, Denial, LiveFilter, Name, Named, Outcome, Recipe, Request, unix_millis};

/// What the writer can be asked to do.
pub(crate) enum Task {
    Request(Request),
    Install(Box<Install>),
    /// Deletes the filters whose deadlines have passed.
    Sweep,
}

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
    catalog: &'a Catalog,
    /// Whether the store has failed, so that every change will be refused.
    has_failed: bool,
    /// In Unix milliseconds.
    now: u64,
    pub(crate) record: Record,
    /// The steps of the task that is being decided.
    steps: Vec<Step>,
    /// The names that the group has changed so far.
    names: HashMap<Name, Option<Named>>,
    /// The new digests that the group has admitted so far, by the address of their filter. A step
    /// keeps such a filter alive, so no other filter can get its address.
    admitted: HashMap<*const LiveFilter, HashSet<u64>>,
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

    pub(crate) fn decide(&mut self, task: Task) -> Decision {
        let outcome = match task {
            Task::Request(Request::Read(read)) => return Decision::Read(read),
            _ if self.has_failed => Ok(Outcome::Done),
            Task::Request(Request::Create { name, recipe }) => match self.find(&name) {
                Some(_) => Err(Denial::Exists),
                None => self.create(&name, recipe).map(|_| Outcome::Done),
            },
            Task::Request(Request::Add {
                name,
                items,
                if_missing,
            }) => self.add(&name, &items, if_missing),
            Task::Request(Request::AddEach {
                name,
                items,
                if_missing,
            }) => self.add_each(&name, &items, if_missing),
            Task::Request(Request::AddDigests {
                name,
                digests,
                types,
                only_if,
            }) => match self.find(&name).map(|it| (only_if(&it.filter), it.filter)) {
                Some((true, filter)) => self.add_digests(&name, &filter, digests, types),
                Some((false, _)) => Err(Denial::Changed),
                None => Err(Denial::NotFound),
            },
            Task::Request(Request::Delete(names)) => Ok(Outcome::Count(self.delete_all(names))),
            Task::Request(Request::Clear) => {
                let stored = self.catalog.scan_even_expired(0).map(|(_, name, _)| name);
                self.delete_all(stored.chain(self.names.keys().cloned()).collect());
                Ok(Outcome::Done)
            }
            Task::Request(Request::Rename { from, to }) => {
                self.rename(from, to, true).map(|_| Outcome::Done)
            }
            Task::Request(Request::RenameIfFree { from, to }) => {
                (self.rename(from, to, false)).map(|renamed| Outcome::Count(renamed.into()))
            }
            Task::Request(Request::Expire {
                name,
                deadline,
                only_if,
            }) => {
                let named = self.find(&name).filter(|named| only_if(named.deadline));
                let changed = named.map(|named| self.expire(name, named.filter, deadline));
                Ok(Outcome::Count(changed.is_some().into()))
            }
            Task::Install(install) => self.install(*install),
            Task::Sweep => {
                for name in self.catalog.expired() {
                    self.find(&name);
                }
                Ok(Outcome::Done)
            }
        };
        Decision::Change {
            steps: mem::take(&mut self.steps),
            outcome,
        }
    }

    /// An expired filter is logged as deleted before anything depends on that, so replay needs no clock.
    fn find(&mut self, name: &Name) -> Option<Named> {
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

    fn find_or_create(
        &mut self,
        name: &Name,
        recipe: Option<Recipe>,
    ) -> Result<Arc<LiveFilter>, Denial> {
        match self.find(name) {
            Some(named) => Ok(named.filter),
            None => self.create(name, recipe.ok_or(Denial::NotFound)?),
        }
    }

    fn create(&mut self, name: &Name, recipe: Recipe) -> Result<Arc<LiveFilter>, Denial> {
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

    fn delete_all(&mut self, names: Vec<Name>) -> u64 {
        let deleted = names
            .into_iter()
            .filter_map(|name| self.find(&name).map(|_| self.delete(name)));
        deleted.count() as u64
    }

    fn delete(&mut self, name: Name) {
        // Later tasks of the group may use the deleted filter's memory. That is not so for a filter
        // which the group itself made, or one group could make and delete any number at once.
        let stored = self.catalog.get_even_expired(&name);
        let released = stored.filter(|_| !self.names.contains_key(&name));
        let released = released.map(|named| named.filter);
        released.iter().for_each(|filter| filter.release_memory());
        self.log(&name, Action::Delete);
        self.names.insert(name.clone(), None);
        self.steps.push(Step::Delete(name, released));
    }

    /// Says whether the filter now has the name `to`.
    fn rename(&mut self, from: Name, to: Name, replace: bool) -> Result<bool, Denial> {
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

    fn expire(&mut self, name: Name, filter: Arc<LiveFilter>, deadline: Option<u64>) {
        let named = Named { filter, deadline };
        if named.has_expired() {
            return self.delete(name);
        }
        self.log(&name, Action::Expire { deadline });
        self.names.insert(name.clone(), Some(named.clone()));
        self.steps.push(Step::SetDeadline(name, named));
    }

    /// Has `name` stand for a filter whose making has been logged.
    fn put(&mut self, name: Name, filter: Arc<LiveFilter>) {
        let deadline = None;
        let named = Named { filter, deadline };
        self.names.insert(name.clone(), Some(named.clone()));
        self.steps.push(Step::Put(name, named));
    }

    fn log(&mut self, name: &[u8], action: Action<'_>) {
        Change { name, action }.encode(&mut self.record.changes);
    }
}
