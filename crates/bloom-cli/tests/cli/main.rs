//! Tests through the real binary.

mod add;
mod build;
mod check;
mod copy;
mod dedup;
mod inspect;
mod keys;
mod kinds;
mod merge;
mod overlap;
mod redis;
mod shards;
mod shell;
mod state;
