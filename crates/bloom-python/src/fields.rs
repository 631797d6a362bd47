//! Refusing keys that have other fields than a filter's, since all of them would be absent.

use bloom_core::KeySource;
use pyo3::PyResult;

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
