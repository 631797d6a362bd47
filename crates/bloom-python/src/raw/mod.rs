//! What goes past PyO3 to the interpreter's C interface.
#![allow(unsafe_code)]

pub(crate) mod arrow;
pub(crate) mod buffer;
pub(crate) mod calls;
pub(crate) mod keys;
