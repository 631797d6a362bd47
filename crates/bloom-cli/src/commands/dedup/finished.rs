//! The work that earlier runs with a state have finished, which is neither done again nor undone.
//!
//! A finished input leaves two marks among the state's keys: one for its name, and one for its name
//! and its bytes. They are saved in one step with the input's rows, and go wherever the state goes.

use std::hash::Hasher;
use std::path::{Component, Path};

use anyhow::{Result, ensure};
use bloom_input::Keys;
use indicatif::HumanCount;
use rayon::prelude::*;
use same_file::Handle;
use twox_hash::XxHash64;

use crate::commands::dedup::memory::Memory;
use crate::counts::plural;
use crate::input::{Source, Sources};
use crate::output;
use crate::printer::Destination;
use crate::store::Location;

/// A mark is so many keys that all of them are false positives with at most this chance.
const MARK_RATE: f64 = 1e-20;

/// Marks `source` as finished, once it has been read to its end.
pub(super) fn mark(memory: &mut impl Memory, source: &Source) -> Result<()> {
    for fingerprint in [None, source.fingerprint()] {
        let words = words_of_mark(memory, source, fingerprint)?;
        let texts: Vec<_> = words.iter().map(|word| &word[..]).collect();
        let keys = Keys::Texts(&texts);
        memory.note(&keys, memory.preparer()(&keys)?)?;
    }
    Ok(())
}

/// Takes the finished inputs out of `sources`, and fails if one of them has changed, or was read for
/// other keys.
pub(super) fn skip(
    memory: &impl Memory,
    state: &Location,
    sources: &mut Sources,
    destination: &Destination,
) -> Result<()> {
    ensure!(
        memory.config().window_length().is_none(),
        "a state with a window forgets which inputs are finished, and would write their outputs \
         again with fewer rows: give --output in place of --output-dir, or no --window"
    );
    let is_finished = sources.iter().map(|source| has_mark(memory, source, None));
    let is_finished = is_finished.collect::<Result<Vec<_>>>()?;
    let finished = sources.iter().zip(&is_finished);
    let finished: Vec<_> = finished
        .filter_map(|(source, is)| is.then_some(source))
        .collect();
    let paths: Vec<_> = finished.iter().map(|source| source.path()).collect();
    sources.size_thread_pool();
    let fingerprints: Vec<_> = paths.into_par_iter().map(Source::fingerprint_of).collect();
    for (source, fingerprint) in finished.iter().zip(fingerprints) {
        ensure!(
            has_mark(memory, source, Some(fingerprint?))?,
            "{source} has changed since a run with {state} finished it. Leave it out, give it a \
             new name to add its new rows, or start a new state"
        );
    }
    let sample =
        (finished.iter()).find_map(|source| Some((source, sources.sample(source.path())?)));
    if let Some((source, batch)) = &sample {
        let keys = batch.keys();
        let split = sources.splitter().split(&keys);
        ensure!(
            !split
                .with_keys(&keys, |keys| recall(memory, keys))?
                .contains(&false),
            "a run with {state} finished {source}, but took other keys from it. Choose the key \
             as that run did, or start a new state"
        );
    }
    let has_key = sample.is_some();
    report_skipped(&finished, state, destination)?;
    sources.resume(&is_finished, has_key);
    Ok(())
}

/// A missing output is no error, since it may have been moved on.
fn report_skipped(finished: &[&Source], state: &Location, destination: &Destination) -> Result<()> {
    if !finished.is_empty() {
        let inputs = plural(finished.len() as u64, "input");
        output::note(format_args!("skipped {inputs} that {state} has finished"));
    }
    let mut missing = Vec::new();
    for source in finished {
        missing.extend(destination.file_for(source)?.filter(|file| !file.exists()));
    }
    if let Some(first) = missing.first() {
        output::note(format_args!(
            "warning: no output is here for {} of them, such as {}. Only a new state writes those again",
            HumanCount(missing.len() as u64),
            first.display()
        ));
    }
    Ok(())
}

/// Fails if an output would replace rows that the state has seen, and so would not print again.
pub(super) fn protect(
    memory: &impl Memory,
    state: &Location,
    sources: &Sources,
    destination: &Destination,
) -> Result<()> {
    let files = sources.iter().map(|source| destination.file_for(source));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    files.dedup();
    for file in files.into_iter().flatten() {
        if let Destination::File(_) = destination
            && let Some(Ok(old)) = file.is_file().then(|| Handle::from_path(&file))
        {
            sources.ensure_apart_from(&old)?;
        }
        // The first rows tell, unless a window has forgotten them. Those of a run that was killed
        // before it saved are all still new.
        let count = memory.config().window_length().map_or(1, |_| usize::MAX);
        for batch in sources.samples_of_output(&file, count) {
            let keys = batch.keys();
            let split = sources.splitter().split(&keys);
            let was_seen = split.with_keys(&keys, |keys| recall(memory, keys))?;
            ensure!(
                !split.matching(&keys, was_seen).contains(&true),
                "{} holds rows that {state} has seen, which this run would not write again. Name \
             another output, or move this one away",
                file.display()
            );
        }
    }
    Ok(())
}

fn has_mark(memory: &impl Memory, source: &Source, fingerprint: Option<u64>) -> Result<bool> {
    let words = words_of_mark(memory, source, fingerprint)?;
    let texts: Vec<_> = words.iter().map(|word| &word[..]).collect();
    Ok(!recall(memory, &Keys::Texts(&texts))?.contains(&false))
}

fn recall(memory: &impl Memory, keys: &Keys<'_>) -> Result<Vec<bool>> {
    memory.recall(keys, memory.preparer()(keys)?)
}

/// States hold these keys, so they must never change. Each is one word in lower case, which no key
/// rule alters.
fn words_of_mark(
    memory: &impl Memory,
    source: &Source,
    fingerprint: Option<u64>,
) -> Result<Vec<Vec<u8>>> {
    let rate = memory.config().rate().unwrap_or(0.5);
    let name = source.relative_name()?;
    let count = MARK_RATE.log(rate).ceil() as u64;
    Ok((0..count)
        .map(|number| word(number, &name, fingerprint))
        .collect())
}

fn word(number: u64, name: &Path, fingerprint: Option<u64>) -> Vec<u8> {
    let mut hasher = XxHash64::with_seed(number);
    for part in name.components().map(Component::as_os_str) {
        hasher.write(part.as_encoded_bytes());
        hasher.write(b"/");
    }
    let letters = |hash: u64| (0..16).map(move |place| b'a' + (hash >> (4 * place) & 15) as u8);
    let hashes = [hasher.finish()].into_iter().chain(fingerprint);
    "bloomfinished"
        .bytes()
        .chain(hashes.flat_map(letters))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn stored_marks_keep_their_words() {
        let word = super::word(1, "in/a.gz".as_ref(), Some(0xf1));
        assert_eq!(
            String::from_utf8(word).unwrap(),
            "bloomfinisheddkinoghjalmlaiknbpaaaaaaaaaaaaaa"
        );
    }
}
