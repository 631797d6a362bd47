//! Changes that make a whole filter: publishing an upload, copying and merging.
//!
//! The caller's thread makes the filter and its file. The writer then only logs the file's name and
//! swaps the filter in, so no other change waits for the work.

use std::io::{self, BufWriter, Read, Write};

use bloom_core::KeySource;
use bloom_core::file::{FileError, Kind, Reader};
use bloom_strategies::AnyFilter;
use foldhash::HashSet;

use super::{FolderStore, Upload};
use crate::live::{Frozen, Snapshot, Tap, cost};
use crate::memory::Claim;
use crate::plan::{Install, Target, Task};
use crate::{Catalog, Denial, Name};

/// How a [published](FolderStore::publish) filter takes its name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// Whether to replace a filter that has the name.
    pub replace: bool,
    /// When the filter is deleted, in [Unix milliseconds](crate::unix_millis).
    pub deadline: Option<u64>,
}

impl FolderStore {
    /// Starts the upload of a filter's file.
    ///
    /// # Errors
    ///
    /// If the system refuses a file.
    pub fn upload(&self) -> io::Result<Upload> {
        Upload::new(&self.place, self.catalog().memory().limit())
    }

    /// Checks and loads an uploaded filter, and gives it the name in one step: each lookup sees either
    /// the old filter or the new one. Both are in memory for a moment.
    ///
    /// # Errors
    ///
    /// If the upload is not a whole filter or does not fit in memory, or the name is taken and is not
    /// to be replaced. Nothing changes.
    pub fn publish(&self, name: Name, upload: Upload, placement: Placement) -> Result<(), Denial> {
        let Placement { replace, deadline } = placement;
        self.prepare_to_install(&name, replace)?;
        // The path of the upload would mean nothing to a client.
        let invalid = |error: FileError| Denial::Invalid(error.cause().to_string());
        let reader = Reader::open(upload.path()).map_err(invalid)?;
        let header = reader.header();
        let bytes = cost(&name, header.byte_count(), header.table_count());
        let memory = self.catalog().memory.claim(bytes)?;
        let made = (AnyFilter::from_reader(reader).map_err(invalid)?, memory);
        self.install(name, made, upload, Target::Any { replace, deadline })
    }

    /// Puts the filter whose file is `bytes` under `name`.
    ///
    /// # Errors
    ///
    /// As for [`publish`](Self::publish).
    pub fn put(&self, name: Name, mut bytes: impl Read) -> Result<(), Denial> {
        let mut upload = self.upload().map_err(Denial::unavailable)?;
        io::copy(&mut bytes, &mut upload).map_err(Denial::unavailable)?;
        self.publish(name, upload, Placement::default())
    }

    /// Makes a copy of the filter `from`, with its deadline, under the name `to`.
    ///
    /// # Errors
    ///
    /// If `from` is missing, the copy does not fit in memory, or `to` is taken and is not to be replaced.
    pub fn copy(&self, from: Name, to: Name, replace: bool) -> Result<(), Denial> {
        self.prepare_to_install(&to, replace)?;
        let source = self.catalog().get(&from).ok_or(Denial::NotFound)?;
        let made = self.duplicate(&to, source.filter.snapshot().wait())?;
        let (file, deadline) = (self.write(&made.0)?, source.deadline);
        self.install(to, made, file, Target::Any { replace, deadline })
    }

    /// Adds the keys of `sources` to the filter `name`, which is made like them if it is missing.
    ///
    /// The result has the keys that the sources had at one moment during the call, and every key that
    /// `name` took meanwhile. It is made beside the old filter, so both are in memory for a while.
    ///
    /// # Errors
    ///
    /// If a source is missing, the filters cannot merge, or the result would be full. Nothing changes.
    pub fn merge(&self, name: Name, sources: Vec<Name>) -> Result<(), Denial> {
        let _turn = self.merging.lock();
        loop {
            match self.try_merge(name.clone(), sources.clone()) {
                // Another client made, deleted or replaced the filter `name` during the merge.
                Err(Denial::Changed) => {}
                merged => return merged,
            }
        }
    }

    fn try_merge(&self, name: Name, sources: Vec<Name>) -> Result<(), Denial> {
        self.prepare_to_install(&name, true)?;
        let target = name.clone();
        let (tap, parts) = (self.engine).read(|catalog| capture(catalog, target, sources))??;
        let mut parts = parts.into_iter();
        let first = parts.next().ok_or(Denial::NotFound)?.wait();
        let (mut merged, memory) = self.duplicate(&name, first)?;
        for part in parts {
            merged.merge(&part.wait())?;
        }
        if is_past_its_rate(&merged) {
            let cause = "the merged filter would be past its capacity and its rate";
            return Err(Denial::Full(cause.into()));
        }
        let file = self.write(&merged)?;
        self.install(name, (merged, memory), file, Target::Merged(tap))
    }

    /// Records how the keys of the filter `name` are chosen, unless it already holds some. The filter
    /// is made anew beside the old one, as by a merge.
    ///
    /// # Errors
    ///
    /// If the filter is missing or is replaced meanwhile, or a second one does not fit in memory.
    pub fn set_source(&self, name: Name, source: KeySource) -> Result<(), Denial> {
        let _turn = self.merging.lock();
        self.prepare_to_install(&name, true)?;
        let target = name.clone();
        let (tap, mut parts) = (self.engine).read(|catalog| capture(catalog, target, vec![]))??;
        let old = parts.pop().ok_or(Denial::NotFound)?.wait();
        if !old.is_empty() || old.digester().source() == source {
            return Ok(());
        }
        let (mut new, memory) = self.duplicate(&name, old)?;
        new.set_source(source);
        let file = self.write(&new)?;
        self.install(name, (new, memory), file, Target::Merged(tap))
    }

    /// Refuses early what the writer would refuse, and waits until the log may name another file.
    fn prepare_to_install(&self, name: &[u8], replace: bool) -> Result<(), Denial> {
        if !replace && self.catalog().get(name).is_some() {
            return Err(Denial::Exists);
        }
        self.engine.await_room();
        let failure = self.catalog().failure();
        failure.map_or(Ok(()), |failure| Err(Denial::Unavailable(failure)))
    }

    fn duplicate(&self, name: &[u8], source: Frozen) -> Result<(AnyFilter, Claim), Denial> {
        let bytes = cost(name, source.byte_count(), source.table_count());
        let memory = self.catalog().memory.claim(bytes)?;
        Ok((source.try_clone()?, memory))
    }

    fn write(&self, filter: &AnyFilter) -> Result<Upload, Denial> {
        let mut upload = self.upload().map_err(Denial::unavailable)?;
        let mut writer = BufWriter::new(&mut upload);
        filter.write_to(&mut writer).map_err(Denial::unavailable)?;
        writer.flush().map_err(Denial::unavailable)?;
        drop(writer);
        Ok(upload)
    }

    fn install(
        &self,
        name: Name,
        (filter, memory): (AnyFilter, Claim),
        file: Upload,
        target: Target,
    ) -> Result<(), Denial> {
        let install = Install {
            name,
            filter,
            memory,
            attachment: file.seal(&self.place).map_err(Denial::unavailable)?,
            target,
        };
        let task = Task::Install(Box::new(install));
        self.engine.commit_one(task).map(drop)
    }
}

/// Takes a snapshot of the filter `target`, if there is one, and of each source. Also taps `target`.
fn capture(
    catalog: &Catalog,
    target: Name,
    sources: Vec<Name>,
) -> Result<(Option<Tap>, Vec<Snapshot>), Denial> {
    let old = catalog.get(&target).map(|named| named.filter);
    let mut seen = HashSet::from_iter(old.is_some().then_some(target));
    let mut parts = Vec::from_iter(old.clone());
    for source in sources.into_iter().filter(|it| seen.insert(it.clone())) {
        parts.push(catalog.get(&source).ok_or(Denial::NotFound)?.filter);
    }
    let snapshots = parts.iter().map(|part| part.snapshot()).collect();
    Ok((old.map(Tap::open), snapshots))
}

/// Like `is_full`, but for a plain filter whose item count leaves out false positives, as a served one's does.
fn is_past_its_rate(filter: &AnyFilter) -> bool {
    let config = filter.config();
    match (filter.kind(), config.new_key_limit().zip(config.rate())) {
        (Kind::Plain, Some((limit, rate))) => {
            filter.item_count() > limit && filter.stats().estimated_rate > rate
        }
        _ => filter.is_full(),
    }
}
