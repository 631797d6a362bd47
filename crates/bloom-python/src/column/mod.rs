//! Reading keys from the memory of a column, with no Python object for each row.

mod arrow;
mod numbers;
mod padded;
mod parts;
mod rows;
mod texts;
mod values;

pub(crate) use arrow::ArrowChunks;
pub(crate) use parts::read_part;
pub(crate) use values::{Column, RUN_ROWS, Run};
