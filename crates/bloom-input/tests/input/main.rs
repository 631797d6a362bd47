//! Every case is read twice, whole and a byte at a time, so that no result depends on where a read ends.

mod csv;
mod lists;
mod packed;

use std::io::{self, Cursor, Read};

use bloom_input::{Options, Reader};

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

fn reader(file: &[u8], step: usize, options: &Options) -> Reader {
    let bytes = Cursor::new(file.to_vec());
    Reader::new("in", Trickle { bytes, step }, options)
}

/// The keys, escaped and joined by `|`, or the error.
#[track_caller]
fn read(file: impl AsRef<[u8]>, options: &Options) -> Result<String, String> {
    let [whole, trickled] = [usize::MAX, 1].map(|step| {
        let keys = reader(file.as_ref(), step, options).into_keys();
        keys.map(|keys| keys.join(&b'|').escape_ascii().to_string())
            .map_err(|error| error.to_string())
    });
    assert_eq!(whole, trickled);
    whole
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, options: &Options, message: &str) {
    let error = read(file, options).unwrap_err();
    assert!(error.contains(message), "{error}");
}

/// The lines that hold a key, end to end.
fn lines(file: &str, options: &Options) -> String {
    let mut reader = reader(file.as_bytes(), 3, options);
    let mut lines = Vec::new();
    while let Some(batch) = reader.next_batch().unwrap() {
        assert!(!batch.keys().is_empty());
        lines.extend(batch.lines().flatten());
    }
    String::from_utf8(lines).unwrap()
}
