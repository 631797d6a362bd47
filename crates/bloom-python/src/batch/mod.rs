//! From a batch of any form to runs of keys, and from their answers to an array.

mod answers;
mod columns;
mod gather;
mod objects;
mod source;
mod step;
mod target;
mod turn;

pub(crate) use gather::Gathered;
pub(crate) use source::Batch;
pub(crate) use step::Step;
pub(crate) use target::{Action, Target};
