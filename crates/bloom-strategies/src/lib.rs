//! Every hash strategy of the workspace, chosen by name at run time.
//!
//! ```
//! use bloom_core::HashStrategy;
//! use bloom_strategies::AnyStrategy;
//!
//! let strategy = AnyStrategy::new("murmur3", 7)?;
//! assert_eq!((strategy.name(), strategy.seed()), ("murmur3", 7));
//!
//! // A polynomial takes its base and modulus in its name.
//! assert!(AnyStrategy::new("polynomial-257-1000000007", 0)?.is_baseline());
//!
//! for entry in bloom_strategies::ALL {
//!     println!("{}: {}", entry.name(), entry.description());
//! }
//! # Ok::<(), bloom_strategies::Error>(())
//! ```

mod any;
mod entry;
mod error;
mod filter;
mod names;
mod stored;
mod table;

pub use any::AnyStrategy;
pub use entry::{Entry, Visitor};
pub use error::Error;
pub use filter::AnyFilter;
pub use stored::view;
#[cfg(any(unix, windows))]
pub use stored::{map, open, share};
pub use table::{ALL, DEFAULT};
