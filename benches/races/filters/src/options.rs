//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, builder::PossibleValuesParser};

use crate::{
    heat::{Calls, Operation, Rate},
    keys::KeySet,
    sections,
};

/// Races our filters against other libraries' and writes docs/speed.md.
///
/// Boost.Bloom takes part if BOOST_INCLUDE_DIR names Boost's headers at build time.
#[derive(Debug, Parser)]
pub struct Options {
    /// Write the page and its figures to this folder instead of docs
    #[arg(long, value_name = "FOLDER", conflicts_with = "Selection")]
    pub(crate) out: Option<PathBuf>,

    /// Use few keys and rounds: checks the race itself, and measures nothing of worth
    #[arg(long, requires = "out")]
    pub(crate) quick: bool,

    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,

    #[command(flatten)]
    selection: Option<Selection>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Print a part and write nothing (lists take commas)")]
struct Selection {
    /// Sections [default: peers]
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(sections::ALL.iter().map(|s| s.name)))]
    section: Vec<String>,

    /// Key sets
    #[arg(long, value_delimiter = ',')]
    keys: Vec<KeySet>,

    /// False-positive rates
    #[arg(long, value_delimiter = ',')]
    rate: Vec<Rate>,

    /// Operations
    #[arg(long, value_delimiter = ',')]
    op: Vec<Operation>,

    /// Contestants whose name and calls hold all the words of an item: 'lanes batch,sbbf fold'
    #[arg(long, value_delimiter = ',', value_name = "WORDS")]
    only: Vec<String>,

    /// How many turns each contestant takes
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: Option<u16>,

    /// Judge by each contestant's best turn instead of its median, for a busy machine
    #[arg(long)]
    best: bool,
}

impl Options {
    /// Whether only a part was asked for, which must not replace the page.
    pub(crate) fn is_partial(&self) -> bool {
        self.selection.is_some()
    }

    pub(crate) fn wants_section(&self, name: &str) -> bool {
        self.selection
            .as_ref()
            .is_none_or(|s| match &s.section[..] {
                [] => name == sections::ALL[0].name,
                names => names.iter().any(|wanted| wanted == name),
            })
    }

    pub(crate) fn wants_keys(&self, keys: KeySet) -> bool {
        self.allows(|s| &s.keys, |&wanted| wanted == keys)
    }

    pub(crate) fn wants_rate(&self, rate: Rate) -> bool {
        self.allows(|s| &s.rate, |&wanted| wanted == rate)
    }

    pub(crate) fn wants_operation(&self, operation: Operation) -> bool {
        self.allows(|s| &s.op, |&wanted| wanted == operation)
    }

    pub(crate) fn wants_contestant(&self, name: &str, calls: Calls) -> bool {
        let label = format!("{name} {calls}").to_lowercase();
        let occurs = |word: &str| label.contains(&word.to_lowercase());
        self.allows(|s| &s.only, |words| words.split_whitespace().all(occurs))
    }

    pub(crate) fn rounds(&self, keys: KeySet) -> usize {
        match self.selection.as_ref().and_then(|s| s.rounds) {
            Some(rounds) => rounds.into(),
            None if self.quick => 2,
            None => keys.rounds(),
        }
    }

    pub(crate) fn best_turn_only(&self) -> bool {
        self.selection.as_ref().is_some_and(|s| s.best)
    }

    /// An empty list allows everything.
    fn allows<T>(&self, list: fn(&Selection) -> &[T], matches: impl Fn(&T) -> bool) -> bool {
        let list = self.selection.as_ref().map_or(&[][..], list);
        list.is_empty() || list.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(arguments: &[&str]) -> Result<Options, clap::Error> {
        Options::try_parse_from(["race", "--bench"].iter().chain(arguments))
    }

    #[test]
    fn only_a_whole_race_may_replace_the_page() {
        assert!(!parse(&[]).unwrap().is_partial());
        assert!(parse(&["--rounds", "1"]).unwrap().is_partial());
        assert!(parse(&["--quick"]).is_err());
    }

    #[test]
    fn contestants_are_chosen_by_words_of_their_name_and_calls() {
        let options = parse(&["--only", "lanes batch,SBBF"]).unwrap();
        assert!(options.wants_contestant("Lanes", Calls::Batch));
        assert!(options.wants_contestant("sbbf-rs-safe + XXH3", Calls::Single));
        assert!(!options.wants_contestant("Lanes", Calls::Single));
    }
}
