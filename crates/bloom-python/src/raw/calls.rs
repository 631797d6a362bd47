//! `add` and `in` as bare C functions.
//!
//! PyO3's entry into a method takes longer than the hash and the probe together, and the interpreter
//! has a short cut only for a method of one argument that the object's own class defines.

use std::ffi::{c_int, c_long};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bloom_core::{Insert, Key};
use pyo3::exceptions::PySystemError;
use pyo3::prelude::*;
use pyo3::{PyClass, ffi};

use super::keys::{as_text, as_word};
use crate::backend::Backend;
use crate::bits::Bits;
use crate::filter::Filter;
use crate::memory::SHORT_KEY;
use crate::mutable::MutableFilter;

/// What a call does with one key. A closure could not take keys of several types.
trait Verb {
    /// For a key that needs no check and no conversion. `None` if the call failed.
    fn as_given<K: Key + ?Sized>(bits: &mut Bits, key: &K) -> Option<bool>;

    fn in_general(filter: &Filter, key: &Bound<'_, PyAny>) -> PyResult<bool>;
}

struct Add;

impl Verb for Add {
    #[inline(always)]
    fn as_given<K: Key + ?Sized>(bits: &mut Bits, key: &K) -> Option<bool> {
        bits.insert(key).ok()
    }

    fn in_general(filter: &Filter, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        filter.change(key, Backend::add)
    }
}

/// Gives the class `T` its own `add`, which does what the inherited one does.
pub(crate) fn speed_up_add<T: PyClass<BaseType = MutableFilter>>(py: Python<'_>) -> PyResult<()> {
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: c"add".as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: add },
        ml_flags: ffi::METH_O,
        ml_doc: c"add($self, key, /)\n--\n\nAdd `key`. Return True if it was certainly new, and False if it was probably there.".as_ptr(),
    }));
    let class = py.get_type::<T>();
    // SAFETY: The definition lives for ever, and the call gives a new reference or an error.
    let method = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyDescr_NewMethod(class.as_type_ptr(), definition))
    };
    class.setattr("add", method?)
}

/// Replaces the slot behind `in` for the class `T` by one that does the same.
#[cfg_attr(not(known_layout), allow(unused_variables))]
pub(crate) fn speed_up_in<T: PyClass>(py: Python<'_>) {
    #[cfg(known_layout)]
    {
        let class = py.get_type::<T>();
        assert!(class.is_subclass_of::<Filter>().unwrap_or(false));
        // SAFETY: A class on the heap has its own table of slots, which the GIL guards.
        unsafe { (*(*class.as_type_ptr()).tp_as_sequence).sq_contains = Some(contains) };
    }
}

#[cfg(known_layout)]
unsafe extern "C" fn contains(this: *mut ffi::PyObject, key: *mut ffi::PyObject) -> c_int {
    struct Contains;

    impl Verb for Contains {
        #[inline(always)]
        fn as_given<K: Key + ?Sized>(bits: &mut Bits, key: &K) -> Option<bool> {
            bloom_core::Contains::contains(bits, key).ok()
        }

        fn in_general(filter: &Filter, key: &Bound<'_, PyAny>) -> PyResult<bool> {
            filter.__contains__(key)
        }
    }
    // SAFETY: The interpreter calls the slot on instances of a subclass of `Filter`.
    let (filter, key) = unsafe { borrow(this, key) };
    answer::<Contains>(filter.get(), &key)
}

unsafe extern "C" fn add(this: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: The method's descriptor lets only instances of its class through.
    let (filter, key) = unsafe { borrow(this, key) };
    match answer::<Add>(filter.get(), &key) {
        FAILED => std::ptr::null_mut(),
        // SAFETY: This thread holds the GIL.
        was_new => unsafe { ffi::PyBool_FromLong(c_long::from(was_new)) },
    }
}

/// What the C interface returns in place of a truth value once an exception is set.
const FAILED: c_int = -1;

/// # Safety
/// For all of `'a` the thread must hold the GIL, `this` must be a [`Filter`], and `key` a live object.
#[inline(always)]
unsafe fn borrow<'a>(
    this: *mut ffi::PyObject,
    key: *mut ffi::PyObject,
) -> (Borrowed<'a, 'a, Filter>, Borrowed<'a, 'a, PyAny>) {
    // SAFETY: The caller promises all three.
    unsafe {
        let py = Python::assume_attached();
        let borrow = |object| Borrowed::from_ptr_or_opt(py, object).unwrap_unchecked();
        (borrow(this).cast_unchecked(), borrow(key))
    }
}

#[inline(always)]
fn answer<V: Verb>(filter: &Filter, key: &Bound<'_, PyAny>) -> c_int {
    let py = key.py();
    let attempt = || {
        let backend = &filter.backend;
        let answer = if let Some(text) = as_text(key).filter(|text| text.len() <= SHORT_KEY) {
            backend.try_briefly(
                py,
                #[inline(always)]
                |backend| V::as_given(backend.taking_as_given(text)?, text),
            )
        } else if let Some(word) = as_word(key).map(|word| word as u64) {
            backend.try_briefly(
                py,
                #[inline(always)]
                |backend| V::as_given(backend.taking_as_given(&word)?, &word),
            )
        } else {
            None
        };
        answer
            .flatten()
            .map_or_else(|| answer_any::<V>(filter, key), c_int::from)
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
        PySystemError::new_err("bloomcore failed internally").restore(py);
        FAILED
    })
}

/// Takes other keys, waits for other threads, and raises errors. A call that failed changed nothing.
#[inline(never)]
fn answer_any<V: Verb>(filter: &Filter, key: &Bound<'_, PyAny>) -> c_int {
    let attempt = |py: Python<'_>| match V::in_general(filter, key) {
        Ok(answer) => answer.into(),
        Err(error) => {
            error.restore(py);
            FAILED
        }
    };
    // Until PyO3 knows that the thread is attached, it puts off freeing the objects that it drops.
    // SAFETY: This thread holds the GIL. The checked form would panic while the interpreter exits.
    unsafe { Python::attach_unchecked(attempt) }
}
