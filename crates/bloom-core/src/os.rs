//! The few Unix calls that the standard library lacks.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;

/// Nanoseconds on a clock that never jumps, and goes on while the machine sleeps.
#[inline]
pub(crate) fn steady_nanos() -> u64 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let clock = libc::CLOCK_BOOTTIME;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let clock = libc::CLOCK_MONOTONIC;
    let mut time = MaybeUninit::zeroed();
    // SAFETY: the pointer is to a whole `timespec`, and zeros are a valid one if the call fails.
    let (status, time) = unsafe {
        let status = libc::clock_gettime(clock, time.as_mut_ptr());
        (status, time.assume_init())
    };
    assert!(status == 0, "the system has no steady clock");
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Asks the system to write out every file and folder that has changed.
pub(crate) fn sync_everything() {
    // SAFETY: the call takes no arguments, and has no preconditions.
    unsafe { libc::sync() }
}

/// A plain `fsync`. On Apple's systems the standard library offers only `F_FULLFSYNC`.
#[cfg(target_vendor = "apple")]
pub(crate) fn fsync(file: &std::fs::File) -> std::io::Result<()> {
    use std::os::fd::AsRawFd;

    // SAFETY: the descriptor stays open while `file` is borrowed.
    match unsafe { libc::fsync(file.as_raw_fd()) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}
