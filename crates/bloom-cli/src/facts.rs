//! Named values, printed for people or as JSON.

use std::fmt::Display;

use anyhow::Result;
use indicatif::{DecimalBytes, HumanCount};
use serde::Serializer as _;
use serde_json::Value;

use crate::output;
use crate::units::show_rate;

/// What is shown as the layout of a static filter, which is no Bloom filter.
pub(crate) const STATIC_LAYOUT: &str = "ribbon";

struct Fact {
    name: &'static str,
    value: Value,
    text: String,
}

#[derive(Default)]
pub(crate) struct Facts(Vec<Fact>);

impl Facts {
    pub(crate) fn text(&mut self, name: &'static str, text: impl Display) -> &mut Self {
        self.add(name, text.to_string(), text)
    }

    pub(crate) fn flag(&mut self, name: &'static str, flag: bool) -> &mut Self {
        self.add(name, flag, if flag { "yes" } else { "no" })
    }

    pub(crate) fn count(&mut self, name: &'static str, count: impl Into<Option<u64>>) -> &mut Self {
        let count = count.into();
        self.add(
            name,
            count,
            count.map_or("none".into(), |count| HumanCount(count).to_string()),
        )
    }

    pub(crate) fn bytes(&mut self, name: &'static str, bytes: u64) -> &mut Self {
        self.add(
            name,
            bytes,
            format_args!("{} ({})", HumanCount(bytes), DecimalBytes(bytes)),
        )
    }

    pub(crate) fn rate(&mut self, name: &'static str, rate: impl Into<Option<f64>>) -> &mut Self {
        let rate = rate.into();
        self.add(name, rate, rate.map_or("none".into(), show_rate))
    }

    pub(crate) fn add(
        &mut self,
        name: &'static str,
        value: impl Into<Value>,
        text: impl Display,
    ) -> &mut Self {
        self.0.push(Fact {
            name,
            value: value.into(),
            text: text.to_string(),
        });
        self
    }

    pub(crate) fn print(&self, as_json: bool) -> Result<()> {
        if as_json {
            let mut json = Vec::new();
            let pairs = self.0.iter().map(|fact| (fact.name, &fact.value));
            serde_json::Serializer::pretty(&mut json).collect_map(pairs)?;
            json.push(b'\n');
            return output::print(json);
        }
        let width = self.0.iter().map(|fact| fact.name.len()).max().unwrap_or(0);
        let line = |fact: &Fact| {
            let text = fact.text.replace('\n', &format!("\n{:width$}  ", ""));
            format!("{:width$}  {text}\n", fact.name.replace('_', " "))
        };
        output::print(self.0.iter().map(line).collect::<String>())
    }
}
