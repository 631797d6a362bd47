//! From a checkpoint and the logs beside it to the filters as they were.

use std::collections::BTreeSet;
use std::time::Duration;

use bloom_core::{Digest, Error};
use bloom_strategies::{AnyFilter, AnyStrategy};

use super::change::{Action, Change};
use super::format::Log;
use crate::disk::{Checkpoint, Filters, Stored};
use crate::{LogFault, StorageError, unix_millis};

/// The changes that the current and the next log hold and `checkpoint` lacks.
pub(super) fn changes_since<'a>(
    checkpoint: &Checkpoint,
    [current, next]: [Option<&'a [u8]>; 2],
    accepts_loss: bool,
) -> Result<Vec<Change<'a>>, LogFault> {
    let accept = |loss: LogFault| match accepts_loss {
        true => {
            log::warn!("{loss}; going on as asked");
            Ok(())
        }
        false => Err(loss),
    };
    let current_bytes = current.map_or(0, <[u8]>::len);
    let current = current.map(Log::decode).transpose()?;
    // A crash may tear the header of a next log that nothing names yet.
    let next = next.and_then(|bytes| Log::decode(bytes).ok());

    let mut changes = Vec::new();
    for log in chain(checkpoint.log_id, current, current_bytes, next)? {
        let Some(log) = log else {
            accept(LogFault::Missing)?;
            continue;
        };
        if let Some(offset) = log.damage {
            accept(LogFault::Damaged(offset))?;
        }
        if log.torn_bytes > 0 {
            log::warn!(
                "dropped an unfinished last record of {} bytes from the log",
                log.torn_bytes
            );
        }
        changes.extend(log.changes);
    }
    let changed_in = |change: &Change<'a>| {
        change
            .names()
            .into_iter()
            .find(|&name| checkpoint.changed.contains(name))
    };
    let mut in_doubt = BTreeSet::from_iter(changes.iter().filter_map(changed_in));
    // Only after a clean stop are the files the user's to replace or remove.
    if checkpoint.log_id.flatten().is_some() {
        in_doubt.extend(checkpoint.lost.iter().map(|name| &**name));
    }
    for name in in_doubt {
        accept(LogFault::FileChanged(name.escape_ascii().to_string()))?;
    }
    changes.retain(|change| changed_in(change).is_none());
    Ok(changes)
}

/// Whether `log` ends with the changes of `next`, as it does if a recovery joined them and then crashed.
fn has_absorbed(log: &Log<'_>, next: &Log<'_>) -> bool {
    let encoded = |change: &Change<'_>| {
        let mut bytes = change.name.to_vec();
        // A window filter's file depends on when it is written.
        if !matches!(change.action, Action::Put(_)) {
            change.encode(&mut bytes);
        }
        bytes
    };
    let last = log.changes.iter().rev().take(next.changes.len());
    last.map(encoded).eq(next.changes.iter().rev().map(encoded))
}

/// The logs that follow a checkpoint, in order, with `None` for one that is missing.
fn chain<'a>(
    checkpoint: Option<Option<u64>>,
    current: Option<Log<'a>>,
    current_bytes: usize,
    next: Option<Log<'a>>,
) -> Result<Vec<Option<Log<'a>>>, LogFault> {
    let Some(Some(id)) = checkpoint else {
        let is_spent = |log: &Log<'_>| checkpoint.is_some() && log.announced == Some(None);
        // A server that died while starting leaves an empty log that no checkpoint names.
        let is_unused = |log: &Log<'_>| log.changes.is_empty() && log.damage.is_none();
        return match current
            .iter()
            .chain(&next)
            .all(|log| is_spent(log) || is_unused(log))
        {
            true => Ok(Vec::new()),
            false => Err(LogFault::Foreign),
        };
    };
    // In version 1 changes waited for a checkpoint, so a next log had nothing in it.
    let needs_next = |log: &Log<'_>| log.version > 1;
    match (current, next) {
        (Some(mut log), next) if log.id == id => Ok(match log.announced {
            Some(Some(next_id)) if needs_next(&log) => {
                vec![Some(log), next.filter(|next| next.id == next_id)]
            }
            _ => match next.filter(|next| next.id != id && !has_absorbed(&log, next)) {
                // The next log took changes only once it was announced, so this one has lost its end.
                Some(next) => {
                    log.damage.get_or_insert(current_bytes);
                    vec![Some(log), Some(next)]
                }
                None => vec![Some(log)],
            },
        }),
        (_, Some(next)) if next.id == id => Ok(vec![Some(next)]),
        (Some(log), _) if log.announced != checkpoint => Err(LogFault::Foreign),
        (Some(log), _) if !needs_next(&log) => Ok(Vec::new()),
        (None, Some(next)) => Ok(vec![None, Some(next)]),
        _ => Ok(vec![None]),
    }
}

/// Applies `changes`. After a salvage, some may be to filters that are not there.
pub(super) fn replay(changes: &[Change<'_>], filters: &mut Filters) -> Result<(), StorageError> {
    for Change { name, action } in changes {
        let mut put = |filter| {
            filters.insert(
                (*name).into(),
                Stored {
                    filter,
                    deadline: None,
                    is_dirty: true,
                    saved_as: None,
                },
            )
        };
        match action {
            Action::Create {
                recipe,
                strategy,
                seed,
            } => {
                let strategy = AnyStrategy::new(strategy, *seed)?;
                put(recipe.make(strategy)?);
            }
            Action::Put(filter) => _ = put(filter.try_clone()?),
            Action::Delete => _ = filters.remove(*name),
            Action::Rename { to } => {
                if let Some(stored) = filters.remove(*name) {
                    filters.insert(
                        (*to).into(),
                        Stored {
                            is_dirty: true,
                            ..stored
                        },
                    );
                }
            }
            Action::Expire { deadline } => {
                if let Some(stored) = filters.get_mut(*name) {
                    stored.deadline = *deadline;
                }
            }
            Action::Add {
                time,
                digests,
                repeats,
            } => {
                if let Some(stored) = filters.get_mut(*name) {
                    stored.is_dirty = true;
                    add(&mut stored.filter, *time, digests, repeats)?;
                }
            }
        }
    }
    if !changes.is_empty() {
        log::info!("recovered {} changes from the log", changes.len());
    }
    Ok(())
}

fn add(
    filter: &mut AnyFilter,
    time: u64,
    digests: &[Digest],
    repeats: &[Digest],
) -> Result<(), Error> {
    if let Some(window) = filter.config().window_length() {
        // A filter that holds keys cannot go back in time, so it would take these to be fresh.
        if Duration::from_millis(unix_millis().saturating_sub(time)) > window {
            return Ok(());
        }
        filter.set_time(Duration::from_millis(time))?;
    }
    let inserted = filter.insert_many(digests).and_then(|()| {
        let absent = repeats
            .iter()
            .zip(filter.contains_each(repeats))
            .filter(|(_, found)| !found);
        absent
            .into_iter()
            .try_for_each(|(digest, _)| filter.insert(digest).map(drop))
    });
    match inserted {
        // A log of version 1 may end in an add that failed for this reason, and was never acknowledged.
        Err(error @ Error::CannotGrow { .. }) => {
            log::warn!("the log holds keys that were refused, and still do not fit: {error}");
            Ok(())
        }
        inserted => inserted,
    }
}

#[cfg(test)]
mod tests {
    use super::super::format::Encoder;
    use super::*;

    fn log_deleting(id: u64, names: &[&[u8]]) -> Vec<u8> {
        let (mut encoder, header) = Encoder::start(id);
        let mut body = Vec::new();
        for name in names {
            Change {
                name,
                action: Action::Delete,
            }
            .encode(&mut body);
        }
        [&header[..], &encoder.changes(&body)[..], &body[..]].concat()
    }

    #[test]
    fn a_next_log_that_nothing_announces_proves_a_loss_and_is_salvaged() {
        let checkpoint = Checkpoint {
            filters: Filters::new(),
            log_id: Some(Some(1)),
            changed: BTreeSet::new(),
            lost: BTreeSet::new(),
        };
        let next = log_deleting(2, &[b"b"]);
        let names = |current: Option<&[u8]>, accepts_loss| {
            let changes = changes_since(&checkpoint, [current, Some(&next)], accepts_loss)?;
            Ok::<_, LogFault>(Vec::from_iter(changes.iter().map(|change| change.name[0])))
        };
        let (cut, joined) = (log_deleting(1, &[b"a"]), log_deleting(1, &[b"a", b"b"]));
        assert!(matches!(
            names(Some(&cut), false),
            Err(LogFault::Damaged(_))
        ));
        assert_eq!(names(Some(&cut), true).unwrap(), b"ab");
        assert!(matches!(names(None, false), Err(LogFault::Missing)));
        assert_eq!(names(None, true).unwrap(), b"b");
        assert_eq!(names(Some(&joined), false).unwrap(), b"ab");
    }
}
