//! Putting a whole filter under a name: an upload, a copy or the result of a merge.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bloom_strategies::AnyFilter;

use super::group::Plan;
use crate::live::Tap;
use crate::log::change::Action;
use crate::memory::Claim;
use crate::{Denial, LiveFilter, Name, Outcome};

pub(crate) struct Install {
    pub(crate) name: Name,
    pub(crate) filter: AnyFilter,
    pub(crate) memory: Claim,
    /// The filter's file, which is durable.
    pub(crate) attachment: Attachment,
    pub(crate) target: Target,
}

/// Which filter, if any, an installed filter may replace.
pub(crate) enum Target {
    /// Any filter if `replace` is set, and otherwise none.
    Any {
        replace: bool,
        deadline: Option<u64>,
    },
    /// The filter that a merge started from, or none if there was none. The result takes over that
    /// filter's deadline, and the keys that were added to it during the merge.
    Merged(Option<Tap>),
}

/// The file of a whole filter, which the log refers to by an id. Unless it has been logged, dropping
/// it removes the file.
pub(crate) struct Attachment {
    id: u64,
    path: Option<PathBuf>,
    pub(crate) bytes: u64,
}

impl Attachment {
    pub(crate) fn new(id: u64, path: PathBuf) -> Self {
        let path = Some(path);
        Self { id, path, bytes: 0 }
    }

    pub(crate) fn path(&self) -> &Path {
        self.path
            .as_ref()
            .expect("only a logged attachment gives up its path")
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        // If this fails, the next start removes the file.
        let _ = self.path.as_ref().map(fs::remove_file);
    }
}

impl Plan<'_> {
    /// A merge's result must be the first task of its group. The [`Tap`] sees an add only once it is
    /// applied, so it would miss the keys of earlier tasks in the same group.
    pub(super) fn install(&mut self, install: Install) -> Result<Outcome, Denial> {
        let (name, mut attachment) = (install.name, install.attachment);
        let filter = LiveFilter::new(&name, install.filter, install.memory);
        let (deadline, newest) = match (install.target, self.find(&name)) {
            (Target::Any { replace: false, .. }, Some(_)) => return Err(Denial::Exists),
            (Target::Any { deadline, .. }, _) => (deadline, None),
            (Target::Merged(None), None) => (None, None),
            (Target::Merged(Some(tap)), Some(old)) if Arc::ptr_eq(&tap.0, &old.filter) => {
                let newest = self.admit_all(&filter, tap.close(), old.filter.key_types())?;
                (old.deadline, Some(newest))
            }
            (Target::Merged(_), _) => return Err(Denial::Changed),
        };
        self.log(&name, Action::Attach(attachment.id));
        self.record.attachments.extend(attachment.path.take());
        self.record.attached_bytes += attachment.bytes;
        self.put(name.clone(), Arc::clone(&filter));
        if let Some((additions, was_new)) = newest {
            self.insert(&name, &filter, additions.without_repeats(&filter, &was_new));
        }
        if deadline.is_some() {
            self.expire(name, filter, deadline);
        }
        Ok(Outcome::Done)
    }
}
