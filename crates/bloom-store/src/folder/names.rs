//! From a filter's name to its file's, and back.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use twox_hash::XxHash3_128;

use crate::Name;

pub(super) const EXTENSION: &str = ".bloom";

/// Leaves room for suffixes within the usual limit of 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// A file name that no other name gives, even where case is ignored, and that is never hidden or a path.
///
/// A name that is empty or too long is replaced by its hash, and then only the manifest has the name.
/// `taken` has the names of the existing files, in lower case.
pub(super) fn file_of(name: &[u8], taken: &HashSet<String>) -> String {
    let mut stem = String::new();
    for &byte in name {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' => stem.push(byte.into()),
            b'.' if !stem.is_empty() => stem.push('.'),
            _ => stem += percent_encoding::percent_encode_byte(byte),
        }
    }
    if stem.is_empty() || stem.len() > MAX_STEM_BYTES {
        stem = format!("~{:032x}", XxHash3_128::oneshot(name));
    }
    let mut file = stem + EXTENSION;
    let is_taken = |file: &str| taken.contains(&file.to_lowercase());
    // If a user has added `Users.bloom`, the filter `users` is saved as `%75sers.bloom`.
    if is_taken(&file)
        && let Some(letter) = name
            .first()
            .filter(|byte| file.as_bytes()[0] == **byte && !b"%~".contains(byte))
    {
        file.replace_range(..1, percent_encoding::percent_encode_byte(*letter));
    }
    // Even a hashed name can be taken, by a file that was restored without its manifest.
    while is_taken(&file) {
        file.insert(0, '~');
    }
    file
}

pub(super) fn name_of(file: &str) -> Name {
    percent_decode_str(file.strip_suffix(EXTENSION).unwrap_or(file)).collect()
}
