//! Replies, in RESP2 or RESP3.

use std::borrow::Cow;

use bloom_store::Denial;

/// An error reply, with its code such as `ERR`.
#[derive(Debug)]
pub(crate) struct Error(Cow<'static, str>);

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) const SYNTAX: &str = "ERR syntax error";

impl From<&'static str> for Error {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Error {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::Memory { .. } => "OOM",
            Denial::Unavailable(_) => "MISCONF",
            _ => "ERR",
        };
        format!("{code} {denial}").into()
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        format!("ERR {error}").into()
    }
}

/// Replies that have yet to be sent.
pub(crate) struct Replies {
    pub(crate) bytes: Vec<u8>,
    pub(crate) is_resp3: bool,
}

impl Replies {
    pub(crate) fn new(is_resp3: bool) -> Self {
        Self {
            bytes: Vec::new(),
            is_resp3,
        }
    }

    pub(crate) fn ok(&mut self) {
        self.simple("OK");
    }

    pub(crate) fn simple(&mut self, text: &'static str) {
        self.line(b'+', text.as_bytes());
    }

    /// A line break in the text would let what follows pass for another reply.
    pub(crate) fn error(&mut self, error: impl Into<Error>) {
        self.line(b'-', error.into().0.replace(['\r', '\n'], " ").as_bytes());
    }

    pub(crate) fn or_error(&mut self, result: Result) {
        result.unwrap_or_else(|error| self.error(error));
    }

    pub(crate) fn integer(&mut self, number: impl TryInto<i64>) {
        self.number(b':', number.try_into().unwrap_or(i64::MAX));
    }

    pub(crate) fn booleans(&mut self, answers: &[bool]) {
        let words = if self.is_resp3 {
            [b"#f\r\n", b"#t\r\n"]
        } else {
            [b":0\r\n", b":1\r\n"]
        };
        self.bytes.reserve(answers.len() * words[0].len());
        for &answer in answers {
            self.bytes.extend_from_slice(words[usize::from(answer)]);
        }
    }

    pub(crate) fn bulk(&mut self, bytes: impl AsRef<[u8]>) {
        self.number(b'$', bytes.as_ref().len());
        self.bytes.extend_from_slice(bytes.as_ref());
        self.bytes.extend_from_slice(b"\r\n");
    }

    pub(crate) fn null(&mut self) {
        self.bytes
            .extend_from_slice(if self.is_resp3 { b"_\r\n" } else { b"$-1\r\n" });
    }

    /// Starts an array, whose elements are the next `length` replies.
    pub(crate) fn array(&mut self, length: usize) {
        self.number(b'*', length);
    }

    /// Starts a map, which RESP2 gives as an array of its keys and values in turn.
    pub(crate) fn map(&mut self, pairs: usize) {
        match self.is_resp3 {
            true => self.number(b'%', pairs),
            false => self.array(2 * pairs),
        }
    }

    fn number(&mut self, mark: u8, number: impl itoa::Integer) {
        self.line(mark, itoa::Buffer::new().format(number).as_bytes());
    }

    fn line(&mut self, mark: u8, text: &[u8]) {
        self.bytes.push(mark);
        self.bytes.extend_from_slice(text);
        self.bytes.extend_from_slice(b"\r\n");
    }
}
