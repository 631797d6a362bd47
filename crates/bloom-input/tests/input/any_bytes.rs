//! What must hold for any input at all. The fuzzer runs this too.

use std::io::{self, Cursor, Read};
use std::num::NonZeroUsize;

use bloom_core::KeyRules;
use bloom_input::{Delimiter, Encoding, Options, Reader, Verdicts};
use serde_json::Value;

/// Hands out at most `step` bytes a read.
struct Trickle {
    bytes: Cursor<Vec<u8>>,
    step: usize,
}

impl Read for Trickle {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = out.len().min(self.step);
        self.bytes.read(&mut out[..length])
    }
}

pub(crate) fn reader(file: &[u8], step: usize, options: &Options) -> Reader {
    let bytes = Cursor::new(file.to_vec());
    Reader::new("in", Trickle { bytes, step }, options)
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) keys: Vec<Vec<u8>>,
    pub(crate) printed: Vec<u8>,
    pub(crate) skipped_lines: Vec<Option<u64>>,
}

pub(crate) fn outcome(file: &[u8], step: usize, options: &Options) -> Option<Outcome> {
    let (mut reader, mut outcome) = (reader(file, step, options), Outcome::default());
    let mut lacks_header = true;
    while let Some(batch) = reader.next_batch().ok()? {
        let keys = batch.keys();
        let Outcome {
            keys: all,
            printed,
            skipped_lines,
        } = &mut outcome;
        for index in 0..keys.len() {
            keys.with_bytes(index, KeyRules::default(), |key| all.push(key.to_vec()));
        }
        skipped_lines.extend(batch.skipped().iter().map(|error| error.line));
        if lacks_header && batch.header().is_some() {
            batch.append_header(printed);
            lacks_header = false;
        }
        batch
            .append_rows(&vec![true; keys.len()].into(), true, printed)
            .ok()?;
    }
    Some(outcome)
}

/// One of many ways to read a file, picked by the bits of `mode`.
fn options(mode: u16) -> Options {
    let has = |bit: u16| mode >> bit & 1 == 1;
    let delimiters = [',', '\t', ':', '¦'].map(Delimiter::Char);
    let mut options = Options::default();
    let choice = &mut options.choice;
    match mode & 7 {
        0 => {}
        1 => choice.columns = vec!["a".into()],
        2 => choice.columns = vec!["b".into(), "a".into()],
        3 => choice.fields = vec![NonZeroUsize::MIN],
        4 => choice.fields = [3, 2].into_iter().filter_map(NonZeroUsize::new).collect(),
        5 => choice.records = true,
        _ => choice.json_fields = vec!["a.b".into()],
    }
    choice.delimiter = match usize::from(mode >> 3 & 7) {
        4 => Some(Delimiter::Blanks),
        number => delimiters.get(number).copied(),
    };
    (choice.quotes, choice.no_quotes) = (has(6) && has(7), has(6) && !has(7));
    choice.comment = (has(8) && has(9)).then(|| "#".into());
    choice.encoding = match (has(10), has(11)) {
        (true, true) => "shift_jis".parse().ok(),
        (is_named, _) => is_named.then_some(Encoding::Bytes),
    };
    choice.zero_terminated = has(11) && has(12) && has(13);
    (options.keeps_spaces, options.keeps_blank_lines) = (has(14), has(15));
    options.skips_bad_rows = has(12) && !has(13);
    options
}

/// Reads `file` in the way that `mode` picks, and returns how many keys it has.
///
/// A row that comes a byte at a time is too near the end of its block to be skimmed, so this also
/// compares the two parsers of rows. After a first read, the ends of rows are found without parsing.
pub(crate) fn exercise(mode: u16, file: &[u8]) -> usize {
    let options = options(mode);
    let whole = outcome(file, usize::MAX, &options);
    for step in [1, 150] {
        let in_pieces = outcome(file, step, &options);
        assert_eq!(whole, in_pieces, "{options:?} {}", file.escape_ascii());
    }
    if !options.choice.json_fields.is_empty() {
        compare_with_parsed_json(file);
    }
    if let Some((keys, rewritten)) = with_longer_keys(file, &options)
        && !options.choice.json_fields.is_empty()
        && options.choice.encoding.is_none()
    {
        let read_back = outcome(&rewritten, usize::MAX, &options).map(|outcome| outcome.keys);
        assert_eq!(read_back, Some(keys), "{options:?} {}", file.escape_ascii());
    }
    whole.map_or(0, |outcome| outcome.keys.len())
}

/// A new text for each key, and the rows with those texts, if the rows can hold them.
fn with_longer_keys(file: &[u8], options: &Options) -> Option<(Vec<Vec<u8>>, Vec<u8>)> {
    let (mut reader, mut all, mut rows) = (reader(file, usize::MAX, options), vec![], vec![]);
    while let Some(batch) = reader.next_batch().ok()? {
        let (keys, mut verdicts) = (batch.keys(), Verdicts::from(vec![true; batch.key_count()]));
        for index in 0..keys.len() {
            keys.with_bytes(index, KeyRules::default(), |key| {
                verdicts.rewrites.push((index, [key, b",\"z"].concat()));
            });
        }
        batch.append_rows(&verdicts, false, &mut rows).ok()?;
        all.extend(verdicts.rewrites.into_iter().map(|(_, text)| text));
    }
    // An only line with several CRs in it would be refused, as a list that has lost its LFs.
    rows.push(b'\n');
    Some((all, rows))
}

/// A line that is an object with a string at the path must have that string as its key.
fn compare_with_parsed_json(file: &[u8]) {
    let mut options = options(7);
    options.keeps_spaces = true;
    for line in file.split(|&byte| byte == b'\n') {
        // A repeated name, or one that holds the dot, makes a path ambiguous.
        let is_clear = line
            .iter()
            .filter(|&&byte| matches!(byte, b'a' | b'.' | b'u'))
            .count()
            < 2;
        if let Ok(value) = serde_json::from_slice::<Value>(line)
            && let Some(text) = value["a"]["b"].as_str().filter(|text| !text.is_empty())
            && is_clear
            && !line.contains(&b'\r')
            && !line.windows(6).any(|bytes| bytes == b"1AY&SY")
        {
            let keys = outcome(line, usize::MAX, &options).map(|outcome| outcome.keys);
            assert_eq!(keys, Some(vec![text.into()]), "{}", line.escape_ascii());
        }
    }
}
