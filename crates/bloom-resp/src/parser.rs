//! From a client's bytes to commands.
//!
//! The parser borrows the words of a command from the input, reserves nothing that a message merely
//! declares, and reads each byte of an array once however it is cut into packets.

use std::ops::Range;

use crate::limits::{ARGUMENTS, INLINE_BYTES};

/// No length within the limits has more digits.
const MAX_DIGITS: usize = 10;

/// The room for words that is kept from one command to the next.
const KEPT_WORDS: usize = 1024;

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

/// What the input starts with.
pub(crate) enum Parsed {
    /// A command of this length, whose words lie in the input.
    Borrowed(usize),
    /// A line of this length that has quotes, and its words without them.
    Unquoted(usize, Vec<Vec<u8>>),
    /// Only part of a command. The next call must be given the same input, with more at its end.
    Incomplete,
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
    pub(crate) fn held_bytes(&self) -> usize {
        self.words.capacity() * size_of::<Range<usize>>()
    }

    /// Reads the command at the start of `input`. Words that can be borrowed are put in `words`.
    pub(crate) fn parse<'a>(
        &mut self,
        input: &'a [u8],
        max_bytes: usize,
        words: &mut Vec<&'a [u8]>,
    ) -> Result<Parsed, Malformed> {
        words.clear();
        if self.position == 0 {
            if input.first() != Some(&b'*') {
                return parse_inline(input, max_bytes.min(INLINE_BYTES), words);
            }
            let Some((declared, end)) = length_at(input, 0)? else {
                return Ok(Parsed::Incomplete);
            };
            if declared > ARGUMENTS {
                return Err(Malformed::PastLimit {
                    what: "arguments",
                    limit: ARGUMENTS,
                });
            }
            (self.declared, self.position) = (declared, end);
        }
        while self.words.len() < self.declared {
            match input.get(self.position) {
                Some(b'$') => {}
                Some(_) => return Err(Malformed::Syntax("expected '$'")),
                None => return Ok(Parsed::Incomplete),
            }
            let Some((length, start)) = length_at(input, self.position)? else {
                return Ok(Parsed::Incomplete);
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
                None => return Ok(Parsed::Incomplete),
            }
            self.position = end + 2;
        }
        words.extend(self.words.iter().map(|word| &input[word.clone()]));
        self.words.clear();
        self.words.shrink_to(KEPT_WORDS);
        Ok(Parsed::Borrowed(std::mem::take(&mut self.position)))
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
) -> Result<Parsed, Malformed> {
    let Some(end) = input.iter().take(max_bytes).position(|&byte| byte == b'\n') else {
        return match input.len() < max_bytes {
            true => Ok(Parsed::Incomplete),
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
        let words = unquote(line).ok_or(Malformed::Syntax("unbalanced quotes in request"))?;
        return Ok(Parsed::Unquoted(end + 1, words));
    }
    Ok(Parsed::Borrowed(end + 1))
}

/// Splits a line by Redis's rules. A quote may open anywhere in a word, and must close at its end.
fn unquote(mut line: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    loop {
        line = line.trim_ascii_start();
        if line.is_empty() {
            return Some(words);
        }
        let is_bare = |byte: &&u8| !(byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\''));
        let mut word = Vec::from_iter(line.iter().take_while(is_bare).copied());
        line = &line[word.len()..];
        if let [quote @ (b'"' | b'\''), rest @ ..] = line {
            line = read_quoted(*quote, rest, &mut word)?;
            line.first()
                .is_none_or(u8::is_ascii_whitespace)
                .then_some(())?;
        }
        words.push(word);
    }
}

/// Appends the text up to the closing `quote` to `word`, and returns what follows that quote.
fn read_quoted<'a>(quote: u8, mut text: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    let hex = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    loop {
        let byte;
        (byte, text) = match (quote, text) {
            (b'"', [b'\\', b'x', high, low, rest @ ..]) if hex(high).and(hex(low)).is_some() => {
                (hex(high)? << 4 | hex(low)?, rest)
            }
            (b'"', [b'\\', escaped, rest @ ..]) => {
                match b"nrtba".iter().position(|known| known == escaped) {
                    Some(place) => (b"\n\r\t\x08\x07"[place], rest),
                    None => (*escaped, rest),
                }
            }
            (_, [b'\\', escaped, rest @ ..]) if *escaped == quote => (quote, rest),
            (_, [closing, rest @ ..]) if *closing == quote => return Some(rest),
            (_, [byte, rest @ ..]) => (*byte, rest),
            (_, []) => return None,
        };
        word.push(byte);
    }
}

/// The commands in `input` when it arrives `step` bytes at a time, and the error that ends them.
fn parse_all(input: &[u8], step: usize) -> (Vec<Vec<Vec<u8>>>, Option<Malformed>) {
    let (mut parser, mut commands, mut start, mut end) = (Parser::default(), Vec::new(), 0, 0);
    loop {
        let mut words = Vec::new();
        match parser.parse(&input[start..end], 1000, &mut words) {
            Ok(Parsed::Borrowed(length)) => {
                start += length;
                commands.push(words.into_iter().map(Vec::from).collect());
            }
            Ok(Parsed::Unquoted(length, words)) => {
                start += length;
                commands.push(words);
            }
            Ok(Parsed::Incomplete) if end < input.len() => end = input.len().min(end + step),
            ended => return (commands, ended.err()),
        }
    }
}

/// Checks that `input` gives the same commands however it is cut up, and tries them as patterns.
pub fn fuzz(input: &[u8]) {
    let whole = parse_all(input, input.len());
    assert_eq!(whole, parse_all(input, 1));
    for words in whole.0 {
        if let [pattern, name, ..] = &words[..] {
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
            let (commands, error) = parse_all(input, step);
            assert!(commands == expected && error.is_none(), "{commands:?}");
        }
    }

    #[test]
    fn a_line_is_unquoted_as_redis_does_it() {
        let line = br#"ECHO "a b" 'it\'s \n' x"\x41\xfF\xzz\n\"\\" "" end"#;
        let (commands, _) = parse_all(&[&line[..], b"\r\n"].concat(), 1);
        let expected: [&[u8]; 6] = [
            b"ECHO",
            b"a b",
            b"it's \\n",
            b"xA\xffxzz\n\"\\",
            b"",
            b"end",
        ];
        assert_eq!(commands, [expected]);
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
            ("ECHO \"a b\r\n", "unbalanced quotes"),
            ("ECHO 'a'b\r\n", "unbalanced quotes"),
        ] {
            let (commands, error) = parse_all(input.as_bytes(), 1);
            assert!(
                commands.is_empty() && error.unwrap().to_string().contains(cause),
                "{input}"
            );
        }
    }
}
