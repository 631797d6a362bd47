//! Refusing keys that have other fields or types than a filter's, since all of them would be absent.

use bloom_core::{KeySource, KeyTypes};
use pyo3::PyResult;
use pyo3::exceptions::PyTypeError;

use crate::bits::Bits;
use crate::error::OrRaise;

/// For keys whose fields have no names: single values, and tuples.
pub(crate) fn ensure_field_count(stored: &KeySource, count: usize) -> PyResult<()> {
    if !stored.is_known() || stored.field_count() == Some(count) {
        return Ok(());
    }
    let given = match count {
        1 => KeySource::lines(),
        _ => KeySource::records(count),
    };
    stored.ensure_accepts(&given).or_raise()
}

pub(crate) fn ensure_frame_fits(bits: &Bits, frame: &KeySource) -> PyResult<()> {
    let mut stored = bits.digester().source();
    if !bits.is_empty() {
        stored = stored.or_implied_by(bits.key_types());
    }
    stored.ensure_accepts(frame).or_raise()
}

/// The command stores a column of dates as text, which has too many spellings to match a time.
/// A filter notes a time as a key of unknown type.
pub(crate) fn ensure_may_hold_times(held: KeyTypes) -> PyResult<()> {
    match held.text && !held.unknown {
        true => Err(PyTypeError::new_err(
            "the filter holds text and no dates or times, so all of these would be absent; read \
             the column as strings",
        )),
        false => Ok(()),
    }
}
