//! The one way to say which part of a row is its key.

use std::num::NonZeroUsize;
use std::str::FromStr;

use bloom_core::{KeySource, Picked};

// The doc comments of the fields are also the command's help.

/// Which part of each row is its key, and how the input is written. By default each line is a key.
///
/// Set at most one of `columns`, `fields`, `json_fields` and `records`. Several fields make a
/// record, which is the same key as the library's tuple of their texts.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    command(
        about = None,
        long_about = None,
        next_help_heading = "Choosing the key",
        group = clap::ArgGroup::new("key_part").args(["columns", "fields", "json_fields", "records"]),
        group = clap::ArgGroup::new("table").args(["columns", "fields", "records"]),
    )
)]
pub struct KeyChoice {
    /// Take the key from this column of a table with a header; repeat it for several
    #[cfg_attr(feature = "clap", arg(long = "column", value_name = "NAME"))]
    pub columns: Vec<String>,

    /// Take the key from this field, counted from 1, of a table with no header; may be repeated
    #[cfg_attr(
        feature = "clap",
        arg(long = "field", value_name = "N", requires = "delimiter")
    )]
    pub fields: Vec<NonZeroUsize>,

    /// Take the key from this field of JSON Lines, as in meta.url; may be repeated
    #[cfg_attr(feature = "clap", arg(long = "json-field", value_name = "PATH"))]
    pub json_fields: Vec<String>,

    /// Take whole CSV records, which may span lines, as the keys
    #[cfg_attr(feature = "clap", arg(long))]
    pub records: bool,

    /// What separates fields: one character, `tab`, or `space` for runs of blanks
    #[cfg_attr(feature = "clap", arg(long, value_name = "C", requires = "table"))]
    pub delimiter: Option<Delimiter>,

    /// Read double quotes round a field as CSV does
    #[cfg_attr(feature = "clap", arg(long, requires = "table"))]
    pub quotes: bool,

    /// Read double quotes as text
    #[cfg_attr(
        feature = "clap",
        arg(long, requires = "table", conflicts_with = "quotes")
    )]
    pub no_quotes: bool,

    /// Leave out comments, which begin with PREFIX; in CSV, TSV and JSON, only whole lines
    #[cfg_attr(
        feature = "clap",
        arg(
            long,
            value_name = "PREFIX",
            allow_hyphen_values = true,
            value_parser = clap::builder::NonEmptyStringValueParser::new(),
        )
    )]
    pub comment: Option<String>,

    /// The input's encoding, as in windows-1252, or `bytes` to take keys as they are
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub encoding: Option<Encoding>,

    /// Lines end in a NUL byte, as `find -print0` writes them
    #[cfg_attr(feature = "clap", arg(short = 'z', long))]
    pub zero_terminated: bool,
}

impl KeyChoice {
    /// Whether the input is split into fields at a delimiter.
    pub fn is_table(&self) -> bool {
        self.records || !self.columns.is_empty() || !self.fields.is_empty()
    }

    /// What a filter records of this choice.
    pub fn source(&self) -> KeySource {
        if !self.columns.is_empty() {
            let name = |column: &String| column.trim().to_lowercase();
            KeySource::fields(Picked::Column, self.columns.iter().map(name))
        } else if !self.fields.is_empty() {
            KeySource::fields(
                Picked::Position,
                self.fields.iter().map(ToString::to_string),
            )
        } else if !self.json_fields.is_empty() {
            KeySource::fields(Picked::JsonPath, self.json_paths())
        } else if self.records {
            KeySource::records(0)
        } else {
            KeySource::lines()
        }
    }

    /// The `json_fields`, without the dot that `jq` puts before a path.
    pub(crate) fn json_paths(&self) -> impl Iterator<Item = &str> {
        (self.json_fields.iter()).map(|path| path.strip_prefix('.').unwrap_or(path))
    }

    /// Whether a key may have several fields.
    pub fn makes_records(&self) -> bool {
        self.records || self.columns.len() + self.fields.len() + self.json_fields.len() > 1
    }

    pub(crate) fn quoting(&self) -> Option<bool> {
        (self.quotes || self.no_quotes).then_some(self.quotes)
    }
}

/// What separates the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delimiter {
    /// One character.
    Char(char),
    /// A run of spaces and tabs. Those at either end of a row separate nothing.
    Blanks,
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse()) {
            ("tab" | r"\t", _) => Ok(Self::Char('\t')),
            ("space", _) => Ok(Self::Blanks),
            (_, Ok('"' | '\n' | '\r' | '\0')) => Err("a quote or a line ending cannot be one"),
            (_, Ok(character)) => Ok(Self::Char(character)),
            (_, Err(_)) => Err("expected one character, `tab` or `space`"),
        }
    }
}

/// How an input's bytes stand for text. A byte order mark takes precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Keys are bytes, whether or not they are UTF-8.
    Bytes,
    /// Keys are the UTF-8 form of text in this encoding.
    Text(&'static encoding_rs::Encoding),
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == "bytes" {
            return Ok(Self::Bytes);
        }
        // Python spells these names with other hyphens, as in `latin-1` and `euc_jp`.
        [
            name.into(),
            name.replace('_', "-"),
            name.replace(['-', '_'], ""),
        ]
        .iter()
        .find_map(|label| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()))
        .map(Self::Text)
        .ok_or("expected a name such as windows-1252, latin1, shift_jis or utf-16le, or `bytes`")
    }
}
