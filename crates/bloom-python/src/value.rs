//! From one of Python's objects to a key.

use std::ops::RangeInclusive;

use bloom_core::{Binary, Encoder, Form, Key, Timestamp};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString, PyTuple};

use crate::error::OrRaise;
use crate::imports::imports;

/// The integers that are hashed as 64 bits.
const WORDS: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

// A tuple can hold one object many times over, so a small one can stand for more than memory holds.
const MAX_TUPLE_DEPTH: usize = 32;
const MAX_TUPLE_FIELDS: usize = 10_000;
const MAX_TUPLE_BYTES: usize = 256 << 20;

/// Any key, in a form that needs no GIL and cannot change.
pub(crate) enum Value {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    Signed(i128),
    Unsigned(u128),
    Uuid([u8; 16]),
    Time(Timestamp),
    Tuple(Vec<Value>),
}

impl Key for Value {
    fn encode(&self, fields: &mut Encoder<'_>) {
        match self {
            Self::Text(text) => str::encode(text, fields),
            Self::Bytes(bytes) => <[u8]>::encode(bytes, fields),
            Self::Signed(integer) => integer.encode(fields),
            Self::Unsigned(integer) => integer.encode(fields),
            Self::Uuid(bytes) => Binary(bytes).encode(fields),
            Self::Time(time) => time.encode(fields),
            Self::Tuple(values) => values.encode(fields),
        }
    }

    /// From this the filter records which types of key it holds.
    #[inline]
    fn form(&self) -> Form<'_> {
        match self {
            Self::Text(text) => Form::Bytes(text.as_bytes()),
            Self::Bytes(bytes) => Form::Bytes(bytes),
            Self::Uuid(bytes) => Form::Binary(bytes),
            &Self::Signed(integer) if WORDS.contains(&integer) => Form::Word(integer as u64),
            _ => Form::Encoded,
        }
    }
}

impl Value {
    pub(crate) fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::or_null(object)?.ok_or_else(|| {
            PyTypeError::new_err(
                "None, NaN or NaT marks a null, which cannot be a key or a field of one; leave it \
                 out, or pass a column, whose nulls are skipped",
            )
        })
    }

    /// `None` for a null, and for a tuple that holds one.
    pub(crate) fn or_null(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        Reader::default().read(object, 1)
    }

    /// How many columns a frame with this key has.
    pub(crate) fn field_count(&self) -> usize {
        match self {
            Self::Tuple(fields) => fields.len(),
            _ => 1,
        }
    }

    /// The sum of `measure` over the texts that this holds, at any depth.
    pub(crate) fn sum_over_texts(&self, measure: &impl Fn(&[u8]) -> usize) -> usize {
        match (self, self.form()) {
            (Self::Tuple(fields), _) => (fields.iter().map(|field| field.sum_over_texts(measure)))
                .fold(0, usize::saturating_add),
            (_, Form::Bytes(text)) => measure(text),
            _ => 0,
        }
    }

    fn integer(integer: &Bound<'_, PyAny>) -> PyResult<Self> {
        let word = integer.extract::<i64>().map(i128::from);
        let signed = word.or_else(|_| integer.extract()).map(Self::Signed);
        let either = signed.or_else(|_| integer.extract().map(Self::Unsigned));
        either.map_err(|_| {
            PyOverflowError::new_err(
                "an int key must fit 128 bits; use str(key) or key.to_bytes() for larger ones",
            )
        })
    }
}

/// Reads a key, and counts what its tuples hold at every depth.
#[derive(Default)]
struct Reader {
    fields: usize,
    bytes: usize,
}

impl Reader {
    fn read(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Option<Value>> {
        let py = object.py();
        let imports = imports();
        let value = if object.is_instance_of::<PyString>() {
            Value::Text(object.extract()?)
        } else if object.is_instance_of::<PyInt>() {
            Value::integer(object)?
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Value::Bytes(bytes.clone().into())
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            return self.tuple(tuple, depth);
        } else if object.is_none() || object.cast::<PyFloat>().is_ok_and(|n| n.value().is_nan()) {
            return Ok(None);
        } else if object.is_instance(imports.uuid.bind(py))? {
            let number: u128 = object.getattr(&imports.int)?.extract()?;
            Value::Uuid(number.to_be_bytes())
        } else if object.get_type().is(&imports.instant) {
            Value::Time(Timestamp::from_nanos(object.getattr("nanos")?.extract()?))
        } else {
            let stand_in = match imports.index.call1(py, (object,)) {
                Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                    imports.stand_in.call1(py, (object,))
                }
                integer => integer,
            };
            return self.read(stand_in?.bind(py), depth);
        };
        Ok(Some(value))
    }

    fn tuple(&mut self, tuple: &Bound<'_, PyTuple>, depth: usize) -> PyResult<Option<Value>> {
        self.fields += tuple.len();
        ensure_within(depth, MAX_TUPLE_DEPTH, "levels of nesting")?;
        ensure_within(self.fields, MAX_TUPLE_FIELDS, "fields")?;
        let mut values = Vec::new();
        values.try_reserve_exact(tuple.len()).or_raise()?;
        for field in tuple.iter_borrowed() {
            let Some(value) = self.read(&field, depth + 1)? else {
                return Ok(None);
            };
            if let Form::Bytes(text) = value.form() {
                self.bytes += text.len();
            }
            ensure_within(self.bytes, MAX_TUPLE_BYTES, "bytes of text")?;
            values.push(value);
        }
        Ok(Some(Value::Tuple(values)))
    }
}

fn ensure_within(count: usize, limit: usize, what: &str) -> PyResult<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("a tuple key may have at most {limit} {what}");
    Err(PyValueError::new_err(message))
}
