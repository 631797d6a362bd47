//! Keys from the fields of JSON Lines.

mod search;
mod text;

use crate::blocks::{Block, Endings};
use crate::comment::Comment;
use crate::rows::{Lack, Rows, place_in};
use crate::spacing::is_blank;
use crate::{Cause, KeyChoice, lines};

#[derive(Clone)]
pub(crate) struct Json {
    /// Names joined by dots. A name may itself hold dots, and a number picks an item of an array.
    paths: Vec<String>,
    comment: Option<Comment>,
}

impl Json {
    pub(crate) fn new(choice: &KeyChoice) -> Self {
        Self {
            paths: choice.json_paths().map(Into::into).collect(),
            comment: Comment::of(choice),
        }
    }

    /// Adds each line of `block` to `rows`, and counts them in `line`.
    pub(crate) fn read<'a>(
        &self,
        block: &Block<'a>,
        rows: &mut Rows<'a>,
        line: &mut u64,
    ) -> Result<(), Cause> {
        let (mut places, mut values) = (Vec::new(), vec![None; self.paths.len()]);
        lines::find(block, &mut places);
        for place in places {
            let text = block.endings.content(&block.text[place.clone()]);
            if is_blank(text) {
                rows.push_keyless(place, Lack::BlankLine);
            } else if self.comment.as_ref().is_some_and(|mark| mark.fills(text)) {
                rows.push_keyless(place, Lack::Comment);
            } else {
                let found = self.find_values(text, &mut values);
                match found.and_then(|()| push_values(&values, rows)) {
                    Ok(()) if rows.end_key(place.clone()) => {}
                    Ok(()) => rows.push_keyless(place, Lack::EmptyKey),
                    Err(cause) => rows.skip(*line, cause)?,
                }
            }
            *line += 1;
        }
        Ok(())
    }

    /// `row` with the string at the one path replaced by `new`.
    pub(crate) fn rewrite(
        &self,
        row: &[u8],
        endings: Endings,
        new: &[u8],
    ) -> Result<Vec<u8>, Cause> {
        let mut value = [None];
        self.find_values(endings.content(row), &mut value)?;
        let string = value[0].filter(|json| json.starts_with('"'));
        let string = string.ok_or(Cause::Unchangeable("the field is not a JSON string"))?;
        let place = place_in(row, string.as_bytes());
        let mut rewritten = row[..place.start].to_vec();
        text::append_escaped(new, &mut rewritten);
        rewritten.extend_from_slice(&row[place.end..]);
        Ok(rewritten)
    }

    /// Sets each of `values` to the JSON text at its path.
    fn find_values<'a>(&self, line: &'a [u8], values: &mut [Option<&'a str>]) -> Result<(), Cause> {
        let line = simdutf8::basic::from_utf8(line).map_err(|_| Cause::JsonNotUtf8)?;
        let picks_item = |path: &String| path.starts_with(|first: char| first.is_ascii_digit());
        if line.trim_ascii_start().starts_with('[') && !self.paths.iter().any(picks_item) {
            return Err(Cause::JsonArray);
        }
        if search::find(&self.paths, line, values).is_ok() {
            return Ok(());
        }
        let standard = text::with_finite_numbers(line);
        let mut found = vec![None; values.len()];
        search::find(&self.paths, &standard, &mut found)?;
        for (value, found) in values.iter_mut().zip(found) {
            *value = found.map(|json| &line[place_in(standard.as_bytes(), json.as_bytes())]);
        }
        Ok(())
    }
}

/// Adds nothing if a value is missing or null. pandas has `NaN` for a missing value.
fn push_values<'a>(values: &[Option<&'a str>], rows: &mut Rows<'a>) -> Result<(), Cause> {
    if (values.iter()).any(|value| matches!(value, None | Some("null" | "NaN"))) {
        return Ok(());
    }
    for &value in values.iter().flatten() {
        match value.as_bytes() {
            [b'{' | b'[', ..] => match &text::canonical(value)?[..] {
                b"{}" | b"[]" => rows.push_field(b""),
                nested => rows.push_copy(nested),
            },
            [b'"', plain @ .., b'"'] if memchr::memchr(b'\\', plain).is_none() => {
                rows.push_field(plain);
            }
            [b'"', ..] => rows.push_copy(&text::unescaped(value)),
            number_or_bool => rows.push_field(number_or_bool),
        }
    }
    Ok(())
}
