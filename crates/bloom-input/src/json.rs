//! Keys from the fields of JSON Lines. `serde_json` checks each line, and skips what is not wanted.

use std::fmt;

use rayon::prelude::*;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::blocks::Block;
use crate::comment::Comment;
use crate::rows::{Lack, Rows};
use crate::spacing::is_blank;
use crate::{Cause, lines};

const LEAST_LINES_FOR_THREAD: usize = 32;

pub(crate) struct Json {
    /// Names joined by dots. A name may itself hold dots, and a number picks an item of an array.
    paths: Vec<String>,
    comment: Option<Comment>,
}

impl Json {
    pub(crate) fn new(paths: &[String], comment: Option<Comment>) -> Self {
        let without_jq_dot = |path: &String| path.strip_prefix('.').unwrap_or(path).into();
        Self {
            paths: paths.iter().map(without_jq_dot).collect(),
            comment,
        }
    }

    /// Adds each line of `block` to `rows`, and counts them in `line`.
    pub(crate) fn read<'a>(
        &self,
        block: &Block<'a>,
        rows: &mut Rows<'a>,
        line: &mut u64,
    ) -> Result<(), Cause> {
        let mut places = Vec::new();
        lines::find(block, &mut places);
        let texts: Vec<_> = (places.iter())
            .map(|place| block.endings.content(&block.text[place.clone()]))
            .collect();
        let width = self.paths.len();
        let mut values = vec![None; texts.len() * width];
        let failure = self.find_all_values(&texts, &mut values).err();
        let valid_count = failure.as_ref().map_or(texts.len(), |(number, _)| *number);

        let lines = texts.iter().zip(places).zip(values.chunks(width));
        for ((text, place), values) in lines.take(valid_count) {
            if !(self.push_values(text, values, rows)? && rows.end_key(place.clone())) {
                rows.push_keyless(place, self.lack_of_json(text).unwrap_or(Lack::EmptyKey));
            }
            *line += 1;
        }
        failure.map_or(Ok(()), |(_, cause)| Err(cause))
    }

    /// Why `line` is not parsed, if it is not.
    fn lack_of_json(&self, line: &[u8]) -> Option<Lack> {
        if is_blank(line) {
            return Some(Lack::BlankLine);
        }
        let is_comment = self.comment.as_ref().is_some_and(|mark| mark.fills(line));
        is_comment.then_some(Lack::Comment)
    }

    /// Finds the values of every line, or else the first line that is invalid, by its index.
    /// Parsing takes three quarters of a command's time, so it is shared among threads.
    fn find_all_values<'a>(
        &self,
        lines: &[&'a [u8]],
        values: &mut [Option<&'a str>],
    ) -> Result<(), (usize, Cause)> {
        let parse = |(index, (line, values)): (usize, (&&'a [u8], &mut [Option<&'a str>]))| {
            let is_json = self.lack_of_json(line).is_none();
            Some((
                index,
                is_json.then(|| self.find_values(line, values))?.err()?,
            ))
        };
        let width = self.paths.len();
        let failure = if lines.len() < 2 * LEAST_LINES_FOR_THREAD {
            lines
                .iter()
                .zip(values.chunks_mut(width))
                .enumerate()
                .find_map(parse)
        } else {
            let pairs = lines.par_iter().zip(values.par_chunks_mut(width));
            pairs
                .enumerate()
                .with_min_len(LEAST_LINES_FOR_THREAD)
                .find_map_first(parse)
        };
        failure.map_or(Ok(()), Err)
    }

    /// Sets each of `values` to the JSON text at its path.
    fn find_values<'a>(&self, line: &'a [u8], values: &mut [Option<&'a str>]) -> Result<(), Cause> {
        let line = str::from_utf8(line).map_err(|_| Cause::JsonNotUtf8)?;
        let picks_item = |path: &String| path.starts_with(|first: char| first.is_ascii_digit());
        if line.trim_ascii_start().starts_with('[') && !self.paths.iter().any(picks_item) {
            return Err(Cause::JsonArray);
        }
        let search = Search {
            paths: &self.paths,
            prefix: "",
            values,
        };
        let mut parser = serde_json::Deserializer::from_str(line);
        let parsed = search.deserialize(&mut parser).and_then(|()| parser.end());
        parsed.map_err(|error| Cause::BadJson(error.column()))
    }

    /// Returns `false`, and adds nothing, if a value is missing or null.
    fn push_values<'a>(
        &self,
        line: &[u8],
        values: &[Option<&'a str>],
        rows: &mut Rows<'a>,
    ) -> Result<bool, Cause> {
        if values.iter().any(|v| matches!(v, None | Some("null"))) {
            return Ok(false);
        }
        for (value, path) in values.iter().flatten().zip(&self.paths) {
            match value.as_bytes() {
                [b'{' | b'[', ..] => return Err(Cause::NestedJson(path.clone())),
                [b'"', text @ .., b'"'] if memchr::memchr(b'\\', text).is_none() => {
                    rows.push_field(text);
                }
                [b'"', ..] => {
                    let offset = value.as_ptr().addr() - line.as_ptr().addr();
                    let text = serde_json::from_str::<String>(value)
                        .map_err(|error| Cause::BadJson(offset + error.column()))?;
                    rows.push_copy(text.as_bytes());
                }
                number_or_bool => rows.push_field(number_or_bool),
            }
        }
        Ok(true)
    }
}

/// Looks for the paths that start with `prefix`, in the value that `prefix` leads to.
struct Search<'s, 'a> {
    paths: &'s [String],
    prefix: &'s str,
    values: &'s mut [Option<&'a str>],
}

/// What to do with one member of an object or array.
#[derive(Clone, Copy)]
enum Step<'s> {
    Skip,
    /// It is the value of this path.
    Take(&'s str),
    /// Paths with this prefix go on inside it.
    Enter(&'s str),
}

impl<'s, 'a> Search<'s, 'a> {
    fn names(&self) -> Names<'s> {
        Names {
            paths: self.paths,
            prefix: self.prefix,
        }
    }

    fn member<'m>(&'m mut self, step: Step<'s>) -> Member<'m, 's, 'a> {
        Member { search: self, step }
    }
}

/// Turns a member's name into the step to take.
#[derive(Clone, Copy)]
struct Names<'s> {
    paths: &'s [String],
    prefix: &'s str,
}

impl<'s> Names<'s> {
    #[inline]
    fn step(self, name: &str) -> Step<'s> {
        let (mut step, end) = (Step::Skip, self.prefix.len() + name.len());
        for path in self.paths {
            // The byte after the name rules out most members, without a comparison of strings.
            let is_whole = path.len() == end;
            if (is_whole || path.as_bytes().get(end) == Some(&b'.'))
                && path[..end].strip_suffix(name) == Some(self.prefix)
            {
                if is_whole {
                    return Step::Take(path);
                }
                step = Step::Enter(&path[..=end]);
            }
        }
        step
    }
}

impl<'s, 'a> DeserializeSeed<'a> for Names<'s> {
    type Value = Step<'s>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Step<'s>, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'s> Visitor<'_> for Names<'s> {
    type Value = Step<'s>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Step<'s>, E> {
        Ok(self.step(name))
    }
}

/// Takes a step on a member's value.
struct Member<'m, 's, 'a> {
    search: &'m mut Search<'s, 'a>,
    step: Step<'s>,
}

impl<'a> DeserializeSeed<'a> for Member<'_, '_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        let (paths, values) = (self.search.paths, &mut *self.search.values);
        match self.step {
            Step::Skip => parser.deserialize_ignored_any(IgnoredAny).map(drop),
            Step::Enter(prefix) => parser.deserialize_any(Search {
                paths,
                prefix,
                values,
            }),
            Step::Take(taken) => {
                let json: &RawValue = de::Deserialize::deserialize(parser)?;
                for (_, value) in paths.iter().zip(values).filter(|(path, _)| *path == taken) {
                    *value = Some(json.get());
                }
                Ok(())
            }
        }
    }
}

impl<'a> DeserializeSeed<'a> for Search<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

/// A path that runs into anything but an object or an array finds nothing.
impl<'a> Visitor<'a> for Search<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some(step) = members.next_key_seed(self.names())? {
            members.next_value_seed(self.member(step))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        for number in 0u64.. {
            let step = self.names().step(&number.to_string());
            if items.next_element_seed(self.member(step))?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
