//! The memory for hashing a long key.
//!
//! The library copies a record to hash it, and a text too under some key rules. It would end the
//! process if that memory were refused, so as much is asked for first.

use bloom_core::KeyRules;
use pyo3::PyResult;

use crate::error::OrRaise;
use crate::value::Value;

/// A key up to this many bytes needs no check.
pub(crate) const SHORT_KEY: usize = 4096;

/// Folding the case of Unicode takes at most this many times a text's bytes. A long run of combining
/// marks comes closest.
const FOLDING_COPIES: usize = 32;

pub(crate) fn ensure_memory(bytes: usize) -> PyResult<()> {
    if bytes > SHORT_KEY {
        // Without the black box, the compiler drops an allocation that nothing uses.
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(bytes).or_raise()?;
        std::hint::black_box(room);
    }
    Ok(())
}

/// Whether a long text is copied even when it is no field of a record.
pub(crate) fn copies_texts(rules: KeyRules) -> bool {
    rules.ignore_case || rules.trim || rules.integers
}

/// The most bytes that a copy of one of `texts` takes, or a bound on that if all are short.
pub(crate) fn most_copied(texts: &[&[u8]], rules: KeyRules) -> usize {
    // Unlike a maximum, this loop is vectorised on every CPU.
    match texts.iter().fold(0, |all, text| all | text.len()) {
        bound @ ..SHORT_KEY => bound,
        _ => (texts.iter().map(|text| copied(text, rules))).fold(0, usize::max),
    }
}

/// The bytes that a copy of `text` takes.
fn copied(text: &[u8], rules: KeyRules) -> usize {
    match rules.ignore_case && text.len() > SHORT_KEY && !text.is_ascii() {
        true => text.len().saturating_mul(FOLDING_COPIES),
        false => text.len(),
    }
}

/// The bytes that are copied to hash `key`, alone or as a field.
pub(crate) fn copied_of(key: &Value, rules: KeyRules, is_field: bool) -> usize {
    match is_field || copies_texts(rules) || matches!(key, Value::Tuple(_)) {
        true => key.sum_over_texts(&|text| copied(text, rules)),
        false => 0,
    }
}
