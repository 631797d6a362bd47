//! From a client's bytes to commands.
//!
//! The parser borrows the words of a command from the input, reserves nothing that a message merely
//! declares, and reads each byte of an array once however it is cut into packets.

use std::ops::Range;

use crate::limits::{ARGUMENTS, INLINE_BYTES};

/// No length within the limits has more digits.
const MAX_DIGITS: usize = 10;

/// Why the input is not a command. Nothing after it can be trusted, so the connection ends.
#[derive(Debug, PartialEq)]
pub(crate) enum Malformed {
    Syntax(&'static str),
    PastLimit { what: &'static str, limit: usize },
}

impl std::fmt::Display for Malformed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax(cause) => f.write_str(cause),
            Self::PastLimit { what, limit } => {
                write!(f, "the command is past the limit of {limit} {what}")
            }
        }
    }
}

/// How far the command at the start of the input has been read.
#[derive(Default)]
pub(crate) struct Parser {
    /// The words of an unfinished array, and how many it declares.
    words: Vec<Range<usize>>,
    declared: usize,
    /// The bytes that those words take.
    position: usize,
}

impl Parser {
    /// If `input` starts with a whole command, puts its words in `words` and returns its length.
    /// Otherwise the next call must be given the same input, with more at its end.
    pub(crate) fn parse<'a>(
        &mut self,
        input: &'a [u8],
        max_bytes: usize,
        words: &mut Vec<&'a [u8]>,
    ) -> Result<Option<usize>, Malformed> {
        words.clear();
        if self.position == 0 {
            if input.first() != Some(&b'*') {
                return parse_inline(input, max_bytes.min(INLINE_BYTES), words);
            }
            let Some((declared, end)) = length_at(input, 0)? else {
                return Ok(None);
            };
            if declared > ARGUMENTS {
                return Err(Malformed::PastLimit {
                    what: "arguments",
                    limit: ARGUMENTS,
                });
            }
            (self.declared, self.position) = (declared, end);
            self.words.clear();
        }
        while self.words.len() < self.declared {
            match input.get(self.position) {
                Some(b'$') => {}
                Some(_) => return Err(Malformed::Syntax("expected '$'")),
                None => return Ok(None),
            }
            let Some((length, start)) = length_at(input, self.position)? else {
                return Ok(None);
            };
            let end = start.saturating_add(length);
            if end > max_bytes {
                return Err(Malformed::PastLimit {
                    what: "bytes",
                    limit: max_bytes,
                });
            }
            match input.get(end..end + 2) {
                Some(b"\r\n") => self.words.push(start..end),
                Some(_) => return Err(Malformed::Syntax("a string is longer than its length")),
                None => return Ok(None),
            }
            self.position = end + 2;
        }
        words.extend(self.words.iter().map(|word| &input[word.clone()]));
        Ok(Some(std::mem::take(&mut self.position)))
    }
}

/// The number after the type's mark at `mark`, and where its line ends.
#[inline(always)]
fn length_at(input: &[u8], mark: usize) -> Result<Option<(usize, usize)>, Malformed> {
    let (mut length, mut rest) = (0u64, &input[mark + 1..]);
    for digits in 0..=MAX_DIGITS {
        match rest {
            [digit @ b'0'..=b'9', after @ ..] => {
                (length, rest) = (length * 10 + u64::from(digit - b'0'), after);
            }
            [b'\r', b'\n', ..] if digits > 0 => {
                return Ok(Some((
                    length.try_into().unwrap_or(usize::MAX),
                    mark + digits + 3,
                )));
            }
            [] | [b'\r'] => return Ok(None),
            _ => break,
        }
    }
    Err(Malformed::Syntax("invalid length"))
}

/// Reads a line of words, as typed into `telnet` or sent by a health check.
fn parse_inline<'a>(
    input: &'a [u8],
    max_bytes: usize,
    words: &mut Vec<&'a [u8]>,
) -> Result<Option<usize>, Malformed> {
    let Some(end) = input.iter().take(max_bytes).position(|&byte| byte == b'\n') else {
        return match input.len() < max_bytes {
            true => Ok(None),
            false => Err(Malformed::PastLimit {
                what: "bytes in a line",
                limit: max_bytes,
            }),
        };
    };
    let line = &input[..end];
    words.extend(
        line.split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty()),
    );
    // A web page can have a browser post to any port, with commands for a body.
    let is_http = words.last().is_some_and(|word| word.starts_with(b"HTTP/"))
        || words.first().is_some_and(|word| {
            word.eq_ignore_ascii_case(b"post") || word.eq_ignore_ascii_case(b"host:")
        });
    if is_http {
        return Err(Malformed::Syntax(
            "this port speaks the Redis protocol, not HTTP",
        ));
    }
    if line.contains(&b'"') || line.contains(&b'\'') {
        return Err(Malformed::Syntax(
            "quotes are not supported in an inline command; send an array",
        ));
    }
    Ok(Some(end + 1))
}

/// The commands in `input` when it arrives `step` bytes at a time, and the error that ends them.
fn parse_all(input: &[u8], step: usize) -> (Vec<Vec<&[u8]>>, Option<Malformed>) {
    let (mut parser, mut commands, mut start, mut end) = (Parser::default(), Vec::new(), 0, 0);
    loop {
        let mut words = Vec::new();
        match parser.parse(&input[start..end], 1000, &mut words) {
            Ok(Some(length)) => {
                start += length;
                commands.push(words);
            }
            Ok(None) if end < input.len() => end = input.len().min(end + step),
            ended => return (commands, ended.err()),
        }
    }
}

/// Checks that `input` gives the same commands however it is cut up, and tries them as patterns.
pub fn fuzz(input: &[u8]) {
    let whole = parse_all(input, input.len());
    assert_eq!(whole, parse_all(input, 1));
    for words in whole.0 {
        if let [pattern, name, ..] = words[..] {
            crate::glob::matches(pattern, name);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_the_same_however_they_arrive() {
        let input = b"*2\r\n$4\r\nECHO\r\n$4\r\na\r\nb\r\n*0\r\n\r\nPING  x\n*1\r\n$0\r\n\r\n*1\r\n$3\r\nab";
        let expected: Vec<Vec<&[u8]>> = vec![
            vec![b"ECHO", b"a\r\nb"],
            vec![],
            vec![],
            vec![b"PING", b"x"],
            vec![b""],
        ];
        for step in 1..=input.len() {
            assert_eq!(parse_all(input, step), (expected.clone(), None));
        }
    }

    #[test]
    fn bad_input_is_refused_as_soon_as_it_shows() {
        for (input, cause) in [
            ("*x", "invalid length"),
            ("*-1\r\n", "invalid length"),
            ("*\r\n", "invalid length"),
            ("*1\r\n$99999999999", "invalid length"),
            ("*1\r\n:1\r\n", "expected '$'"),
            ("*1\r\n$1\r\nabc", "longer than its length"),
            ("*1\r\n$999\r\n", "limit of 1000 bytes"),
            ("*1048577\r\n", "limit of 1048576 arguments"),
            (&"a".repeat(1000), "limit of 1000 bytes in a line"),
            ("ECHO \"a b\"\r\n", "quotes"),
        ] {
            let (commands, error) = parse_all(input.as_bytes(), 1);
            assert!(
                commands.is_empty() && error.unwrap().to_string().contains(cause),
                "{input}"
            );
        }
    }
}
