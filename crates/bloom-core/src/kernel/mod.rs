//! Testing and setting one probe's bits in one block, for each layout and instruction set.
//!
//! These few functions are written on `core::arch` because the fastest forms have no portable
//! spelling, such as shifting each lane's bit to its sign and gathering the signs.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod dispatch;
#[cfg(target_arch = "x86_64")]
mod inline;
mod locate;
#[cfg(target_arch = "x86_64")]
mod locate_avx2;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
mod operations;
mod parity;
mod portable;
mod round;

pub(crate) use dispatch::{Kernels, Usual, WithKernel, WithKernels, dispatch};
pub(crate) use locate::locate;
pub(crate) use operations::Kernel;
pub(crate) use parity::{PARITY_COLUMNS, parities};
pub(crate) use round::Round;
