//! A value that Python's threads share.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::cmp;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;

/// How many [`Detached`] there are, of all values.
static ALL_DETACHED: AtomicUsize = AtomicUsize::new(0);

/// Has `fork` wait for the work that other threads do with the GIL released, and end the pool. The
/// child has none of those threads, so it would wait for them for ever.
#[cfg(unix)]
pub(crate) fn guard_forks() -> std::io::Result<()> {
    /// Python forks with the GIL held, so no more such work can start.
    extern "C" fn wait() {
        while ALL_DETACHED.load(Ordering::Acquire) != 0 {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        crate::pool::stop();
    }
    // SAFETY: The function stays valid, since Python never unloads a module's library.
    match unsafe { libc::pthread_atfork(Some(wait), None, None) } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code)),
    }
}

/// A value that the GIL guards for brief calls, and a lock guards for long ones.
///
/// Taking a lock would cost a call on one key as much as its hash and probe do. So such a call takes
/// none unless another thread is working on the value with the GIL released. No thread waits for the
/// lock while it holds the GIL, nor for the GIL while it holds the lock.
pub(crate) struct Shared<T> {
    lock: UnsafeCell<RwLock<T>>,
    /// How many [`Detached`] there are. It rises only under the GIL.
    detached: AtomicUsize,
}

// SAFETY: Other threads reach the value only through its lock, except in a brief call, which has it alone.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

impl<T: Send + Sync> Shared<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            lock: UnsafeCell::new(RwLock::new(value)),
            detached: AtomicUsize::new(0),
        }
    }

    pub(crate) fn into_inner(self) -> T {
        let lock = self.lock.into_inner();
        lock.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, which must not call Python, without releasing the GIL if it can.
    pub(crate) fn write_briefly<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> R + Send,
    ) -> R {
        match self.try_briefly_or_return(py, work) {
            Ok(result) => result,
            Err(work) => self.write(py, work),
        }
    }

    /// Like [`write_briefly`](Self::write_briefly), but does not wait for other readers.
    pub(crate) fn read_briefly<R: Send>(
        &self,
        py: Python<'_>,
        mut work: impl FnMut(&T) -> R + Send,
    ) -> R {
        (self.try_briefly(py, |value| work(value))).unwrap_or_else(|| self.read(py, work))
    }

    /// Runs `work`, which must not call Python, only if it can do so without releasing the GIL.
    #[inline(always)]
    pub(crate) fn try_briefly<R>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> R + Send,
    ) -> Option<R> {
        self.try_briefly_or_return(py, work).ok()
    }

    #[inline(always)]
    fn try_briefly_or_return<R, W>(&self, _holds_gil: Python<'_>, work: W) -> Result<R, W>
    where
        W: FnOnce(&mut T) -> R + Send,
    {
        if self.detached.load(Ordering::Acquire) != 0 {
            return Err(work);
        }
        // SAFETY: No `Detached` exists. This thread holds the GIL until `work` returns, so no other
        // can make one or be in this function.
        let lock = unsafe { &mut *self.lock.get() };
        Ok(work(lock.get_mut().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Runs `work` with the GIL released, beside other readers.
    pub(crate) fn read<R: Send>(&self, py: Python<'_>, work: impl FnOnce(&T) -> R + Send) -> R {
        let value = self.for_detaching(py);
        py.detach(move || work(&value.read()))
    }

    /// Runs `work` with the GIL released, alone.
    pub(crate) fn write<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut T) -> R + Send,
    ) -> R {
        let value = self.for_detaching(py);
        py.detach(move || work(&mut value.write()))
    }

    /// Like [`write`](Self::write), and also reads `other`, which is `None` if it is this value.
    pub(crate) fn write_beside<R: Send>(
        &self,
        py: Python<'_>,
        other: &Self,
        work: impl FnOnce(&mut T, Option<&T>) -> R + Send,
    ) -> R {
        if std::ptr::eq(self, other) {
            return self.write(py, |ours| work(ours, None));
        }
        let (ours, theirs) = (self.for_detaching(py), other.for_detaching(py));
        py.detach(move || {
            // Locks taken in one order cannot deadlock.
            if std::ptr::from_ref(self) < other {
                work(&mut ours.write(), Some(&theirs.read()))
            } else {
                let theirs = theirs.read();
                work(&mut ours.write(), Some(&theirs))
            }
        })
    }

    /// Like [`read`](Self::read), and also reads `other`.
    pub(crate) fn read_beside<R: Send>(
        &self,
        py: Python<'_>,
        other: &Self,
        work: impl FnOnce(&T, &T) -> R + Send,
    ) -> R {
        let (ours, theirs) = (self.for_detaching(py), other.for_detaching(py));
        py.detach(
            move || match std::ptr::from_ref(self).cmp(&std::ptr::from_ref(other)) {
                cmp::Ordering::Less => work(&ours.read(), &theirs.read()),
                cmp::Ordering::Equal => {
                    let both = ours.read();
                    work(&both, &both)
                }
                cmp::Ordering::Greater => {
                    let theirs = theirs.read();
                    work(&ours.read(), &theirs)
                }
            },
        )
    }

    /// A handle to move into [`Python::detach`].
    pub(crate) fn for_detaching(&self, _holds_gil: Python<'_>) -> Detached<'_, T> {
        self.detached.fetch_add(1, Ordering::Relaxed);
        ALL_DETACHED.fetch_add(1, Ordering::Relaxed);
        Detached(self)
    }
}

/// The right to lock a [`Shared`] value while the GIL is released.
pub(crate) struct Detached<'a, T>(&'a Shared<T>);

impl<T> Detached<'_, T> {
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, T> {
        self.lock().read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.lock().write().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> &RwLock<T> {
        // SAFETY: A brief call makes no exclusive reference while this handle is counted.
        unsafe { &*self.0.lock.get() }
    }
}

impl<T> Drop for Detached<'_, T> {
    fn drop(&mut self) {
        self.0.detached.fetch_sub(1, Ordering::Release);
        ALL_DETACHED.fetch_sub(1, Ordering::Release);
    }
}

/// Refuses an interpreter that runs without the GIL although this module asks for it.
pub(crate) fn ensure_gil(py: Python<'_>) -> PyResult<()> {
    match py.import("sys")?.getattr_opt("_is_gil_enabled")? {
        Some(is_enabled) if !is_enabled.call0()?.is_truthy()? => Err(PyImportError::new_err(
            "bloomcore needs the GIL; run Python without PYTHON_GIL=0 or -X gil=0",
        )),
        _ => Ok(()),
    }
}
