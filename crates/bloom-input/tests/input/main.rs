//! Every case is read twice, whole and a byte at a time, so that no result depends on where a read ends.

mod any_bytes;
mod bad_rows;
mod csv;
mod encodings;
mod fields;
mod json;
mod lists;
mod packed;
mod random;
mod rewrites;

use bloom_input::{KeyChoice, Keys, Options};

use crate::any_bytes::reader;

fn choose(change: impl FnOnce(&mut KeyChoice)) -> Options {
    let mut options = Options::default();
    change(&mut options.choice);
    options
}

/// The keys, escaped and joined by `|`, or the error. The fields of a record are joined by `+`.
#[track_caller]
fn read(file: impl AsRef<[u8]>, options: &Options) -> Result<String, String> {
    let [whole, trickled] = [usize::MAX, 1].map(|step| {
        let (mut reader, mut keys) = (reader(file.as_ref(), step, options), Vec::new());
        while let Some(batch) = reader.next_batch().map_err(|error| error.to_string())? {
            match batch.keys() {
                Keys::Texts(texts) => keys.extend(texts.iter().map(|text| text.to_vec())),
                Keys::Records(records) => keys.extend(records.iter().map(|r| r.0.join(&b'+'))),
                Keys::Runs(_) => unreachable!("a reader splits no text"),
            }
        }
        Ok(keys.join(&b'|').escape_ascii().to_string())
    });
    assert_eq!(whole, trickled);
    whole
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, options: &Options, message: &str) {
    let error = read(file, options).unwrap_err();
    assert!(error.contains(message), "{error}");
}

/// The header and every row, as they are printed.
#[track_caller]
fn printed(file: impl AsRef<[u8]>, options: &Options) -> Vec<u8> {
    any_bytes::outcome(file.as_ref(), 3, options)
        .unwrap()
        .printed
}
