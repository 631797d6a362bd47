//! From Python's values to keys.

use std::ops::RangeInclusive;

use bloom_core::{Binary, Encoder, Form, Key, KeyRules};
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyInt, PyString, PyTuple, PyType};
use pyo3::{PyTypeInfo, intern};

use crate::error::OrRaise;

/// The integers that are hashed as 64 bits.
const WORDS: RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

// A tuple can hold one object many times over, so a small one can stand for more than memory holds.
const MAX_TUPLE_DEPTH: usize = 32;
const MAX_TUPLE_FIELDS: usize = 10_000;
const MAX_TUPLE_BYTES: usize = 256 << 20;

/// A key up to this many bytes needs no [check for memory](Keys::ensure_room).
pub(crate) const SHORT_KEY: usize = 4096;

/// Folding the case of Unicode takes at most this many times a text's bytes. A long run of combining
/// marks comes closest.
const FOLDING_COPIES: usize = 32;

/// A run of keys of one type. Texts and integers take the library's fast paths.
#[derive(Clone, Copy)]
pub(crate) enum Keys<'a> {
    Texts(&'a [&'a [u8]]),
    Words(&'a [u64]),
    Values(&'a [Value]),
}

/// Evaluates one expression on whichever slice is in a [`Keys`].
macro_rules! with_slice {
    ($keys:expr, $slice:ident => $call:expr) => {
        match $keys {
            $crate::key::Keys::Texts($slice) => $call,
            $crate::key::Keys::Words($slice) => $call,
            $crate::key::Keys::Values($slice) => $call,
        }
    };
}
pub(crate) use with_slice;

impl Keys<'_> {
    pub(crate) fn len(self) -> usize {
        with_slice!(self, keys => keys.len())
    }

    /// The library copies a tuple to hash it, and a text too under key rules. It would end the
    /// process if that memory were refused, so this asks for as much first.
    pub(crate) fn ensure_room(self, rules: KeyRules) -> PyResult<()> {
        let has_rules = rules != KeyRules::default();
        let copied = |text: &[u8]| match rules.ignore_case && text.len() > SHORT_KEY {
            true if !text.is_ascii() => text.len().saturating_mul(FOLDING_COPIES),
            _ => text.len(),
        };
        let most = match self {
            Self::Texts(texts) if has_rules => texts.iter().map(|text| copied(text)).max(),
            Self::Values(values) => (values.iter())
                .filter(|value| has_rules || matches!(value, Value::Tuple(_)))
                .map(|value| value.sum_over_texts(&copied))
                .max(),
            _ => None,
        };
        if let Some(bytes) = most.filter(|&bytes| bytes > SHORT_KEY) {
            // Without the black box, the compiler drops an allocation that nothing uses.
            let mut room = Vec::<u8>::new();
            room.try_reserve_exact(bytes).or_raise()?;
            std::hint::black_box(room);
        }
        Ok(())
    }
}

/// Any key, in a form that needs no GIL and cannot change.
pub(crate) enum Value {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    Signed(i128),
    Unsigned(u128),
    Uuid([u8; 16]),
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
        match object.cast::<PyTuple>() {
            Ok(tuple) => TupleReader::default().read(tuple, 1),
            Err(_) => Self::scalar(object),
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

    fn scalar(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        static UUID: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = object.py();
        if object.is_instance_of::<PyString>() {
            object.extract().map(Self::Text)
        } else if let Ok(integer) = object.cast::<PyInt>() {
            Self::integer(integer)
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Ok(Self::Bytes(bytes.clone().into()))
        } else if let Ok(bytes) = object.cast::<PyByteArray>() {
            Self::scalar(&PyBytes::type_object(py).call1((bytes,))?)
        } else if object.is_instance(UUID.import(py, "uuid", "UUID")?)? {
            let number: u128 = object.getattr(intern!(py, "int"))?.extract()?;
            Ok(Self::Uuid(number.to_be_bytes()))
        } else {
            Self::scalar(&stand_in(object)?)
        }
    }

    fn integer(integer: &Bound<'_, PyInt>) -> PyResult<Self> {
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

/// Reads a tuple, and counts what it holds at every depth.
#[derive(Default)]
struct TupleReader {
    fields: usize,
    bytes: usize,
}

impl TupleReader {
    fn read(&mut self, tuple: &Bound<'_, PyTuple>, depth: usize) -> PyResult<Value> {
        self.fields += tuple.len();
        ensure_within(depth, MAX_TUPLE_DEPTH, "levels of nesting")?;
        ensure_within(self.fields, MAX_TUPLE_FIELDS, "fields")?;
        let mut values = Vec::new();
        values.try_reserve_exact(tuple.len()).or_raise()?;
        for field in tuple.iter_borrowed() {
            let value = match field.cast::<PyTuple>() {
                Ok(inner) => self.read(&inner, depth + 1)?,
                Err(_) => Value::scalar(&field)?,
            };
            if let Form::Bytes(text) = value.form() {
                self.bytes += text.len();
            }
            ensure_within(self.bytes, MAX_TUPLE_BYTES, "bytes of text")?;
            values.push(value);
        }
        Ok(Value::Tuple(values))
    }
}

fn ensure_within(count: usize, limit: usize, what: &str) -> PyResult<()> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("a tuple key may have at most {limit} {what}");
    Err(PyValueError::new_err(message))
}

/// The `int` that a NumPy integer stands for, or the `bytes` of something bytes-like.
fn stand_in<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static INDEX: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    static BYTES_OF: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    match INDEX.import(py, "operator", "index")?.call1((object,)) {
        Err(error) if error.is_instance_of::<PyTypeError>(py) => BYTES_OF
            .import(py, "bloomcore._inputs", "bytes_of")?
            .call1((object,)),
        integer => integer,
    }
}
