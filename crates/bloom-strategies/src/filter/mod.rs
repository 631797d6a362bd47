//! A filter whose kind and strategy are known only at run time.

mod change;
mod kinds;
mod room;

pub use kinds::AnyFilter;
