//! Races our filters against other libraries' and writes `docs/speed.md`.
//!
//! To add a contestant, implement `contestants::Filter` for it and list an `Entry` in a section.
//! To add a section, write a function that returns `Findings` and list it in `sections::ALL`.

mod contestants;
mod heat;
mod keys;
mod memory_limit;
mod options;
mod race;
mod report;
mod sections;

use std::io;

pub use options::Options;

/// Measures what `options` select, and prints it or, if they select everything, writes the page.
///
/// # Panics
/// If a contestant gives a wrong answer.
pub fn run(options: &Options) -> io::Result<()> {
    let chosen = sections::ALL
        .iter()
        .filter(|section| options.wants_section(section.name));
    let findings: Vec<_> = chosen
        .map(|section| (section.name, (section.run)(options)))
        .collect();
    if options.is_partial() {
        report::print(&findings)
    } else {
        report::write(&findings, options)
    }
}
