//! Keys from the fields of a table: named columns, numbered fields or whole records.

mod body;
mod header;
mod row;
mod skim;

use crate::blocks::{Block, Endings};
use crate::comment::Comment;
use crate::rows::{Lack, Rows};
use crate::spacing::is_blank;
use crate::table::body::Body;
use crate::table::header::Search;
use crate::table::row::{Field, Quoting, Syntax};
use crate::{Cause, Delimiter, KeyChoice, MAX_HEADER_LINE, MAX_LINE_BYTES};

/// In rising order of preference, for a first row that reads equally well under several.
pub(crate) const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];

#[derive(Clone)]
pub(crate) struct Table {
    /// The delimiter, unless the first row is to show it.
    delimiter: Option<Delimiter>,
    quotes: Option<bool>,
    comment: Option<Comment>,
    /// The places of the fields that were chosen by number.
    indices: Vec<usize>,
    /// If the key is chosen by name.
    search: Option<Search>,
    /// Whether a line has come that is neither blank nor a comment.
    has_content: bool,
    body: Option<Body>,
}

impl Table {
    pub(crate) fn new(choice: &KeyChoice) -> Self {
        Self {
            delimiter: choice.delimiter,
            quotes: choice.quoting(),
            comment: Comment::of(choice),
            indices: choice.fields.iter().map(|field| field.get() - 1).collect(),
            search: (!choice.columns.is_empty()).then(|| Search::new(&choice.columns)),
            has_content: false,
            body: None,
        }
    }

    /// Whether a line break in a value would be quoted, so that any other ends a row.
    pub(crate) fn quotes_line_breaks(&self) -> bool {
        Quoting::new(self.quotes, self.delimiter) != Quoting::Off
    }

    /// Whether it is certain what stands above the rows.
    pub(crate) fn has_head(&self, is_at_end: bool) -> bool {
        match self.body.as_ref().and_then(|body| body.header.as_ref()) {
            None => self.search.is_none(),
            // A header with one name may yet turn out to be a title.
            Some(header) => !header.is_lone || self.has_rows() || is_at_end,
        }
    }

    /// The length of the whole rows of `block`, which starts at `line`, if it is known without
    /// parsing them, and parsing them would tell nothing new about the table.
    pub(crate) fn independent_rows(&self, block: &Block<'_>, line: u64) -> Option<usize> {
        let is_settled = self.has_rows() && !self.may_meet_header(line);
        let body = self.body.as_ref().filter(|_| is_settled)?;
        match block.is_last {
            true => Some(block.text.len()),
            false if block.text.len() > MAX_LINE_BYTES => None,
            false => body.whole_rows(block.text),
        }
    }

    /// Adds each whole row of `block` to `rows`, counts its lines in `line`, and returns the length
    /// of them all.
    pub(crate) fn read<'a>(
        &mut self,
        block: &Block<'a>,
        rows: &mut Rows<'a>,
        line: &mut u64,
    ) -> Result<usize, Cause> {
        let (mut used, mut fields) = (0, Vec::new());
        loop {
            if !self.may_meet_header(*line)
                && let Some(body) = &mut self.body
            {
                let rows_before = rows.index.places.len();
                used = body.skim_rows(block.text, used, rows);
                *line += (rows.index.places.len() - rows_before) as u64;
            }
            let rest = &block.text[used..];
            if rest.is_empty() || self.body.is_none() && self.has_content && *line > MAX_HEADER_LINE
            {
                break;
            }
            let may_grow = !block.is_last && rest.len() <= MAX_LINE_BYTES;
            let length = match self.read_row(block, used, *line, may_grow, &mut fields, rows) {
                Err(Cause::UnclosedQuote) if may_grow => break,
                Ok(length) => length,
                Err(cause) => {
                    let Some(body) = &self.body else {
                        return Err(cause);
                    };
                    rows.skip(*line, cause)?;
                    body.length_of_bad_row(rest)
                }
            };
            *line += block.endings.count(&rest[..length]);
            used += length;
        }
        if let (None, Some(search)) = (&self.body, &self.search)
            && self.has_content
            && (block.is_last || *line > MAX_HEADER_LINE)
        {
            *line = 1;
            return Err(search.failure());
        }
        Ok(used)
    }

    /// `row` with `new` in place of the one chosen field.
    pub(crate) fn rewrite(&self, row: &[u8], new: &[u8]) -> Result<Vec<u8>, Cause> {
        let body = self.body.as_ref().expect("a table with rows has a body");
        body.rewrite(row, new)
    }

    /// Whether the line with this number must be tried as a header.
    fn may_meet_header(&self, line: u64) -> bool {
        match &self.body {
            None => self.search.is_some(),
            Some(body) => {
                line <= MAX_HEADER_LINE && body.header.as_ref().is_some_and(|h| h.is_lone)
            }
        }
    }

    /// Reads the row at offset `start` of `block`, and returns its length.
    fn read_row<'a>(
        &mut self,
        block: &Block<'a>,
        start: usize,
        line: u64,
        may_grow: bool,
        fields: &mut Vec<Field<'a>>,
        rows: &mut Rows<'a>,
    ) -> Result<usize, Cause> {
        let (text, endings) = (&block.text[start..], block.endings);
        if self.comment.is_some() || !self.has_rows() {
            let first_line = &text[..endings.first_line(text)];
            if self.takes_line(first_line, start, line, endings, rows) {
                return Ok(first_line.len());
            }
        }
        if self.may_meet_header(line)
            && let Some(length) = self.try_header(text, line, may_grow, endings)?
        {
            rows.index.header = Some(start..start + length);
            return Ok(length);
        }
        if self.body.is_none() && self.search.is_none() {
            let syntax = self.syntax_with_most_fields(text, may_grow, endings)?;
            self.body = Some(Body::new(syntax, self.indices.clone(), None));
        }
        match &mut self.body {
            Some(body) => body.read_row(block.text, start, may_grow, fields, rows),
            None => Ok(endings.first_line(text)),
        }
    }

    fn has_rows(&self) -> bool {
        self.body.as_ref().is_some_and(Body::has_rows)
    }

    /// Whether a line that looks blank is a row whose fields are empty.
    fn is_row_of_tabs(&self, content: &[u8]) -> bool {
        let delimiter = self.body.as_ref().map_or(self.delimiter, Body::delimiter);
        delimiter == Some(Delimiter::Char('\t')) && content.contains(&b'\t') && self.has_head(false)
    }

    /// Deals with a comment, a blank line or a `sep=` line, and says whether `text` was one.
    fn takes_line(
        &mut self,
        text: &[u8],
        start: usize,
        line: u64,
        endings: Endings,
        rows: &mut Rows<'_>,
    ) -> bool {
        let content = endings.content(text);
        let lack = if is_blank(content) && !self.is_row_of_tabs(content) {
            Lack::BlankLine
        } else if (self.comment.as_ref()).is_some_and(|comment| comment.fills(content)) {
            Lack::Comment
        } else if let (1, Some(delimiter)) = (line, announced_delimiter(content)) {
            self.delimiter.get_or_insert(delimiter);
            rows.index.separator_line = Some(start..start + text.len());
            return true;
        } else {
            self.has_content = true;
            return false;
        };
        // What stands above a header is not printed, so that the header comes first.
        if self.has_head(false) {
            rows.push_keyless(start..start + text.len(), lack);
        }
        true
    }

    /// Takes the row at the start of `text` as the header if it is one, and returns its length.
    fn try_header(
        &mut self,
        text: &[u8],
        line: u64,
        may_grow: bool,
        endings: Endings,
    ) -> Result<Option<usize>, Cause> {
        let (syntaxes, has_rows) = (self.syntaxes(endings), self.has_rows());
        let Some(search) = &mut self.search else {
            return Ok(None);
        };
        let current = self.body.as_ref().and_then(|body| body.header.as_ref());
        let found = search.examine(text, line, may_grow && !has_rows, &syntaxes)?;
        let Some(header) = found.filter(|new| current.is_none_or(|old| old.gives_way_to(new)))
        else {
            return Ok(None);
        };
        if has_rows {
            return Err(Cause::SecondHeader);
        }
        search.ensure_first(&header)?;
        // A table of one column is quoted as its delimiter would have it, if that was given.
        let quoting = Quoting::new(self.quotes, header.delimiter.or(self.delimiter));
        let syntax = Syntax::new(header.delimiter, quoting, self.comment.clone(), endings);
        let length = header.row.len();
        self.body = Some(Body::new(syntax, header.indices.clone(), Some(header)));
        Ok(Some(length))
    }

    /// The ways in which the table may be written.
    fn syntaxes(&self, endings: Endings) -> Vec<Syntax> {
        let syntax = |delimiter| {
            let quoting = Quoting::new(self.quotes, Some(delimiter));
            Syntax::new(Some(delimiter), quoting, self.comment.clone(), endings)
        };
        match self.delimiter {
            Some(delimiter) => vec![syntax(delimiter)],
            None => DELIMITERS.map(Delimiter::Char).map(syntax).into(),
        }
    }

    /// The syntax that gives the row at the start of `text` the most fields.
    fn syntax_with_most_fields(
        &self,
        text: &[u8],
        may_grow: bool,
        endings: Endings,
    ) -> Result<Syntax, Cause> {
        let (mut syntaxes, mut fields) = (self.syntaxes(endings), Vec::new());
        let mut best = (0, 0);
        for (number, syntax) in syntaxes.iter().enumerate() {
            let field_count = match syntax.split(text, may_grow, &mut fields) {
                Err(Cause::UnclosedQuote) if may_grow => return Err(Cause::UnclosedQuote),
                // A row that is broken under every delimiter is reported under the last.
                split => split.map_or(1, |_| fields.len()),
            };
            best = best.max((field_count, number));
        }
        Ok(syntaxes.swap_remove(best.1))
    }
}

/// The delimiter in a line such as `sep=;`, which Excel reads at the top of a file.
fn announced_delimiter(line: &[u8]) -> Option<Delimiter> {
    let line = str::from_utf8(line).ok()?.trim_matches('"');
    line.strip_prefix("sep=")?.parse().ok()
}
