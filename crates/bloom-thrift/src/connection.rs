//! One client's calls, in whichever dialect it speaks.

use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bloom_core::{Digested, HashStrategy};
use bloom_store::net::{Metrics, Stream};
use thrift::ApplicationErrorKind::{InternalError, ProtocolError, UnknownMethod};
use thrift::TConfiguration;
use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TCompactInputProtocol, TCompactOutputProtocol,
    TMessageIdentifier, TMessageType,
};

use crate::inbox::Inbox;
use crate::limits::{KEY_BYTES, MESSAGE_BYTES};
use crate::reply::Reply;
use crate::request::{Arguments, Form, Method, Protocol, Verb};
use crate::{Refusal, Store};

const BINARY_MARK: u8 = 0x80;
const COMPACT_MARK: u8 = 0x82;

const MESSAGE_TOO_LONG: &str = "the message is past the limit of 16 MiB";
const _: () = assert!(MESSAGE_BYTES == 16 << 20, "update MESSAGE_TOO_LONG");

/// How a message is laid out. A reply is in the dialect of its call.
#[derive(Clone, Copy)]
struct Dialect {
    is_compact: bool,
    frame_bytes: Option<usize>,
}

struct Call {
    header: TMessageIdentifier,
    /// An error leaves the rest of the message unread, so it ends the connection.
    digests: thrift::Result<Option<Digested>>,
}

pub(crate) struct Connection<'a> {
    stream: &'a Stream,
    inbox: Inbox<&'a Stream>,
    outbox: Vec<u8>,
    store: &'a dyn Store,
}

impl<'a> Connection<'a> {
    pub(crate) fn new(stream: &'a Stream, store: &'a dyn Store) -> Self {
        Self {
            stream,
            inbox: Inbox::new(stream),
            outbox: Vec::new(),
            store,
        }
    }

    /// Answers calls until the client leaves, breaks the protocol, or the server is `stopping`.
    pub(crate) fn serve(mut self, stopping: &AtomicBool, metrics: &Metrics) -> io::Result<()> {
        while !stopping.load(Ordering::Relaxed) {
            match self.inbox.peek::<1>() {
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                Err(error) if error.kind() == ErrorKind::TimedOut => continue,
                Err(error) => return Err(error),
            }
            let dialect = self.read_dialect()?;
            let Call { header, digests } = self.read_call(dialect);
            let started = Instant::now();
            let reply = match digests {
                Ok(digests) => answer(self.store, &header.name, digests),
                Err(error) => {
                    let reply = Reply::failed(ProtocolError, cause_of(error));
                    return self.hang_up(dialect, header, &reply);
                }
            };
            metrics.record([(label(&header.name), 1)], started.elapsed());
            if header.message_type != TMessageType::OneWay {
                self.send(dialect, header, &reply)?;
            }
        }
        Ok(())
    }

    /// Fails the client's first call with `reason`: Thrift has no way to speak before that.
    pub(crate) fn turn_away(self, reason: &str) -> io::Result<()> {
        let dialect = self.read_dialect()?;
        let header = self.read_call(dialect).header;
        self.hang_up(dialect, header, &Reply::failed(InternalError, reason))
    }

    /// Tells the dialect from a message's first bytes, and reads its frame's length if it has one.
    fn read_dialect(&self) -> io::Result<Dialect> {
        // No frame is long enough to start with either mark.
        let (mark, frame_bytes) = match self.inbox.peek::<5>()? {
            [mark @ (BINARY_MARK | COMPACT_MARK), ..] => (mark, None),
            [length @ .., mark @ (BINARY_MARK | COMPACT_MARK)] => {
                (mark, Some(u32::from_be_bytes(length) as usize))
            }
            // The binary protocol without a version starts with the length of the method's name.
            [0, 0, 0, _, b'A'..=b'z'] => (BINARY_MARK, None),
            [length @ .., 0] => (BINARY_MARK, Some(u32::from_be_bytes(length) as usize)),
            _ => {
                let cause = "the client speaks neither the binary nor the compact protocol";
                return Err(io::Error::new(ErrorKind::InvalidData, cause));
            }
        };
        self.inbox.allow(MESSAGE_BYTES, MESSAGE_TOO_LONG);
        if let Some(bytes) = frame_bytes {
            self.inbox.lend(size_of::<u32>(), |_| ())?;
            self.inbox.allow(bytes, "the message overruns its frame");
        }
        Ok(Dialect {
            is_compact: mark == COMPACT_MARK,
            frame_bytes,
        })
    }

    fn read_call(&self, dialect: Dialect) -> Call {
        // The inbox bounds the message. This bounds the one string that is copied: the method's name.
        let limits = TConfiguration::builder()
            .max_string_size(Some(KEY_BYTES))
            .max_message_size(None)
            .build()
            .expect("the default frame size suits a message of any size");
        if dialect.is_compact {
            let protocol = TCompactInputProtocol::with_config(&self.inbox, limits);
            self.read_call_in(protocol, dialect)
        } else {
            let protocol = TBinaryInputProtocol::with_config(&self.inbox, false, limits);
            self.read_call_in(protocol, dialect)
        }
    }

    fn read_call_in(&self, mut protocol: impl Protocol, dialect: Dialect) -> Call {
        let mut header = TMessageIdentifier::new("", TMessageType::Call, 0);
        let read = || {
            header = protocol.read_message_begin()?;
            if let TMessageType::Reply | TMessageType::Exception = header.message_type {
                return Err("the message is not a call".into());
            }
            if dialect.frame_bytes > Some(MESSAGE_BYTES) {
                return Err(MESSAGE_TOO_LONG.into());
            }
            let arguments = Arguments::new(protocol, &self.inbox, self.store);
            let digests = arguments.read(Method::named(&header.name))?;
            if dialect.frame_bytes.is_some() && self.inbox.allowed() > 0 {
                return Err("the frame holds more than one message".into());
            }
            Ok(digests)
        };
        let digests = { read }();
        Call { header, digests }
    }

    fn send(
        &mut self,
        dialect: Dialect,
        call: TMessageIdentifier,
        reply: &Reply,
    ) -> io::Result<()> {
        let out = &mut self.outbox;
        out.clear();
        out.extend([0; 4]);
        let written = match dialect.is_compact {
            true => reply.write(call, &mut TCompactOutputProtocol::new(&mut *out)),
            false => reply.write(call, &mut TBinaryOutputProtocol::new(&mut *out, true)),
        };
        written.map_err(io::Error::other)?;
        let (length, message) = out.split_at_mut(4);
        length.copy_from_slice(&(message.len() as u32).to_be_bytes());
        match dialect.frame_bytes {
            Some(_) => self.stream.write_all(out)?,
            None => self.stream.write_all(message)?,
        }
        self.stream.flush()
    }

    /// Sends a last reply.
    fn hang_up(
        mut self,
        dialect: Dialect,
        call: TMessageIdentifier,
        why: &Reply,
    ) -> io::Result<()> {
        self.send(dialect, call, why)?;
        self.stream.hang_up()
    }
}

/// What a call counts as in the metrics.
fn label(name: &str) -> &'static str {
    match Method::named(name) {
        Some(Method::Keyed(Verb::Add, ..)) => "add",
        Some(Method::Keyed(Verb::Contains, ..)) => "contains",
        Some(Method::Stats) => "stats",
        None => "unknown",
    }
}

fn answer<'a>(store: &'a dyn Store, name: &str, digests: Option<Digested>) -> Reply<'a> {
    match (Method::named(name), digests) {
        (None, _) => Reply::failed(UnknownMethod, format!("there is no method named {name}")),
        (Some(Method::Stats), _) => {
            let strategy = store.digester().strategy().name();
            let stats = store.stats();
            stats.map_or_else(Reply::Declared, |stats| Reply::Stats { stats, strategy })
        }
        (Some(Method::Keyed(..)), None) => {
            Reply::failed(ProtocolError, format!("the argument of {name} is not set"))
        }
        (Some(Method::Keyed(verb, key_type, form)), Some(digests)) => {
            if let Err(mismatch) = store.digester().source().ensure_accepts(&key_type.source()) {
                return Reply::failed(InternalError, mismatch.to_string());
            }
            match (run(store, verb, &digests), verb, form) {
                (Ok(_), Verb::Add, Form::Original) => Reply::Void,
                (Ok(answers), _, Form::Batch) => Reply::Answers(answers),
                (Ok(answers), ..) => Reply::Answer(answers[0]),
                (Err(Refusal::Full(reason) | Refusal::Unavailable(reason)), _, Form::Original) => {
                    Reply::failed(InternalError, reason)
                }
                (Err(refusal), ..) => Reply::Declared(refusal),
            }
        }
    }
}

/// A key that the filter holds in another spelling is present, and is not new.
fn run(store: &dyn Store, verb: Verb, keys: &Digested) -> Result<Vec<bool>, Refusal> {
    let (places, others): (Vec<usize>, Vec<_>) = keys.others.iter().copied().unzip();
    let found = match others.is_empty() {
        true => Vec::new(),
        false => store.contains(&others)?,
    };
    let mut answers = match verb {
        Verb::Add => store.add(&keys.digests, keys.types)?,
        Verb::Contains => store.contains(&keys.digests)?,
    };
    for (place, _) in places.into_iter().zip(found).filter(|&(_, found)| found) {
        answers[place] = matches!(verb, Verb::Contains);
    }
    Ok(answers)
}

/// The error's own words; its `Display` gives only its kind.
pub(crate) fn cause_of(error: thrift::Error) -> String {
    match error {
        thrift::Error::Transport(error) => error.message,
        thrift::Error::Protocol(error) => error.message,
        thrift::Error::Application(error) => error.message,
        thrift::Error::User(error) => error.to_string(),
    }
}
