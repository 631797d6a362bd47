//! Choosing the rows of a race, and writing its tables.

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use bench_kit::{
    Machine, Table, docs_dir, escape, figure, workspace_dir, write_page, write_section,
};
use tempfile::TempDir;

use crate::{Outcome, Row, Side};

/// Times this workspace beside its peers. Full tables go to target/races.
#[derive(clap::Parser)]
pub struct Options {
    /// The race to run
    pub race: String,
    /// Only the rows whose titles have all of these words; commas separate alternatives
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Only the contestants whose names match, in the same way
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    pub who: Vec<String>,
    /// How many turns each contestant gets, in place of each row's own number
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    pub rounds: Option<u16>,
    /// Compare best turns in place of medians, for a busy machine
    #[arg(long, conflicts_with = "write")]
    pub best: bool,
    /// Small inputs and one round, to show that everything runs
    #[arg(long, conflicts_with = "rounds")]
    pub quick: bool,
    /// Fill the race's regions of docs/speed.md
    #[arg(long, conflicts_with_all = ["only", "who"])]
    pub write: bool,
}

/// One race under way.
pub struct Race<'a> {
    name: &'static str,
    /// What the user asked for.
    pub options: &'a Options,
    /// The rows that have been timed.
    pub outcomes: Vec<Outcome>,
}

impl<'a> Race<'a> {
    pub(crate) fn new(name: &'static str, options: &'a Options) -> Self {
        Self {
            name,
            options,
            outcomes: Vec::new(),
        }
    }

    /// Whether a row with this title would run. Ask before a costly preparation.
    pub fn wants(&self, title: &str) -> bool {
        matches(title, &self.options.only)
    }

    /// Whether a contestant with this name would take part.
    pub fn admits(&self, name: &str) -> bool {
        matches(name, &self.options.who)
    }

    /// The size of an input: `full`, or `quick` in a quick run.
    pub fn size<T>(&self, full: T, quick: T) -> T {
        if self.options.quick { quick } else { full }
    }

    /// How many rounds a row gets that asks for `usual`.
    pub fn rounds(&self, usual: usize) -> usize {
        self.options.rounds.map_or(self.size(usual, 1), usize::from)
    }

    /// Times and prints `row`, if it is wanted.
    ///
    /// # Errors
    /// The first error of a contestant.
    pub fn time(&mut self, mut row: Row<'_>) -> Result<()> {
        row.retain(|line| self.admits(&line.name));
        if self.wants(&row.outcome.title) && !row.outcome.lines.is_empty() {
            row.rounds = self.rounds(row.rounds);
            let mut outcome = row.measure()?;
            print!("{outcome}");
            for line in outcome.lines.iter_mut().filter(|_| self.options.best) {
                line.costs.0 = vec![line.costs.best()];
            }
            self.outcomes.push(outcome);
        }
        Ok(())
    }

    /// A temporary folder on disk. The system's own may be in memory, where a sync costs nothing.
    ///
    /// # Errors
    /// If it cannot be made.
    pub fn scratch(&self) -> Result<TempDir> {
        fs::create_dir_all(output_dir())?;
        Ok(tempfile::tempdir_in(output_dir())?)
    }

    /// Prints `text`, and with `--write` puts it in this region of the page.
    ///
    /// # Errors
    /// If the page cannot be written, or has no such region.
    pub fn publish(&self, region: &str, text: &str) -> Result<()> {
        println!("\n{text}");
        if self.options.write {
            write_section(docs_dir().join("speed.md"), region, text)?;
        }
        Ok(())
    }

    pub(crate) fn finish(&self) -> Result<()> {
        ensure!(
            !self.outcomes.is_empty(),
            "nothing matches --only and --who"
        );
        let machine = Machine::detect();
        let full = format!("{machine}.\n\n{}", self.full_table());
        write_page(output_dir().join(self.name).with_extension("md"), &full)?;
        let headlines = self.headline_table(&machine);
        if !headlines.is_empty() {
            self.publish(self.name, &headlines.to_string())?;
        }
        Ok(())
    }

    fn headline_table(&self, machine: &Machine) -> Table {
        let work = format!("On {}", escape(&machine.cpu));
        let mut table = Table::new([&work, "Ours", "Beside", "Ratio"]);
        for outcome in self.outcomes.iter().filter(|outcome| outcome.is_headline) {
            let Some(ours) = outcome.lines.iter().find(|line| line.side == Side::Ours) else {
                continue;
            };
            let cost = format!("{} {}", figure(ours.costs.median()), outcome.unit);
            let peer = outcome.fastest(|line| line.side == Side::Peer).map(|peer| {
                let ratio = peer.costs.median() / ours.costs.median();
                [peer.name.clone(), ratio_text(ratio)]
            });
            let start = [outcome.title.clone(), cost];
            table.row(start.into_iter().chain(peer.unwrap_or_default()));
        }
        table
    }

    fn full_table(&self) -> Table {
        let mut table = Table::new(["Work", "Who", "Median", "Best", "Unit", "Spread", "Note"]);
        for outcome in &self.outcomes {
            for line in &outcome.lines {
                let [median, best] = [line.costs.median(), line.costs.best()].map(figure);
                let spread = format!("{:.0}%", 100.0 * line.costs.spread());
                let (work, unit) = (&outcome.title, outcome.unit);
                table.row([work, &line.name, &median, &best, unit, &spread, &line.note]);
            }
        }
        table
    }
}

/// The other side's cost over ours. A loss is in bold.
pub(crate) fn ratio_text(ratio: f64) -> String {
    match ratio {
        ..0.995 => format!("**{}**", figure(ratio)),
        _ => figure(ratio),
    }
}

/// Whether `text` has all the words of one of the `alternatives`, if there are any.
fn matches(text: &str, alternatives: &[String]) -> bool {
    let text = text.to_lowercase();
    let has = |word: &str| text.contains(&word.to_lowercase());
    let has_all = |words: &String| words.split_whitespace().all(has);
    alternatives.is_empty() || alternatives.iter().any(has_all)
}

fn output_dir() -> PathBuf {
    workspace_dir().join("target/races")
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[test]
    fn the_page_compares_our_first_contestant_with_the_fastest_peer() -> Result<()> {
        let options = Options::parse_from(["races", "test", "--only", "BUILD small,check"]);
        let mut race = Race::new("test", &options);
        for title in ["Build, small", "Build, large"] {
            let row = Row::new(title, "ms").headline(true);
            let row = row.ours("default", || Ok(2.0)).ours("tuned", || Ok(1.0));
            race.time(row.peer("slow", || Ok(9.0)).peer("fast", || Ok(3.0)))?;
        }
        let table = race.headline_table(&Machine::detect()).to_string();
        let rows: Vec<_> = table
            .lines()
            .skip(2)
            .map(|row| row.replace(' ', ""))
            .collect();
        assert_eq!(rows, ["|Build,small|2.00ms|fast|1.50|"]);
        Ok(())
    }
}
