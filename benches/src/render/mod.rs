//! Turns a record into the page and its charts. Each section is a file.

mod causes;
mod chart;
mod flaws;
mod general;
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

pub(crate) struct Rendered {
    pub page: String,
    /// The page's first paragraphs, for the terminal.
    pub verdict: String,
    /// File names, and their SVG.
    pub charts: Vec<(String, String)>,
}

pub(crate) fn report(record: &Record) -> Rendered {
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
    general::write(&mut page, &facts);
    if let Some(found) = &record.tutorial {
        tutorial::write(&mut page, found, &facts.cpu());
    }
    method::write(&mut page, &facts);
    // This one is shown in choosing.md.
    let layouts = chart::bits_by_rate().finish();
    page.charts.push(("layouts.svg".into(), layouts));
    Rendered {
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
            0 if self.record.setting.own_keys => "your keys",
            _ => &self.record.key_sets[key_set].name,
        }
    }

    /// The CPU that the timings hold for, as plain text.
    fn cpu(&self) -> String {
        let setting = &self.record.setting;
        let (cpu, level) = (&setting.machine.cpu, &setting.simd);
        match cpu.contains(level) {
            true => cpu.clone(),
            false => format!("{cpu} held to {level}"),
        }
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
