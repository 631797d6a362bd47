//! Arrow's two layouts of text. A damaged column is an error, and never a read out of bounds.

use std::hint::select_unpredictable;

use arrow_buffer::{ArrowNativeType, Buffer};
use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, PyResult};

use super::rows::Rows;

/// The bytes of a text that fit in its view.
const INLINE_BYTES: usize = 12;

/// Texts that lie end to end in `data`. Each runs from its row's offset to the next row's.
pub(super) fn between<'a, Offset: ArrowNativeType>(
    offsets: &[Offset],
    data: &'a [u8],
    rows: &Rows<'_>,
) -> PyResult<Vec<&'a [u8]>> {
    let mut is_sound = true;
    let mut text_of = |pair: &[Offset]| {
        let text = data.get(pair[0].as_usize()..pair[1].as_usize());
        text.unwrap_or_else(|| {
            is_sound = false;
            &[]
        })
    };
    let texts = match rows {
        // Walking the offsets takes half as long as looking up each row's two.
        Rows::All(rows) => (offsets[rows.start..=rows.end].windows(2).map(text_of)).collect(),
        Rows::Only(_) => rows.map(|row| text_of(&offsets[row..row + 2])),
    };
    is_sound.then_some(texts).ok_or_else(points_outside)
}

/// Texts whose views hold a length, and then the text itself or its place in one of the buffers.
///
/// Short and long texts come in no order, so no branch tells them apart: a long text's whole view
/// stands in for the text at first, and a second pass visits only the long ones.
pub(super) fn viewed<'a>(
    views: &'a [u8],
    buffers: &'a [Buffer],
    rows: &Rows<'_>,
) -> PyResult<Vec<&'a [u8]>> {
    let fields = |view: &[u8]| bytemuck::pod_read_unaligned::<[u32; 4]>(view).map(|n| n as usize);
    let mut texts = rows.pick(views.as_chunks::<16>().0, |view| {
        let [length, ..] = fields(view);
        let short = &view[4..][..length.min(INLINE_BYTES)];
        select_unpredictable(length <= INLINE_BYTES, short, view)
    });
    for group in texts.chunks_mut(u64::BITS as usize) {
        // Only a whole view has the bit for 16 in its length.
        let mut long = (group.iter()).rfold(0, |set, text| 2 * set + (text.len() / 16) as u64);
        while long != 0 {
            let text = &mut group[long.trailing_zeros() as usize];
            let [length, _prefix, buffer, start] = fields(text);
            let found = buffers
                .get(buffer)
                .and_then(|bytes| bytes.get(start..)?.get(..length));
            *text = found.ok_or_else(points_outside)?;
            long &= long - 1;
        }
    }
    Ok(texts)
}

pub(super) fn points_outside() -> PyErr {
    PyValueError::new_err("the Arrow column is damaged: a row points outside its data")
}
