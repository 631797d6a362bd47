//! Reading one client's commands, and sending the replies.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bloom_store::net::Stream;

use crate::Service;
use crate::limits::{QUEUED_BYTES, STALL, UNAUTHENTICATED_BYTES};
use crate::parser::Parser;
use crate::session::{Lookups, Session};

const FIRST_BUFFER_BYTES: usize = 16 << 10;

/// A round of commands ends at this much input or output. Buffers that grew larger are given back.
const ROUND_BYTES: usize = 1 << 20;

/// How long a write is blocked before the client is taken to be still sending.
const WRITE_PATIENCE: Duration = Duration::from_millis(10);

pub(crate) struct Connection<'a> {
    stream: &'a Stream,
    inbox: Inbox,
    parser: Parser,
    session: Session<'a>,
}

impl<'a> Connection<'a> {
    pub(crate) fn new(stream: &'a Stream, service: &'a Service<'a>) -> io::Result<Self> {
        stream.handshake()?;
        stream.socket().set_write_timeout(Some(WRITE_PATIENCE))?;
        let session = Session::new(service, stream.socket().local_addr()?.port());
        Ok(Self {
            stream,
            inbox: Inbox::new(),
            parser: Parser::default(),
            session,
        })
    }

    /// Answers commands until the client leaves, breaks the protocol, or the server is `stopping`.
    pub(crate) fn serve(mut self, stopping: &AtomicBool) -> io::Result<()> {
        while !stopping.load(Relaxed) {
            if self.answer_round() {
                self.send()?;
                if self.session.is_ending {
                    return self.stream.hang_up();
                }
                continue;
            }
            let may_idle = self.inbox.unread().is_empty() && self.session.is_authenticated;
            match self.inbox.fill(self.stream) {
                Ok(0) => break,
                Err(error) if !(is_pause(&error) && may_idle) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Answers the whole commands that have arrived, with one sync for all. Says whether there were any.
    fn answer_round(&mut self) -> bool {
        let (input, session) = (self.inbox.unread(), &mut self.session);
        if input.is_empty() {
            return false;
        }
        let (started, mut used) = (Instant::now(), 0);
        let (mut words, mut lookups) = (Vec::new(), Lookups::default());
        while !session.is_ending && used.max(session.replies.bytes.len()) < ROUND_BYTES {
            match self
                .parser
                .parse(&input[used..], session.max_command_bytes(), &mut words)
            {
                Ok(Some(length)) => {
                    used += length;
                    session.receive(&words, &mut lookups);
                }
                Ok(None) => break,
                Err(malformed) => {
                    session.answer_lookups(&mut lookups);
                    session
                        .replies
                        .error(format!("ERR Protocol error: {malformed}"));
                    session.is_ending = true;
                }
            }
        }
        session.answer_lookups(&mut lookups);
        session.end_round(started);
        self.inbox.consume(used);
        used > 0 || session.is_ending
    }

    /// Many clients send a whole pipeline before they read. So while the client is not reading, this
    /// takes in what it sends, or each would wait for the other.
    fn send(&mut self) -> io::Result<()> {
        let (mut sent, mut blocked_since) = (0, None);
        loop {
            let written = match &self.session.replies.bytes[sent..] {
                [] => self.stream.flush().map(|()| None),
                rest => self.stream.write(rest).map(Some),
            };
            match written {
                Ok(None) => break,
                Ok(Some(count)) => (sent, blocked_since) = (sent + count, None),
                Err(error) if !is_pause(&error) => return Err(error),
                Err(_) if self.take_waiting_input()? => blocked_since = None,
                Err(error) if blocked_since.get_or_insert_with(Instant::now).elapsed() > STALL => {
                    return Err(error);
                }
                Err(_) => {}
            }
        }
        self.session.replies.bytes.clear();
        self.session.replies.bytes.shrink_to(ROUND_BYTES);
        Ok(())
    }

    /// Says whether there was any that fitted.
    fn take_waiting_input(&mut self) -> io::Result<bool> {
        let limit = if self.session.is_authenticated {
            QUEUED_BYTES
        } else {
            UNAUTHENTICATED_BYTES
        };
        let before = self.inbox.unread().len();
        self.stream.socket().set_nonblocking(true)?;
        // An error that lasts will come again from the next write or read.
        while self.inbox.unread().len() < limit && matches!(self.inbox.fill(self.stream), Ok(1..)) {
        }
        self.stream.socket().set_nonblocking(false)?;
        Ok(self.inbox.unread().len() > before)
    }
}

fn is_pause(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
    )
}

/// Input in one piece, in a buffer that grows only as bytes arrive.
struct Inbox {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Inbox {
    fn new() -> Self {
        Self {
            buffer: vec![0; FIRST_BUFFER_BYTES],
            start: 0,
            end: 0,
        }
    }

    fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Reads once.
    fn fill(&mut self, mut stream: &Stream) -> io::Result<usize> {
        let (length, unread) = (self.buffer.len(), self.end - self.start);
        let was_full = self.end == length;
        if was_full || unread == 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, unread);
        }
        // A client that fills the buffer has more to send, and longer rounds share a sync among more.
        if was_full && (length < ROUND_BYTES || unread > length / 2) {
            self.buffer.resize(length + length.min(QUEUED_BYTES / 8), 0);
        } else if unread == 0 && length > ROUND_BYTES {
            *self = Self::new();
        }
        let count = stream.read(&mut self.buffer[self.end..])?;
        self.end += count;
        Ok(count)
    }
}
