//! Tests through the real binary.

mod add;
mod build;
mod check;
mod dedup;
mod inspect;
mod kinds;
mod merge;
mod shell;
