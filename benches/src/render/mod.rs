//! Turns a record into the page and its charts. Each section is a file.

mod causes;
mod chart;
mod method;
mod opening;
mod results;
mod stress;
mod text;
mod tutorial;

use crate::ASSETS;
use crate::record::{Figures, KeySetSummary, Record};
use crate::verdict::Verdict;

use self::chart::Chart;

pub(crate) struct Report {
    pub page: String,
    /// The page's first paragraphs, for the terminal.
    pub verdict: String,
    /// File names, and their SVG.
    pub charts: Vec<(String, String)>,
}

pub(crate) fn report(record: &Record) -> Report {
    let verdict = Verdict::of(record);
    let facts = Facts {
        record,
        keys: &record.key_sets[0],
        ranking: verdict
            .ranking
            .iter()
            .map(|standing| standing.figures)
            .collect(),
        verdict,
    };
    let mut page = Page::default();
    opening::write(&mut page, &facts);
    results::write(&mut page, &facts);
    causes::write(&mut page, &facts);
    stress::write(&mut page, &facts);
    if let Some(found) = &record.tutorial {
        tutorial::write(&mut page, found);
    }
    method::write(&mut page, &facts);
    Report {
        page: page.blocks.join("\n\n"),
        verdict: opening::verdict(&facts),
        charts: page.charts,
    }
}

/// What the sections are written from.
struct Facts<'a> {
    record: &'a Record,
    verdict: Verdict<'a>,
    /// The main key set.
    keys: &'a KeySetSummary,
    /// The order of every table and chart.
    ranking: Vec<&'a Figures>,
}

impl Facts<'_> {
    /// What to call the main keys.
    fn noun(&self) -> &'static str {
        if self.record.setting.own_keys {
            "keys"
        } else {
            "words"
        }
    }

    /// What to call any key set.
    fn noun_of(&self, key_set: usize) -> &str {
        match key_set {
            0 => self.noun(),
            _ => &self.record.key_sets[key_set].name,
        }
    }

    /// A strategy's place in the table of strategies, which fixes its colour from run to run.
    fn colour_of(&self, figures: &Figures) -> usize {
        let strategies = self.record.strategies.iter();
        strategies
            .take_while(|other| other.name != figures.name)
            .count()
    }
}

#[derive(Default)]
struct Page {
    blocks: Vec<String>,
    charts: Vec<(String, String)>,
}

impl Page {
    fn add(&mut self, block: impl ToString) {
        self.blocks.push(block.to_string().trim_end().to_owned());
    }

    fn chart(&mut self, name: &str, chart: Chart) {
        self.add(format!("![{}]({ASSETS}/{name}.svg)", chart.title()));
        self.charts.push((format!("{name}.svg"), chart.finish()));
    }
}
