//! Applying logged changes to the filters of a checkpoint.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use bloom_core::{Digest, Error, KeyTypes};
use bloom_strategies::{AnyFilter, AnyStrategy};

use super::change::{Action, Change};
use crate::disk::{Disk, Filters, Stored};
use crate::live::insert_durable;
use crate::unsaved::Unsaved;
use crate::{Loading, LogFault, Name, StorageError, unix_millis};

pub(super) struct Replay<'a> {
    pub(super) disk: &'a dyn Disk,
    pub(super) loading: &'a Loading,
    pub(super) accepts_loss: bool,
    pub(super) filters: Filters,
    pub(super) unsaved: Unsaved,
    /// The attachments that were loaded.
    pub(super) attachments: Vec<PathBuf>,
    pub(super) attached_bytes: u64,
    /// The ids of the attachments that a salvage went on without.
    pub(super) lost_attachments: Vec<u64>,
}

impl Replay<'_> {
    /// After a salvage, a change may be for a filter that is not there. It is then skipped.
    pub(super) fn apply(&mut self, change: Change<'_>) -> Result<(), StorageError> {
        let name = Name::from(change.name);
        match change.action {
            Action::Create {
                recipe,
                edition,
                strategy,
                seed,
            } => {
                let strategy = AnyStrategy::new(strategy, seed)?;
                self.put(name, recipe.make(edition, strategy)?);
            }
            Action::Put(file) => self.put(name, AnyFilter::read_from(file)?),
            Action::Attach(id) => match self.load_attachment(id) {
                Ok(filter) => self.put(name, filter),
                Err(error) if self.accepts_loss && error.is_salvageable() => {
                    log::warn!("{error}; going on as asked");
                    self.lost_attachments.push(id);
                    // Later changes were made for the lost filter, and not for the one it replaced.
                    self.delete(name);
                }
                Err(error) => return Err(error),
            },
            Action::Delete => self.delete(name),
            Action::Rename { to } => {
                if let Some(stored) = self.filters.remove(&name) {
                    self.filters.insert(to.into(), stored);
                    self.unsaved.note_rename(name, to.into());
                }
            }
            Action::Expire { deadline } => {
                if let Some(stored) = self.filters.get_mut(&name) {
                    stored.deadline = deadline;
                    self.unsaved.note_deadline(name);
                }
            }
            Action::Add {
                time,
                types,
                digests,
                repeats,
            } => {
                if let Some(stored) = self.filters.get_mut(&name) {
                    add(&mut stored.filter, time, types, &digests, &repeats)?;
                    self.unsaved.note_contents(name);
                }
            }
        }
        Ok(())
    }

    fn put(&mut self, name: Name, filter: AnyFilter) {
        let deadline = None;
        self.filters
            .insert(name.clone(), Stored { filter, deadline });
        self.unsaved.note_contents(name);
    }

    fn delete(&mut self, name: Name) {
        self.filters.remove(&name);
        self.unsaved.note_contents(name);
    }

    fn load_attachment(&mut self, id: u64) -> Result<AnyFilter, StorageError> {
        let path = self.disk.attachment(id).unwrap_or_default();
        let Ok(metadata) = fs::metadata(&path) else {
            let fault = LogFault::Missing;
            return Err(StorageError::Log { path, fault });
        };
        self.loading.expect(metadata.len());
        let filter = self.loading.open(&path).and_then(AnyFilter::from_reader);
        let filter = filter.map_err(|error| StorageError::unreadable(&path, error))?;
        self.attachments.push(path);
        self.attached_bytes += metadata.len();
        Ok(filter)
    }
}

fn add(
    filter: &mut AnyFilter,
    time: u64,
    types: KeyTypes,
    digests: &[Digest],
    repeats: &[Digest],
) -> Result<(), Error> {
    if let Some(window) = filter.config().window_length() {
        // The filter's clock cannot go back, so keys that have expired would be inserted as fresh ones.
        if Duration::from_millis(unix_millis().saturating_sub(time)) > window {
            return Ok(());
        }
        filter.set_time(Duration::from_millis(time))?;
    }
    insert_durable(filter, digests, types);
    let answers = repeats.iter().zip(filter.contains_each(repeats));
    let absent = answers.filter_map(|(&digest, is_present)| (!is_present).then_some(digest));
    insert_durable(filter, &Vec::from_iter(absent), types);
    Ok(())
}
