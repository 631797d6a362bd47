//! What is done in memory once a group of changes is durable.

use std::sync::Arc;

use crate::live::Additions;
use crate::unsaved::Unsaved;
use crate::{Catalog, Denial, LiveFilter, Name, Named, Outcome, Query};

/// A task that has been decided.
pub(crate) enum Decision {
    Change {
        steps: Vec<Step>,
        outcome: Result<Outcome, Denial>,
    },
    Read(Query),
}

/// A part of a change. No step can fail.
pub(crate) enum Step {
    /// Makes or replaces a filter.
    Put(Name, Named),
    /// Deletes a name. If the plan has already stopped counting the filter's memory, the filter is
    /// here too, so that its memory can be counted again should the log fail.
    Delete(Name, Option<Arc<LiveFilter>>),
    Rename(Name, Name, Named),
    SetDeadline(Name, Named),
    Insert(Name, Arc<LiveFilter>, Additions),
}

impl Decision {
    /// Carries the decision out, unless there is a `failure` of the log.
    pub(crate) fn apply(
        self,
        catalog: &Catalog,
        unsaved: &mut Unsaved,
        failure: Option<&str>,
    ) -> Result<Outcome, Denial> {
        match (self, failure) {
            (Self::Read(read), _) => Ok(Outcome::Read(read(catalog))),
            (Self::Change { steps, .. }, Some(failure)) => {
                steps.into_iter().for_each(Step::abandon);
                Err(Denial::unavailable(failure))
            }
            (Self::Change { steps, outcome }, None) => {
                for step in steps {
                    step.apply(catalog, unsaved);
                }
                outcome
            }
        }
    }
}

impl Step {
    fn apply(self, catalog: &Catalog, unsaved: &mut Unsaved) {
        match self {
            Self::Put(name, named) => {
                catalog.bind(name.clone(), Some(named));
                unsaved.note_contents(name);
            }
            Self::Delete(name, _) => {
                catalog.bind(name.clone(), None);
                unsaved.note_contents(name);
            }
            Self::Rename(from, to, named) => {
                catalog.bind(to.clone(), Some(named));
                catalog.bind(from.clone(), None);
                unsaved.note_rename(from, to);
            }
            Self::SetDeadline(name, named) => {
                catalog.bind(name.clone(), Some(named));
                unsaved.note_deadline(name);
            }
            Self::Insert(name, filter, additions) => {
                if filter.insert(&additions) {
                    unsaved.note_contents(name);
                }
            }
        }
    }

    fn abandon(self) {
        if let Self::Delete(_, Some(filter)) = self {
            filter.reclaim_memory();
        }
    }
}
