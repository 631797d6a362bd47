//! The commonest keys, read from the interpreter's own memory.
//!
//! A call into the interpreter costs about as much as hashing a word, and a list would need four for
//! each key. So where the layout of its objects is known, they are read directly, as Cython does.

use std::slice;

use bloom_core::cpu::Cache;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyList, PyString};
use pyo3::{PyTypeInfo, ffi};

use crate::keys::Keys;
use crate::shared::Shared;

/// How many items ahead a list's objects are fetched: about a page of short texts.
const ITEMS_AHEAD: usize = 64;

/// Whether `object` is a `str` or `bytes`, and of no subclass.
#[inline(always)]
pub(crate) fn is_text(object: &Bound<'_, PyAny>) -> bool {
    PyString::is_exact_type_of(object) || PyBytes::is_exact_type_of(object)
}

/// Like `cast_exact`, which takes a reference to the type for its error.
#[inline(always)]
fn exactly<'a, 'py, T: PyTypeInfo>(object: &'a Bound<'py, PyAny>) -> Option<&'a Bound<'py, T>> {
    // SAFETY: The object is of that type.
    T::is_exact_type_of(object).then(|| unsafe { object.cast_unchecked() })
}

/// The bytes of an object that [`is_text`], unless it holds a lone surrogate.
#[inline(always)]
pub(crate) fn as_text<'a>(object: &'a Bound<'_, PyAny>) -> Option<&'a [u8]> {
    // SAFETY: The reference keeps the object alive.
    unsafe { text_of(object) }
}

/// # Safety
/// The object must outlive `'a`.
#[inline(always)]
unsafe fn text_of<'a>(object: &Bound<'_, PyAny>) -> Option<&'a [u8]> {
    let Some(text) = exactly::<PyString>(object) else {
        let bytes = exactly::<PyBytes>(object)?.as_bytes();
        // SAFETY: The bytes are constant, and last as long as their object.
        return Some(unsafe { &*std::ptr::from_ref(bytes) });
    };
    #[cfg(all(known_layout, not(Py_3_14)))]
    // SAFETY: The object is a `str`, and the letters of a compact ASCII one follow its header.
    unsafe {
        if ffi::PyUnicode_IS_COMPACT_ASCII(text.as_ptr()) != 0 {
            let header = text.as_ptr().cast::<ffi::PyASCIIObject>();
            return Some(slice::from_raw_parts(
                header.add(1).cast(),
                (*header).length as usize,
            ));
        }
    }
    // Raising can run the garbage collector, so the call gets a reference of its own.
    let (text, mut length) = (text.clone(), 0);
    // SAFETY: A `str` keeps its UTF-8 for as long as it lives.
    unsafe {
        let utf8 = ffi::PyUnicode_AsUTF8AndSize(text.as_ptr(), &mut length);
        if utf8.is_null() {
            ffi::PyErr_Clear();
            return None;
        }
        Some(slice::from_raw_parts(utf8.cast(), length as usize))
    }
}

/// An `int` that is of no subclass, if it fits `i64` or `u64`.
#[inline(always)]
pub(crate) fn as_word(object: &Bound<'_, PyAny>) -> Option<i128> {
    word_of(exactly(object)?)
}

#[cfg(known_layout)]
#[inline(always)]
fn word_of(integer: &Bound<'_, PyInt>) -> Option<i128> {
    /// The magnitude follows the tag in digits of 30 bits, the lowest first.
    #[repr(C)]
    struct Layout {
        header: ffi::PyObject,
        tag: isize,
        digits: [u32; 0],
    }
    let layout = integer.as_ptr().cast::<Layout>();
    // SAFETY: Every `int` starts so.
    let (tag, digits) = unsafe { ((*layout).tag, (&raw const (*layout).digits).cast::<u32>()) };
    let (count, is_negative) = if cfg!(Py_3_12) {
        (tag as usize >> 3, tag & 2 != 0)
    } else {
        (tag.unsigned_abs(), tag < 0)
    };
    // SAFETY: Each arm below asks only for digits under the count.
    let digit = |index| u64::from(unsafe { *digits.add(index) });
    let magnitude = if count == 1 {
        digit(0)
    } else if count == 0 {
        0
    } else {
        // Random 64-bit keys have two digits or three, so no branch tells those apart.
        let top = if count > 3 {
            u64::MAX
        } else {
            digit(count - 1) * (count as u64 - 2)
        };
        if top >> 4 != 0 {
            return None;
        }
        digit(0) | digit(1) << 30 | top << 60
    };
    // Signs may come in no order either. Below `i64::MIN`, the word comes out positive.
    let sign = u64::from(is_negative).wrapping_neg();
    let word = (magnitude ^ sign).wrapping_sub(sign);
    ((sign & !word) >> 63 == 0).then_some(i128::from(sign as i64) << 64 | i128::from(word))
}

/// Integers past `i64` are left to the general conversion.
#[cfg(not(known_layout))]
#[inline(always)]
fn word_of(integer: &Bound<'_, PyInt>) -> Option<i128> {
    let mut overflow = 0;
    // SAFETY: The object is an `int`, for which the call cannot raise.
    let word = unsafe { ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(word.into())
}

/// Refuses an interpreter whose integers [`as_word`] would misread.
pub(crate) fn check_layout(py: Python<'_>) -> PyResult<()> {
    let sample = -0x1234_5678_9abc_def0_i64;
    if as_word(sample.into_pyobject(py)?.as_any()) == Some(sample.into()) {
        return Ok(());
    }
    Err(pyo3::exceptions::PyImportError::new_err(
        "this interpreter's integers have an unusual layout; build bloomcore with the feature abi3",
    ))
}

/// Gives `work` the run of at most `limit` texts, or words, that starts at `list[start]`, and
/// returns its length. That is 0 if there is no such run, or if another thread has `target`.
pub(crate) fn feed_run<T: Send + Sync>(
    list: &Bound<'_, PyList>,
    start: usize,
    limit: usize,
    target: &Shared<T>,
    work: impl FnOnce(&mut T, &Keys<'_>) -> PyResult<()> + Send,
) -> PyResult<usize> {
    let py = list.py();
    let feed = |keys: Keys<'_>| match keys.len() {
        0 => Ok(0),
        count => target
            .try_briefly(py, |target| work(target, &keys).map(|()| count))
            .unwrap_or(Ok(0)),
    };
    #[cfg(known_layout)]
    let get_item = ffi::PyList_GET_ITEM;
    #[cfg(not(known_layout))]
    let get_item = ffi::PyList_GetItem;
    let length = list.len();
    let indices = start..length.min(start + limit);
    // SAFETY: The indices are in the list, which keeps its items while this thread holds the GIL
    // and runs no Python code. Only a text that fails to encode can run any, and that ends the call.
    let items = indices.map(|index| unsafe {
        if cfg!(known_layout) && index + ITEMS_AHEAD < length {
            let upcoming = get_item(list.as_ptr(), (index + ITEMS_AHEAD) as isize);
            // A text's flags and letters start here, often in the line after its header's.
            Cache::L1.prefetch(upcoming.wrapping_byte_add(32));
        }
        Borrowed::from_ptr_or_opt(py, get_item(list.as_ptr(), index as isize)).unwrap_unchecked()
    });

    if items.clone().next().is_some_and(|first| is_text(&first)) {
        let mut texts: Vec<&[u8]> = vec![&[]; items.len()];
        let mut count = 0;
        for (slot, item) in texts
            .iter_mut()
            .zip(items)
            .take_while(|(_, item)| is_text(item))
        {
            // SAFETY: The list keeps the item until this function returns, as said above.
            let Some(text) = (unsafe { text_of(&item) }) else {
                return Ok(0);
            };
            (*slot, count) = (text, count + 1);
        }
        texts.truncate(count);
        feed(Keys::Texts(texts))
    } else {
        let mut words = vec![0; items.len()];
        let mut count = 0;
        for (slot, item) in words.iter_mut().zip(items) {
            let Some(word) = as_word(&item) else { break };
            (*slot, count) = (word, count + 1);
        }
        feed(Keys::integers(&words[..count]))
    }
}
