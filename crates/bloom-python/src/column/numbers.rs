//! Columns of integers and of decimals.

use std::borrow::Cow;

use arrow_buffer::{Buffer, i256};
use pyo3::PyResult;
use pyo3::exceptions::{PyOverflowError, PyValueError};

use super::rows::Rows;
use crate::keys::Keys;

/// Integers of 1, 2, 4 or 8 bytes.
pub(super) struct Integers {
    pub(super) cells: Buffer,
    pub(super) width: usize,
    pub(super) is_signed: bool,
}

impl Integers {
    pub(super) fn keys(&self, rows: &Rows<'_>) -> Keys<'_> {
        match self.read(rows) {
            words if !self.is_signed => Keys::Unsigned(words),
            Cow::Borrowed(words) => Keys::Signed(Cow::Borrowed(bytemuck::cast_slice(words))),
            Cow::Owned(words) => Keys::Signed(Cow::Owned(bytemuck::cast_vec(words))),
        }
    }

    /// The integers of `rows`, each widened to 64 bits.
    pub(super) fn read(&self, rows: &Rows<'_>) -> Cow<'_, [u64]> {
        let cells = &self.cells;
        Cow::Owned(match (self.width, self.is_signed, rows) {
            (1, true, _) => rows.pick(cells.typed_data::<i8>(), |&cell| cell as u64),
            (2, true, _) => rows.pick(cells.typed_data::<i16>(), |&cell| cell as u64),
            (4, true, _) => rows.pick(cells.typed_data::<i32>(), |&cell| cell as u64),
            (1, false, _) => rows.pick(cells.typed_data::<u8>(), |&cell| cell.into()),
            (2, false, _) => rows.pick(cells.typed_data::<u16>(), |&cell| cell.into()),
            (4, false, _) => rows.pick(cells.typed_data::<u32>(), |&cell| cell.into()),
            (_, _, Rows::All(rows)) => return Cow::Borrowed(&cells.typed_data()[rows.clone()]),
            (_, _, Rows::Only(_)) => rows.pick(cells.typed_data(), |&cell| cell),
        })
    }
}

/// Integers of 4, 8, 16 or 32 bytes, each to be divided by ten to the power of `scale`.
pub(super) struct Decimals {
    pub(super) cells: Buffer,
    pub(super) width: usize,
    pub(super) scale: i8,
}

impl Decimals {
    /// The numbers of `rows` as integers, or an error if one is not whole.
    pub(super) fn read(&self, rows: &Rows<'_>) -> PyResult<Keys<'static>> {
        let cells = &self.cells;
        let unscaled = match self.width {
            4 => rows.pick(cells.typed_data::<i32>(), |&cell| i256::from(cell)),
            8 => rows.pick(cells.typed_data::<i64>(), |&cell| i256::from(cell)),
            16 => rows.pick(cells.typed_data(), |&cell| i256::from_i128(cell)),
            _ => rows.pick(cells.typed_data(), |&cell| cell),
        };
        let too_large = || {
            PyOverflowError::new_err("a decimal key must fit 128 bits; cast the column to strings")
        };
        let unit = i256::from(10).checked_pow(self.scale.unsigned_abs().into());
        let unit = unit.ok_or_else(too_large)?;
        let mut integers = Vec::with_capacity(unscaled.len());
        for number in unscaled {
            let integer = match self.scale {
                0 => Some(number),
                ..0 => number.checked_mul(unit),
                _ if number % unit == i256::ZERO => Some(number / unit),
                _ => {
                    return Err(PyValueError::new_err(
                        "a decimal is a key only if it is whole; cast the column to strings",
                    ));
                }
            };
            integers.push(integer.and_then(i256::to_i128).ok_or_else(too_large)?);
        }
        Ok(Keys::integers(&integers))
    }
}
