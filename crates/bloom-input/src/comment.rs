//! Comments, which begin at a line's start or after a blank.

use memchr::memchr_iter;

use crate::KeyChoice;
use crate::spacing::is_space_or_tab;

/// The prefix of a comment, which is not empty.
#[derive(Clone)]
pub(crate) struct Comment(Box<[u8]>);

impl Comment {
    pub(crate) fn of(choice: &KeyChoice) -> Option<Self> {
        let prefix = choice.comment.as_ref().filter(|text| !text.is_empty())?;
        Some(Self(prefix.as_bytes().into()))
    }

    pub(crate) fn first_byte(&self) -> u8 {
        self.0[0]
    }

    /// Whether a comment begins at offset `at` of `line`.
    pub(crate) fn begins(&self, line: &[u8], at: usize) -> bool {
        line[at..].starts_with(&self.0) && (at == 0 || is_space_or_tab(line[at - 1]))
    }

    /// Whether `line` has nothing but a comment.
    pub(crate) fn fills(&self, line: &[u8]) -> bool {
        let blanks = line.iter().take_while(|&&byte| is_space_or_tab(byte));
        self.begins(line, blanks.count())
    }

    /// What stands before the comment and the blanks that lead to it, if `line` has one.
    pub(crate) fn cut<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let start = memchr_iter(self.first_byte(), line).find(|&at| self.begins(line, at))?;
        Some(line[..start].trim_ascii_end())
    }
}
