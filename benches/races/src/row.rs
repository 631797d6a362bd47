//! One piece of work, its contestants, and what they took.

use std::fmt;

use anyhow::{Context, Result};
use bench_kit::{Samples, figure, rounds};

/// What one turn cost, in the row's unit. Lower is better.
pub struct Turn {
    cost: f64,
    note: String,
}

impl From<f64> for Turn {
    fn from(cost: f64) -> Self {
        (cost, String::new()).into()
    }
}

/// A cost with a note, such as the memory used. The last turn's note is shown.
impl From<(f64, String)> for Turn {
    fn from((cost, note): (f64, String)) -> Self {
        Self { cost, note }
    }
}

/// Whose contestant it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// This workspace's. The first of a row is the one that the page shows.
    Ours,
    /// Another project's, or a yardstick.
    Peer,
}

type TakeTurn<'a> = Box<dyn FnMut() -> Result<Turn> + 'a>;

/// One piece of work and its contestants. Each prepares, times and checks its own turn.
pub struct Row<'a> {
    pub(crate) outcome: Outcome,
    pub(crate) rounds: usize,
    turns: Vec<TakeTurn<'a>>,
}

impl<'a> Row<'a> {
    /// A row of five rounds, whose costs are in `unit`, such as `ms` or `ns a key`.
    pub fn new(title: impl Into<String>, unit: &'static str) -> Self {
        Self {
            outcome: Outcome {
                title: title.into(),
                unit,
                is_headline: false,
                lines: Vec::new(),
            },
            rounds: 5,
            turns: Vec::new(),
        }
    }

    /// Sets how many turns each contestant gets.
    pub fn rounds(mut self, count: usize) -> Self {
        self.rounds = count;
        self
    }

    /// Says whether the row goes on the page. Every row goes in the full table.
    pub fn headline(mut self, is_headline: bool) -> Self {
        self.outcome.is_headline = is_headline;
        self
    }

    /// Adds a contestant of ours.
    pub fn ours<T: Into<Turn>>(self, name: &str, turn: impl FnMut() -> Result<T> + 'a) -> Self {
        self.enter(Side::Ours, name, turn)
    }

    /// Adds a peer.
    pub fn peer<T: Into<Turn>>(self, name: &str, turn: impl FnMut() -> Result<T> + 'a) -> Self {
        self.enter(Side::Peer, name, turn)
    }

    /// Adds a contestant on either side.
    pub fn enter<T: Into<Turn>>(
        mut self,
        side: Side,
        name: &str,
        mut turn: impl FnMut() -> Result<T> + 'a,
    ) -> Self {
        self.outcome.lines.push(Line {
            name: name.into(),
            side,
            costs: Samples::default(),
            note: String::new(),
        });
        self.turns.push(Box::new(move || turn().map(Into::into)));
        self
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&Line) -> bool) {
        let mut kept = self.outcome.lines.iter().map(&keep);
        self.turns.retain(|_| kept.next() == Some(true));
        self.outcome.lines.retain(keep);
    }

    pub(crate) fn measure(mut self) -> Result<Outcome> {
        let Outcome { title, lines, .. } = &mut self.outcome;
        let mut verdict = Ok(());
        let costs = rounds(self.rounds, lines.len(), |index| {
            if verdict.is_ok() {
                match self.turns[index]() {
                    Ok(turn) => {
                        lines[index].note = turn.note;
                        return turn.cost;
                    }
                    Err(error) => {
                        verdict = Err(error).context(format!("{title}: {}", lines[index].name));
                    }
                }
            }
            f64::NAN
        });
        for (line, costs) in lines.iter_mut().zip(costs) {
            line.costs = costs;
        }
        verdict.map(|()| self.outcome)
    }
}

/// A row that has been timed.
#[derive(Clone)]
pub struct Outcome {
    /// The work.
    pub title: String,
    /// The unit of every cost.
    pub unit: &'static str,
    /// Whether the row goes on the page.
    pub is_headline: bool,
    /// The contestants, in the order of entry.
    pub lines: Vec<Line>,
}

/// What one contestant took.
#[derive(Clone)]
pub struct Line {
    /// The contestant, in Markdown.
    pub name: String,
    /// Whose it is.
    pub side: Side,
    /// One cost for each round.
    pub costs: Samples,
    /// What it said in its last turn.
    pub note: String,
}

impl Outcome {
    /// The line with the lowest median among those that `keep` accepts.
    pub fn fastest(&self, keep: impl Fn(&Line) -> bool) -> Option<&Line> {
        let lines = self.lines.iter().filter(|line| keep(line));
        lines.min_by(|a, b| a.costs.median().total_cmp(&b.costs.median()))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} ({}: median, best)", self.title, self.unit)?;
        for line in &self.lines {
            let [median, best] = [line.costs.median(), line.costs.best()].map(figure);
            let text = format!("{median:>10} {best:>8}  {:<44} {}", line.name, line.note);
            writeln!(f, "{}", text.trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_wrong_answer_ends_the_row_and_names_the_contestant() {
        let mut turns = 0;
        let count_turn = || {
            turns += 1;
            Ok(1.0)
        };
        let row = Row::new("Look up", "ns").ours("right", count_turn);
        let row = row.peer("wrong", || Err::<f64, _>(anyhow!("lost a key")));
        let error = row.measure().err().unwrap();
        assert_eq!(format!("{error:#}"), "Look up: wrong: lost a key");
        assert_eq!(turns, 1);
    }
}
