//! Reading keys from the memory of a NumPy or Arrow column, which needs no GIL.

use std::hint::select_unpredictable;
use std::ops::Range;

use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, PyResult};

use super::Sink;
use super::cells::{Cells, Integers, Rows};
use super::padded::{narrowed, push_utf8, unpadded};
use crate::key::{Keys, Value};

/// Enough rows to hide the cost of a lock and of the library's start on a batch, and few enough
/// for their slices to stay in the cache.
const RUN_ROWS: usize = 4096;

/// Runs of wide cells are cut to about this size.
const RUN_BYTES: usize = 256 << 10;

/// The bytes of a text that fit in its view.
const INLINE_BYTES: usize = 12;

/// A column, or one chunk of it.
pub(super) struct Column<'a> {
    pub(super) row_count: usize,
    pub(super) nulls: Nulls<'a>,
    pub(super) values: Values<'a>,
}

/// Which rows hold no key.
pub(super) enum Nulls<'a> {
    None,
    /// Arrow's bitmap, in which a null's bit is clear.
    Validity {
        bits: &'a [u8],
        first: usize,
    },
    /// NumPy's mask, in which a null's byte is set.
    Mask(Cells<'a>),
}

/// How the keys are laid out.
pub(super) enum Values<'a> {
    /// Every row is null.
    None,
    Integers(Integers<'a>),
    /// Bytes that fill their cells.
    Fixed(Cells<'a>),
    Uuids(Cells<'a>),
    /// Bytes padded with zeros.
    Padded(Cells<'a>),
    /// UTF-32 padded with zeros.
    Unicode {
        cells: Cells<'a>,
        is_swapped: bool,
    },
    /// Texts end to end in `data`. Each runs from its row's offset to the next row's.
    Offsets {
        offsets: Cells<'a>,
        data: &'a [u8],
    },
    /// Arrow's views: a length, and then the text itself or its place in one of the buffers.
    Views {
        views: Cells<'a>,
        buffers: Vec<&'a [u8]>,
    },
    /// The number of each row's key in another column.
    Dictionary {
        indices: Integers<'a>,
        entries: Box<Column<'a>>,
    },
}

impl Column<'_> {
    /// The rows, cut into runs to [`feed`](Self::feed).
    pub(super) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let step = (RUN_BYTES / self.values.width().max(1)).clamp(1, RUN_ROWS);
        let starts = (0..self.row_count).step_by(step);
        starts.map(move |start| start..self.row_count.min(start + step))
    }

    /// Gives `sink` the keys of `rows`, and leaves the answers of nulls as they are.
    pub(super) fn feed(
        &self,
        rows: Range<usize>,
        answers: &mut [bool],
        sink: Sink<'_>,
    ) -> PyResult<()> {
        match (&self.nulls, &self.values) {
            (Nulls::None, Values::Integers(integers)) => match integers.in_place(&rows) {
                Some(words) => sink(Keys::Words(words), answers),
                None => sink(Keys::Words(&integers.widen(rows)), answers),
            },
            (
                Nulls::None,
                Values::Unicode {
                    cells,
                    is_swapped: false,
                },
            ) => match cells.adjoining(&rows).and_then(narrowed) {
                Some(ascii) => {
                    let cells = Cells::packed(&ascii, cells.width / 4);
                    Values::Padded(cells).feed(0..rows.len(), answers, sink)
                }
                None => self.feed_rows(rows, answers, sink),
            },
            // Walking the offsets takes half as long as looking up each row's two.
            (Nulls::None, Values::Offsets { offsets, data }) => {
                let bytes = offsets
                    .adjoining(&(rows.start..rows.end + 1))
                    .unwrap_or_default();
                let texts = match offsets.width {
                    4 => between(bytes, data, |offset| u32::from_ne_bytes(offset) as usize),
                    _ => between(bytes, data, |offset| u64::from_ne_bytes(offset) as usize),
                };
                sink(Keys::Texts(&texts?), answers)
            }
            (Nulls::None, Values::Views { views, buffers }) => {
                let (views, _) = views.adjoining(&rows).unwrap_or_default().as_chunks();
                sink(Keys::Texts(&viewed(views.iter(), buffers)?), answers)
            }
            _ => self.feed_rows(rows, answers, sink),
        }
    }

    fn feed_rows(&self, rows: impl Rows, answers: &mut [bool], sink: Sink<'_>) -> PyResult<()> {
        let (places, rows) = match self.nulls {
            Nulls::None => return self.values.feed(rows, answers, sink),
            Nulls::Validity { bits, first } => select(rows, |row| {
                let bit = first + row;
                bits[bit / 8] >> (bit % 8) & 1 == 1
            }),
            Nulls::Mask(mask) => select(rows, |row| mask.array(row) == &[0]),
        };
        let mut found = vec![false; rows.len()];
        self.values.feed(rows.into_iter(), &mut found, sink)?;
        for (place, found) in places.into_iter().zip(found) {
            answers[place] = found;
        }
        Ok(())
    }
}

/// The rows to keep, after their places among `rows`. It has no branch to mispredict.
fn select(rows: impl Rows, is_kept: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<usize>) {
    let (mut places, mut kept) = (vec![0; rows.len()], vec![0; rows.len()]);
    let mut count = 0;
    for (place, row) in rows.enumerate() {
        (places[count], kept[count]) = (place, row);
        count += usize::from(is_kept(row));
    }
    places.truncate(count);
    kept.truncate(count);
    (places, kept)
}

impl Values<'_> {
    fn width(&self) -> usize {
        match self {
            Self::Fixed(cells) | Self::Padded(cells) | Self::Unicode { cells, .. } => cells.width,
            _ => 0,
        }
    }

    fn feed(&self, rows: impl Rows, answers: &mut [bool], sink: Sink<'_>) -> PyResult<()> {
        let mut give = |keys: Keys<'_>| sink(keys, answers);
        match self {
            Self::None => Ok(()),
            Self::Integers(integers) => give(Keys::Words(&integers.gather(rows))),
            Self::Fixed(cells) => give(Keys::Texts(&texts(rows, |row| Some(cells.get(row)))?)),
            Self::Uuids(cells) => {
                let uuids: Vec<_> = rows.map(|row| Value::Uuid(*cells.array(row))).collect();
                give(Keys::Values(&uuids))
            }
            Self::Padded(cells) => {
                let text_of = |row| Some(unpadded(cells.get(row)));
                give(Keys::Texts(&texts(rows, text_of)?))
            }
            &Self::Unicode { cells, is_swapped } => feed_unicode(cells, is_swapped, rows, give),
            Self::Offsets { offsets, data } if offsets.width == 4 => {
                let offset = |row| u32::from_ne_bytes(*offsets.array(row)) as usize;
                let text_of = |row| data.get(offset(row)..offset(row + 1));
                give(Keys::Texts(&texts(rows, text_of)?))
            }
            Self::Offsets { offsets, data } => {
                let offset = |row| u64::from_ne_bytes(*offsets.array(row)) as usize;
                let text_of = |row| data.get(offset(row)..offset(row + 1));
                give(Keys::Texts(&texts(rows, text_of)?))
            }
            Self::Views { views, buffers } => give(Keys::Texts(&viewed(
                rows.map(|row| views.array(row)),
                buffers,
            )?)),
            Self::Dictionary { indices, entries } => {
                let indices = indices.gather(rows);
                if indices.iter().any(|&row| row >= entries.row_count as u64) {
                    return Err(points_outside());
                }
                let rows: Vec<_> = indices.into_iter().map(|row| row as usize).collect();
                entries.feed_rows(rows.into_iter(), answers, sink)
            }
        }
    }
}

/// The text of each row, or an error if one has none.
#[inline(always)]
fn texts<'a, R>(
    rows: impl ExactSizeIterator<Item = R>,
    text_of: impl Fn(R) -> Option<&'a [u8]>,
) -> PyResult<Vec<&'a [u8]>> {
    let mut is_sound = true;
    let texts = rows.map(|row| {
        text_of(row).unwrap_or_else(|| {
            is_sound = false;
            &[]
        })
    });
    let texts = texts.collect();
    if is_sound {
        Ok(texts)
    } else {
        Err(points_outside())
    }
}

/// The texts between each of the `offsets` and the next.
fn between<'a, const N: usize>(
    offsets: &[u8],
    data: &'a [u8],
    read: impl Fn([u8; N]) -> usize,
) -> PyResult<Vec<&'a [u8]>> {
    let pairs = offsets.as_chunks().0.windows(2);
    texts(pairs, |pair| data.get(read(pair[0])..read(pair[1])))
}

/// The texts of Arrow's views. Short and long ones come in no order, so no branch tells them apart:
/// a long text's whole view stands in for it at first, and a second pass visits only those.
fn viewed<'a>(
    views: impl Iterator<Item = &'a [u8; 16]>,
    buffers: &[&'a [u8]],
) -> PyResult<Vec<&'a [u8]>> {
    let fields = |view: &[u8]| bytemuck::pod_read_unaligned::<[u32; 4]>(view).map(|n| n as usize);
    let short_or_view = |view: &'a [u8; 16]| {
        let [length, ..] = fields(view);
        let short = &view[4..][..length.min(INLINE_BYTES)];
        select_unpredictable(length <= INLINE_BYTES, short, view)
    };
    let mut texts: Vec<_> = views.map(short_or_view).collect();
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

fn feed_unicode(
    cells: Cells<'_>,
    is_swapped: bool,
    rows: impl Rows,
    give: impl FnOnce(Keys<'_>) -> PyResult<()>,
) -> PyResult<()> {
    let (mut utf8, mut ends) = (String::new(), vec![0]);
    for row in rows {
        push_utf8(cells.get(row), is_swapped, &mut utf8)?;
        ends.push(utf8.len());
    }
    let text_of = |row: usize| Some(&utf8.as_bytes()[ends[row]..ends[row + 1]]);
    give(Keys::Texts(&texts(0..ends.len() - 1, text_of)?))
}

fn points_outside() -> PyErr {
    PyValueError::new_err("the Arrow column is damaged: a row points outside its data")
}
