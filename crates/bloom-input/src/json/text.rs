//! The text of JSON values that `serde_json` has already checked.

use std::fmt;

use memchr::memchr2;
use serde::de::{Deserializer, Visitor};

use crate::{Cause, MAX_JSON_DEPTH};

/// The text of `string`, which has its quotes. Half of a surrogate pair, as in an emoji that was cut
/// in two, takes three bytes like any other code point.
pub(super) fn unescaped(string: &str) -> Vec<u8> {
    struct Bytes;

    impl Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, text: &[u8]) -> Result<Vec<u8>, E> {
            Ok(text.into())
        }
    }

    let text = serde_json::Deserializer::from_str(string).deserialize_bytes(Bytes);
    text.expect("the string has been checked")
}

/// Appends `text` as a JSON string. This undoes [`unescaped`], also for half of a surrogate pair.
pub(super) fn append_escaped(mut text: &[u8], out: &mut Vec<u8>) {
    let is_special = |byte: &u8| matches!(byte, b'"' | b'\\' | ..b' ' | 0xed);
    out.push(b'"');
    while let Some(at) = text.iter().position(is_special) {
        out.extend_from_slice(&text[..at]);
        let mut length = 1;
        match text[at..] {
            [byte @ (b'"' | b'\\'), ..] => out.extend([b'\\', byte]),
            [b'\n', ..] => out.extend(br"\n"),
            [b'\r', ..] => out.extend(br"\r"),
            [b'\t', ..] => out.extend(br"\t"),
            [control @ ..b' ', ..] => out.extend(format!("\\u{control:04x}").bytes()),
            [_, middle @ 0xa0..=0xbf, last, ..] => {
                let unit = 0xd000 | u16::from(middle & 0x3f) << 6 | u16::from(last & 0x3f);
                out.extend(format!("\\u{unit:04x}").bytes());
                length = 3;
            }
            _ => out.push(text[at]),
        }
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
    out.push(b'"');
}

/// `line` with zeros of the same length in place of `NaN` and `Infinity`, which Python writes.
pub(super) fn with_finite_numbers(line: &str) -> String {
    let (mut standard, mut rest) = (String::with_capacity(line.len()), line);
    while !rest.is_empty() {
        standard += match next_token(&mut rest) {
            "NaN" => "0.0",
            "Infinity" => "0.000000",
            "-Infinity" => "0.0000000",
            token => token,
        };
    }
    standard
}

/// The key of an array or object: its text without white space, with the members of each object in
/// the order of their names. Strings have only their quotes and backslashes escaped, so that their
/// words stay apart.
pub(super) fn canonical(mut json: &str) -> Result<Vec<u8>, Cause> {
    let mut key = Vec::with_capacity(json.len());
    append_value(next_token(&mut json), &mut json, 0, &mut key)?;
    Ok(key)
}

/// Appends the value that starts with the token `first`, and takes its other tokens from `rest`.
fn append_value(
    first: &str,
    rest: &mut &str,
    depth: usize,
    key: &mut Vec<u8>,
) -> Result<(), Cause> {
    let closing = match first.as_bytes() {
        b"[" => "]",
        b"{" => "}",
        [b'"', ..] => {
            key.push(b'"');
            for byte in unescaped(first) {
                key.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
                key.push(byte);
            }
            key.push(b'"');
            return Ok(());
        }
        literal => {
            key.extend_from_slice(literal);
            return Ok(());
        }
    };
    if depth == MAX_JSON_DEPTH {
        return Err(Cause::DeepJson);
    }
    let (mut members, mut member) = (Vec::new(), Vec::new());
    loop {
        match next_token(rest) {
            "," => members.push(std::mem::take(&mut member)),
            ":" => member.push(b':'),
            " " | "\t" | "\n" | "\r" => {}
            token if token == closing => break,
            token => append_value(token, rest, depth + 1, &mut member)?,
        }
    }
    members.push(member);
    if first == "{" {
        members.sort();
    }
    key.extend([first.as_bytes(), &members.join(&b','), closing.as_bytes()].concat());
    Ok(())
}

/// Takes a string, a literal, or one byte of punctuation or white space from the start of `rest`.
fn next_token<'a>(rest: &mut &'a str) -> &'a str {
    let bytes = rest.as_bytes();
    let length = if bytes[0] == b'"' {
        let mut end = 1;
        loop {
            match bytes.get(end..).and_then(|tail| memchr2(b'"', b'\\', tail)) {
                Some(at) if bytes[end + at] == b'"' => break end + at + 1,
                Some(at) => end += at + 2,
                None => break bytes.len(),
            }
        }
    } else {
        let end = bytes
            .iter()
            .position(|byte| b"\"[]{},: \t\n\r".contains(byte));
        end.map_or(bytes.len(), |end| end.max(1))
    };
    let token;
    (token, *rest) = rest.split_at(length);
    token
}
