//! Deciding a group of changes before any of them is durable.
//!
//! Each task is decided as if those before it had been applied. That gives its outcome, what to log,
//! and steps that cannot fail, which wait until the log is synced.

use std::borrow::Cow;
use std::sync::Arc;

use bloom_core::file::Kind;
use bloom_core::{Digest, HashStrategy};
use bloom_strategies::{AnyFilter, AnyStrategy};
use foldhash::{HashMap, HashSet};

use crate::log::change::{Action, Change};
use crate::memory::Claim;
use crate::{
    Catalog, Denial, Items, LiveFilter, Name, Named, Outcome, Query, Recipe, Request, unix_millis,
};

/// What the writer can be asked to do.
pub(crate) enum Task {
    Request(Request),
    /// Adds all the digests or none, and counts repeats as items.
    AddAll {
        name: Name,
        digests: Vec<Digest>,
    },
    Put {
        name: Name,
        filter: Box<AnyFilter>,
        memory: Claim,
    },
    /// It reads whole filters, so it must be the first of its group.
    Merge {
        name: Name,
        sources: Vec<Name>,
    },
    /// Deletes the filters whose deadlines have passed.
    Sweep,
}

/// A task that has been decided.
pub(crate) enum Decision {
    Change {
        steps: Vec<Step>,
        outcome: Result<Outcome, Denial>,
    },
    Read(Query),
}

pub(crate) enum Step {
    Bind(Name, Option<Named>),
    Insert(Arc<LiveFilter>, Vec<Digest>),
    MarkDirty(Arc<LiveFilter>),
}

impl Decision {
    /// Carries the decision out, unless the log failed.
    pub(crate) fn apply(self, catalog: &Catalog) -> Result<Outcome, Denial> {
        match (self, catalog.failure()) {
            (Self::Read(read), _) => Ok(Outcome::Read(read(catalog))),
            (Self::Change { .. }, Some(failure)) => Err(Denial::Unavailable(failure.into())),
            (Self::Change { steps, outcome }, None) => {
                for step in steps {
                    match step {
                        Step::Bind(name, named) => catalog.bind(name, named),
                        Step::Insert(filter, digests) => filter.insert(&digests),
                        Step::MarkDirty(filter) => filter.mark_dirty(),
                    }
                }
                outcome
            }
        }
    }
}

pub(crate) struct Plan<'a> {
    catalog: &'a Catalog,
    /// The encoded changes.
    record: Vec<u8>,
    /// The steps of the task that is being decided.
    steps: Vec<Step>,
    /// The names that the group has bound so far.
    names: HashMap<Name, Option<Named>>,
    /// The new digests that the group has admitted so far. Steps keep each filter at its address.
    admitted: HashMap<*const LiveFilter, HashSet<u64>>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        Self {
            catalog,
            record: Vec::new(),
            steps: Vec::new(),
            names: HashMap::default(),
            admitted: HashMap::default(),
        }
    }

    /// What must be durable before any decision is applied.
    pub(crate) fn into_record(self) -> Vec<u8> {
        self.record
    }

    pub(crate) fn decide(&mut self, task: Task) -> Decision {
        let outcome = match task {
            Task::Request(Request::Read(read)) => return Decision::Read(read),
            _ if self.catalog.failure().is_some() => Ok(Outcome::Done),
            Task::Request(Request::Create { name, recipe }) => match self.find(&name) {
                Some(_) => Err(Denial::Exists),
                None => self.create(&name, recipe).map(|_| Outcome::Done),
            },
            Task::Request(Request::Add {
                name,
                items,
                if_missing,
            }) => self.add(&name, &items, if_missing),
            Task::Request(Request::Delete(names)) => Ok(Outcome::Count(self.delete_all(names))),
            Task::Request(Request::Clear) => {
                let stored = self.catalog.scan_even_expired(0).map(|(_, name, _)| name);
                self.delete_all(stored.chain(self.names.keys().cloned()).collect());
                Ok(Outcome::Done)
            }
            Task::Request(Request::Rename { from, to }) => self.rename(from, to),
            Task::Request(Request::Expire {
                name,
                deadline,
                only_if,
            }) => {
                let named = self.find(&name).filter(|named| only_if(named.deadline));
                Ok(Outcome::Count(
                    named
                        .map(|named| self.expire(name, named.filter, deadline))
                        .is_some()
                        .into(),
                ))
            }
            Task::AddAll { name, digests } => self.add_all(&name, digests),
            Task::Put { name, .. } if self.find(&name).is_some() => Err(Denial::Exists),
            Task::Put {
                name,
                filter,
                memory,
            } => {
                self.put(name, *filter, memory);
                Ok(Outcome::Done)
            }
            Task::Merge { name, sources } => self.merge(name, sources),
            Task::Sweep => {
                self.catalog
                    .expired()
                    .iter()
                    .for_each(|name| _ = self.find(name));
                Ok(Outcome::Done)
            }
        };
        Decision::Change {
            steps: std::mem::take(&mut self.steps),
            outcome,
        }
    }

    /// Expiry is logged as a deletion before anything depends on it, so replay needs no clock.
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

    fn create(&mut self, name: &Name, recipe: Recipe) -> Result<Arc<LiveFilter>, Denial> {
        let strategy = AnyStrategy::default();
        let filter = recipe.make(strategy.clone())?;
        let memory = self
            .catalog
            .memory
            .claim(LiveFilter::cost(name, filter.byte_count()))?;
        self.log(
            name,
            Action::Create {
                recipe,
                strategy: strategy.name(),
                seed: strategy.seed(),
            },
        );
        Ok(self.bind_new(name.clone(), filter, memory))
    }

    fn add(
        &mut self,
        name: &Name,
        items: &Items,
        if_missing: Option<Recipe>,
    ) -> Result<Outcome, Denial> {
        let filter = match self.find(name) {
            Some(named) => named.filter,
            None => self.create(name, if_missing.ok_or(Denial::NotFound)?)?,
        };
        let mut digests = items.digests(filter.digester());
        let (mut was_new, wanted, pending) = self.tell_new(&filter, &digests);
        let (room, stopped_by) = filter.admit_some(wanted, pending);
        if stopped_by.is_some() {
            let places = was_new.iter().enumerate().filter(|&(_, &is_new)| is_new);
            let taken = places
                .map(|(place, _)| place)
                .nth(room as usize)
                .unwrap_or(0);
            self.withdraw(&filter, &digests[taken..], &was_new[taken..]);
            digests.truncate(taken);
            was_new.truncate(taken);
        }
        // A repeat renews a key in a window, and raises its counters in a counting filter.
        let repeats = match filter.kind() {
            Kind::Plain | Kind::Scalable => take_repeats(&mut digests, &was_new),
            _ => Vec::new(),
        };
        self.log_add(name, &digests, &repeats);
        self.steps.push(Step::Insert(filter, digests));
        Ok(Outcome::Added {
            was_new,
            stopped_by,
        })
    }

    fn add_all(&mut self, name: &Name, digests: Vec<Digest>) -> Result<Outcome, Denial> {
        let filter = self.find(name).ok_or(Denial::NotFound)?.filter;
        let (was_new, wanted, pending) = self.tell_new(&filter, &digests);
        filter
            .admit(wanted, pending)
            .inspect_err(|_| self.withdraw(&filter, &digests, &was_new))?;
        if filter.kind() == Kind::Plain {
            // Its shape is on disk, so replay sets the same bits, and a repeat needs no record or sync.
            let mut new = digests.clone();
            take_repeats(&mut new, &was_new);
            self.log_add(name, &new, &[]);
        } else {
            self.log_add(name, &digests, &[]);
        }
        self.steps.push(Step::Insert(filter, digests));
        Ok(Outcome::Added {
            was_new,
            stopped_by: None,
        })
    }

    /// Says which digests are new to the filter and to the group, and takes them to be admitted.
    /// Also gives their number, and the number admitted before them.
    fn tell_new(&mut self, filter: &Arc<LiveFilter>, digests: &[Digest]) -> (Vec<bool>, u64, u64) {
        let admitted = self.admitted.entry(Arc::as_ptr(filter)).or_default();
        let pending = admitted.len();
        admitted.reserve(digests.len());
        let mut answers = filter.contains_each(digests);
        for (answer, digest) in answers.iter_mut().zip(digests) {
            *answer = !*answer && admitted.insert(digest.to_bits());
        }
        (answers, (admitted.len() - pending) as u64, pending as u64)
    }

    fn withdraw(&mut self, filter: &Arc<LiveFilter>, digests: &[Digest], was_new: &[bool]) {
        let admitted = self.admitted.entry(Arc::as_ptr(filter)).or_default();
        for (digest, _) in digests.iter().zip(was_new).filter(|&(_, &is_new)| is_new) {
            admitted.remove(&digest.to_bits());
        }
    }

    fn delete_all(&mut self, names: Vec<Name>) -> u64 {
        let deleted = names
            .into_iter()
            .filter_map(|name| self.find(&name).map(|_| self.delete(name)));
        deleted.count() as u64
    }

    fn delete(&mut self, name: Name) {
        // Later tasks may use its memory. The group's own filters give none back, or it could make any number.
        if !self.names.contains_key(&name)
            && let Some(named) = self.catalog.get_even_expired(&name)
        {
            named.filter.release_memory();
        }
        self.log(&name, Action::Delete);
        self.bind(name, None);
    }

    fn rename(&mut self, from: Name, to: Name) -> Result<Outcome, Denial> {
        let named = self.find(&from).ok_or(Denial::NotFound)?;
        if from != to {
            named.filter.admit_name(&to)?;
            self.log(&from, Action::Rename { to: &to });
            self.steps.push(Step::MarkDirty(Arc::clone(&named.filter)));
            self.bind(to, Some(named));
            self.bind(from, None);
        }
        Ok(Outcome::Done)
    }

    fn expire(&mut self, name: Name, filter: Arc<LiveFilter>, deadline: Option<u64>) {
        let named = Named { filter, deadline };
        if named.has_expired() {
            return self.delete(name);
        }
        self.log(&name, Action::Expire { deadline });
        self.bind(name, Some(named));
    }

    /// Merges into a copy, so that lookups go on and a refusal changes nothing. The result is logged
    /// whole, since whether growing filters can merge depends on more than the keys in them.
    fn merge(&mut self, name: Name, sources: Vec<Name>) -> Result<Outcome, Denial> {
        let target = self.find(&name);
        let deadline = target.as_ref().and_then(|named| named.deadline);
        let mut seen = HashSet::from_iter(target.as_ref().map(|_| name.clone()));
        let mut parts = Vec::from_iter(target);
        for source in sources
            .into_iter()
            .filter(|source| seen.insert(source.clone()))
        {
            parts.push(self.find(&source).ok_or(Denial::NotFound)?);
        }
        let (first, others) = parts.split_first().ok_or(Denial::NotFound)?;
        let first = first.filter.snapshot()?;
        let memory = self
            .catalog
            .memory
            .claim(LiveFilter::cost(&name, first.byte_count()))?;
        let _record = self.catalog.memory.claim(first.byte_count())?;
        let mut merged = first.try_clone()?;
        for other in others {
            merged.merge(&*other.filter.snapshot()?)?;
        }
        if is_past_its_rate(&merged) {
            return Err(Denial::Full(
                "the merged filter would be past its capacity and its rate".into(),
            ));
        }
        let filter = self.put(name.clone(), merged, memory);
        if deadline.is_some() {
            self.expire(name, filter, deadline);
        }
        Ok(Outcome::Done)
    }

    fn put(&mut self, name: Name, filter: AnyFilter, memory: Claim) -> Arc<LiveFilter> {
        self.log(&name, Action::Put(Box::new(Cow::Borrowed(&filter))));
        self.bind_new(name, filter, memory)
    }

    fn log_add(&mut self, name: &[u8], digests: &[Digest], repeats: &[Digest]) {
        if !(digests.is_empty() && repeats.is_empty()) {
            self.log(
                name,
                Action::Add {
                    time: unix_millis(),
                    digests: digests.into(),
                    repeats: repeats.into(),
                },
            );
        }
    }

    fn log(&mut self, name: &[u8], action: Action<'_>) {
        Change { name, action }.encode(&mut self.record);
    }

    fn bind_new(&mut self, name: Name, filter: AnyFilter, memory: Claim) -> Arc<LiveFilter> {
        let filter = LiveFilter::new(&name, filter, memory);
        self.bind(
            name,
            Some(Named {
                filter: Arc::clone(&filter),
                deadline: None,
            }),
        );
        filter
    }

    fn bind(&mut self, name: Name, named: Option<Named>) {
        self.names.insert(name.clone(), named.clone());
        self.steps.push(Step::Bind(name, named));
    }
}

/// A plain filter here counts only new keys, so it can be full before its count says so.
fn is_past_its_rate(filter: &AnyFilter) -> bool {
    let config = filter.config();
    match (filter.kind(), config.new_key_limit().zip(config.rate())) {
        (Kind::Plain, Some((limit, rate))) => {
            filter.item_count() > limit && filter.stats().estimated_rate > rate
        }
        _ => filter.is_full(),
    }
}

/// Leaves the new digests, and returns the others.
fn take_repeats(digests: &mut Vec<Digest>, was_new: &[bool]) -> Vec<Digest> {
    let mut was_new = was_new.iter();
    digests
        .extract_if(.., |_| was_new.next() == Some(&false))
        .collect()
}
