//! What every benchmark of this workspace shares: keys, timing, charts and generated pages.
//!
//! ```
//! use bench_kit::{Table, keys, rounds, seconds};
//!
//! let numbers = keys::integers(1_000, 7);
//! let timings = rounds(5, 2, |contestant| match contestant {
//!     0 => seconds(|| numbers.iter().max()).0,
//!     _ => seconds(|| numbers.iter().min()).0,
//! });
//!
//! let mut table = Table::new(["Search", "ns per key"]);
//! for (name, timing) in ["max", "min"].into_iter().zip(timings) {
//!     table.row([name.to_owned(), format!("{:.2}", timing.median() * 1e6)]);
//! }
//! assert!(table.to_string().contains("| max"));
//! ```

pub mod chart;
pub mod keys;
mod machine;
mod markdown;
mod page;
mod timing;

pub use machine::{Machine, crate_version, level_name};
pub use markdown::{Table, bytes, escape, figure, thousands};
pub use page::{docs_dir, workspace_dir, write_page, write_section};
pub use timing::{Samples, rounds, seconds};
