//! NumPy's arrays of integers and of fixed-width text, through the buffer protocol.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

use super::cells::{Cells, Integers};
use super::column::{Column, Nulls, Values};
use crate::raw::buffer::Buffer;

/// An array whose `dtype.kind` is `i`, `u`, `S` or `U`.
pub(super) struct NumpyColumn {
    values: Buffer,
    mask: Option<Buffer>,
    kind: char,
    is_swapped: bool,
}

impl NumpyColumn {
    pub(super) fn new(array: &Bound<'_, PyAny>, mask: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let py = array.py();
        let dtype = array.getattr(intern!(py, "dtype"))?;
        let values = Buffer::strided(array)?;
        let mask = mask.map(Buffer::strided).transpose()?;
        let fits = |mask: &Buffer| mask.item_count() == values.item_count();
        if !mask.as_ref().is_none_or(fits) {
            return Err(PyValueError::new_err(
                "the mask and its array differ in length",
            ));
        }
        Ok(Self {
            values,
            mask,
            kind: dtype.getattr(intern!(py, "kind"))?.extract()?,
            is_swapped: !dtype.getattr(intern!(py, "isnative"))?.is_truthy()?,
        })
    }

    pub(super) fn is_unicode(&self) -> bool {
        self.kind == 'U'
    }

    pub(super) fn column(&self) -> Column<'_> {
        let (cells, is_swapped) = (cells_of(&self.values), self.is_swapped);
        Column {
            row_count: self.values.item_count(),
            nulls: self
                .mask
                .as_ref()
                .map(cells_of)
                .map_or(Nulls::None, Nulls::Mask),
            values: match self.kind {
                'S' => Values::Padded(cells),
                'U' => Values::Unicode { cells, is_swapped },
                kind => Values::Integers(Integers {
                    cells,
                    is_signed: kind == 'i',
                    is_swapped,
                }),
            },
        }
    }
}

fn cells_of(buffer: &Buffer) -> Cells<'_> {
    let width = buffer.item_size();
    Cells {
        bytes: buffer.bytes(),
        first: buffer.first(),
        stride: buffer.stride(),
        width,
    }
}
