//! From each task to the part of the plan that decides it.

use std::mem;

use super::group::Plan;
use super::install::Install;
use super::step::Decision;
use crate::{Denial, Outcome, Request};

/// What the writer can be asked to do.
pub(crate) enum Task {
    Request(Request),
    Install(Box<Install>),
    /// Deletes the filters whose deadlines have passed.
    Sweep,
}

impl Plan<'_> {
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
}
