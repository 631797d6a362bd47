//! Replies, in RESP2 or RESP3.

use std::borrow::Cow;

use bloom_store::net::{Fault, Metrics};
use bloom_store::{Denial, Outcome};

/// An error reply.
#[derive(Clone, Debug)]
pub(crate) struct Error {
    /// What it counts as in the metrics.
    fault: Fault,
    /// It starts with a code, such as `ERR`.
    text: Cow<'static, str>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

pub(crate) const SYNTAX: &str = "ERR syntax error";

impl Error {
    pub(crate) fn new(fault: Fault, text: impl Into<Cow<'static, str>>) -> Self {
        let text = text.into();
        Self { fault, text }
    }
}

impl From<&'static str> for Error {
    fn from(text: &'static str) -> Self {
        Self::new(Fault::Request, text)
    }
}

impl From<String> for Error {
    fn from(text: String) -> Self {
        Self::new(Fault::Request, text)
    }
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        let (fault, code) = match denial {
            Denial::NotFound => (Fault::Missing, "ERR"),
            Denial::Changed => (Fault::Request, "CHANGED"),
            Denial::Full(_) => (Fault::Full, "ERR"),
            Denial::Memory { .. } => (Fault::Memory, "OOM"),
            Denial::Unavailable(_) => (Fault::Storage, "MISCONF"),
            _ => (Fault::Request, "ERR"),
        };
        Self::new(fault, format!("{code} {denial}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(Fault::Storage, format!("ERR {error}"))
    }
}

/// Replies that have yet to be sent.
pub(crate) struct Replies {
    pub(crate) bytes: Vec<u8>,
    pub(crate) is_resp3: bool,
    /// Where errors are counted.
    metrics: Metrics,
}

impl Replies {
    pub(crate) fn new(metrics: Metrics) -> Self {
        Self {
            bytes: Vec::new(),
            is_resp3: false,
            metrics,
        }
    }

    /// A place for replies to the same client that are written on another thread.
    pub(crate) fn empty_like(&self) -> Self {
        Self {
            is_resp3: self.is_resp3,
            ..Self::new(self.metrics.clone())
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
        let Error { fault, text } = error.into();
        self.metrics.record_error(fault);
        self.line(b'-', text.replace(['\r', '\n'], " ").as_bytes());
    }

    pub(crate) fn or_error(&mut self, result: Result) {
        result.unwrap_or_else(|error| self.error(error));
    }

    pub(crate) fn integer(&mut self, number: impl TryInto<i64>) {
        self.number(b':', number.try_into().unwrap_or(i64::MAX));
    }

    pub(crate) fn integer_or_null(&mut self, number: Option<u64>) {
        match number {
            Some(number) => self.integer(number),
            None => self.null(),
        }
    }

    /// Answers as one string, with a byte of 0 or 1 for each.
    pub(crate) fn flags(&mut self, answers: &[bool]) {
        self.bulk(Vec::from_iter(
            answers.iter().map(|&answer| u8::from(answer)),
        ));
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

/// How to reply with a request's outcome.
#[derive(Clone, Copy)]
pub(crate) enum Render {
    Plain,
    /// The request stands for this many commands of one item, and each has a reply.
    Each(usize),
    /// The answers are [one string](Replies::flags), and a full filter has an error code of its own.
    Flags,
    /// Redis has other words than RedisBloom for a missing name.
    Rename,
}

impl Render {
    pub(crate) fn write(
        self,
        outcome: std::result::Result<Outcome, Denial>,
        replies: &mut Replies,
    ) {
        match (self, outcome) {
            (_, Ok(Outcome::Done)) => replies.ok(),
            (_, Ok(Outcome::Count(count))) => replies.integer(count),
            (_, Ok(Outcome::Read(reply))) => replies.bytes.extend(reply),
            (Self::Flags, Ok(Outcome::Added { was_new, .. })) => replies.flags(&was_new),
            (
                _,
                Ok(Outcome::Added {
                    was_new,
                    stopped_by,
                }),
            ) => {
                replies.array(was_new.len() + usize::from(stopped_by.is_some()));
                replies.booleans(&was_new);
                stopped_by
                    .into_iter()
                    .for_each(|denial| replies.error(denial));
            }
            (_, Ok(Outcome::AddedEach { was_new, denial })) => {
                for was_new in was_new {
                    match was_new {
                        Some(was_new) => replies.booleans(&[was_new]),
                        None => replies.error(denial.clone().expect("a refusal has a cause")),
                    }
                }
            }
            (Self::Each(count), Err(denial)) => {
                (0..count).for_each(|_| replies.error(denial.clone()));
            }
            (Self::Flags, Err(Denial::Full(cause))) => {
                replies.error(Error::new(Fault::Full, format!("FULL {cause}")));
            }
            (Self::Rename, Err(Denial::NotFound)) => {
                replies.error(Error::new(Fault::Missing, "ERR no such key"));
            }
            (_, Err(denial)) => replies.error(denial),
        }
    }
}
