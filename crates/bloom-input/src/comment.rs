//! Comments, which fill a line or, in some inputs, follow a blank.

use memchr::memchr_iter;

use crate::spacing::is_space_or_tab;
use crate::table::DELIMITERS;
use crate::{Delimiter, KeyChoice};

/// How comments are written.
#[derive(Clone)]
pub(crate) struct Comment {
    /// It is not empty.
    prefix: Box<[u8]>,
    /// Whether one may follow a value. In a spreadsheet's table, `Apt #4` is all one value.
    may_trail: bool,
}

impl Comment {
    pub(crate) fn of(choice: &KeyChoice) -> Option<Self> {
        let prefix = choice.comment.as_ref().filter(|text| !text.is_empty())?;
        let may_trail = match choice.delimiter {
            Some(Delimiter::Char(character)) => !DELIMITERS.contains(&character),
            Some(Delimiter::Blanks) => true,
            None => !choice.is_table(),
        };
        let prefix = prefix.as_bytes().into();
        Some(Self { prefix, may_trail })
    }

    pub(crate) fn first_byte(&self) -> u8 {
        self.prefix[0]
    }

    /// Whether a comment begins at offset `at` of `line`.
    pub(crate) fn begins(&self, line: &[u8], at: usize) -> bool {
        line[at..].starts_with(&self.prefix)
            && (at == 0 || self.may_trail && is_space_or_tab(line[at - 1]))
    }

    /// Whether `line` has nothing but a comment.
    pub(crate) fn fills(&self, line: &[u8]) -> bool {
        let blanks = line.iter().take_while(|&&byte| is_space_or_tab(byte));
        line[blanks.count()..].starts_with(&self.prefix)
    }

    /// What stands before the comment and the blanks that lead to it, if `line` has one.
    pub(crate) fn cut<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let start = memchr_iter(self.first_byte(), line).find(|&at| self.begins(line, at))?;
        Some(line[..start].trim_ascii_end())
    }
}
