//! One client's socket, which never blocks: reading its commands, and sending the replies.

use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::time::Instant;

use bloom_store::net::{Arrival, FAREWELL, Fault, Seat, Transport};
use mio::event::Event;
use mio::net::TcpStream;

use super::conversation::{Conversation, ROUND_BYTES};
use crate::client::Client;
use crate::limits::{QUEUED_BYTES, STALL, TRANSFER_PAUSE, UNAUTHENTICATED_BYTES};
use crate::reply::Error;
use crate::service::Service;
use crate::session::{Pace, Session, TooSlow};

/// Where a connection's next step comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    /// Its socket, or the next tick.
    Event,
    /// Itself, once the others have had a turn.
    Turn,
    /// The store, which is to commit its batch.
    Commit,
    /// A thread, which is to answer its round.
    Thread,
    Close,
}

pub(super) struct Connection<'a> {
    pub(super) conversation: Conversation<'a>,
    socket: TcpStream,
    transport: Transport,
    /// Events tell only of changes, so this is set until reading shows that no input is left.
    may_have_input: bool,
    /// Whether an event has told of the end of the input, and whether reading has reached it.
    is_end_announced: bool,
    is_end_reached: bool,
    /// How much of the replies has been sent.
    sent_bytes: usize,
    /// Whether a byte has come or gone since the last tick.
    was_active: bool,
    quiet_since: Instant,
    has_hung_up: bool,
    _seat: Seat,
}

impl<'a> Connection<'a> {
    pub(super) fn new(arrival: Arrival, service: &'a Service<'a>, port: u16) -> io::Result<Self> {
        arrival.socket.set_nonblocking(true)?;
        let mut session = Session::new(Client::new(service, port));
        if !arrival.seat.is_served {
            // Clients know this case by Redis's exact words.
            session.end_with(Error::new(
                Fault::Connections,
                "ERR max number of clients reached",
            ));
        }
        Ok(Self {
            conversation: Conversation::new(session),
            socket: TcpStream::from_std(arrival.socket),
            transport: arrival.transport,
            may_have_input: true,
            is_end_announced: false,
            is_end_reached: false,
            sent_bytes: 0,
            was_active: false,
            quiet_since: Instant::now(),
            has_hung_up: false,
            _seat: arrival.seat,
        })
    }

    pub(super) fn socket(&mut self) -> &mut TcpStream {
        &mut self.socket
    }

    /// Even an event for writing may let a TLS handshake read on, so any event is cause to read.
    pub(super) fn notice(&mut self, event: &Event) {
        self.may_have_input = true;
        self.is_end_announced |= event.is_read_closed();
    }

    /// Does what can be done without waiting, up to one round of commands.
    pub(super) fn advance(&mut self, is_stopping: bool) -> io::Result<Next> {
        if self.conversation.session.is_ending {
            return self.hang_up(is_stopping);
        }
        // Many clients send a whole pipeline before they read. So while a client is not reading, this
        // takes in what it sends, or each would wait for the other.
        let is_sent = self.send()?;
        if is_sent && is_stopping {
            return Ok(Next::Close);
        }
        let has_more = match !is_sent || self.conversation.needs_input {
            true => self.receive()?,
            false => self.may_have_input,
        };
        if let Some(next) = self.keep_to_budget() {
            return Ok(next);
        }
        if is_sent && !self.conversation.needs_input {
            match self.conversation.take_round(Pace::Quick) {
                Err(TooSlow) => return Ok(Next::Thread),
                Ok(()) if self.conversation.session.has_batch() => return Ok(Next::Commit),
                Ok(()) => self.conversation.session.end_round(),
            }
        }
        let is_sent = self.send()?;
        let has_commands = !self.conversation.needs_input;
        Ok(match self.keep_to_budget() {
            Some(next) => next,
            None if has_more || (is_sent && has_commands) => Next::Turn,
            None if is_sent && self.is_end_reached => Next::Close,
            None => Next::Event,
        })
    }

    /// Looks after a connection that is waiting for an event, which may never come.
    pub(super) fn tick(&mut self, now: Instant) -> io::Result<Next> {
        let Conversation { inbox, session, .. } = &self.conversation;
        let patience = if session.is_ending && self.sent_bytes == session.client.replies.bytes.len()
        {
            Some(FAREWELL)
        } else if !(inbox.unread().is_empty()
            && session.client.is_authenticated()
            && session.client.replies.bytes.is_empty())
        {
            Some(STALL)
        } else {
            session.client.is_backing_up().then_some(TRANSFER_PAUSE)
        };
        if std::mem::take(&mut self.was_active) {
            self.quiet_since = now;
        } else if patience.is_some_and(|patience| now - self.quiet_since > patience) {
            return Err(io::Error::new(
                ErrorKind::TimedOut,
                "the client has stalled",
            ));
        } else {
            self.conversation.shrink();
        }
        // Input is left unread while the budget is tight.
        let next = if self.may_have_input {
            Next::Turn
        } else {
            Next::Event
        };
        Ok(self.keep_to_budget().unwrap_or(next))
    }

    /// Counts the buffers. If the connection has to go for their sake, says how.
    fn keep_to_budget(&mut self) -> Option<Next> {
        if !self.conversation.session.client.share.may_grow() {
            self.conversation.shrink();
        }
        self.conversation.count_buffers();
        if !self.conversation.session.client.share.must_yield() {
            return None;
        }
        let cause = format!(
            "the buffers of all connections are at their limit of {} bytes, and this one held the most",
            self.conversation.session.client.service.budget.limit()
        );
        log::warn!("closed a connection: {cause}");
        // A client that has left replies unread would not read an error either.
        let can_tell = self.conversation.session.client.replies.bytes.is_empty();
        self.conversation
            .abandon(Error::new(Fault::Buffers, format!("ERR {cause}")));
        self.conversation.count_buffers();
        Some(if can_tell { Next::Turn } else { Next::Close })
    }

    /// Says whether all the replies have gone.
    fn send(&mut self) -> io::Result<bool> {
        let replies = &mut self.conversation.session.client.replies.bytes;
        if self.transport.is_handshaking() {
            return Ok(replies.is_empty());
        }
        while self.sent_bytes < replies.len() {
            let written = self
                .transport
                .write(&self.socket, &replies[self.sent_bytes..]);
            let Some(count) = unless_blocked(written)? else {
                return Ok(false);
            };
            self.sent_bytes += count;
            self.was_active = true;
        }
        if unless_blocked(self.transport.flush(&self.socket))?.is_none() {
            return Ok(false);
        }
        self.sent_bytes = 0;
        replies.clear();
        replies.shrink_to(ROUND_BYTES);
        Ok(true)
    }

    /// Reads up to a round's worth of input. Says whether there is more that it could read at once.
    fn receive(&mut self) -> io::Result<bool> {
        let limit = match self.conversation.session.client.is_authenticated() {
            true => QUEUED_BYTES,
            false => 2 * UNAUTHENTICATED_BYTES,
        };
        // On Unix, a short read of plain bytes has drained the socket. That saves a call for each command.
        let trusts_short_read =
            cfg!(unix) && !self.transport.is_encrypted() && !self.is_end_announced;
        let mut received = 0;
        while self.may_have_input && received < ROUND_BYTES {
            let Conversation { inbox, session, .. } = &mut self.conversation;
            if inbox.unread().len() >= limit || !inbox.make_room(session.client.share.may_grow()) {
                return Ok(false);
            }
            match unless_blocked(inbox.fill(|room| self.transport.read(&self.socket, room)))? {
                None => self.may_have_input = false,
                Some((0, _)) => (self.may_have_input, self.is_end_reached) = (false, true),
                Some((count, is_full)) => {
                    received += count;
                    self.may_have_input = is_full || !trusts_short_read;
                    self.was_active |= !self.has_hung_up;
                    self.conversation.needs_input = false;
                    self.conversation.count_buffers();
                }
            }
        }
        Ok(self.may_have_input)
    }

    /// Sends the last replies, and discards input until the client leaves or [`FAREWELL`] has passed.
    fn hang_up(&mut self, is_stopping: bool) -> io::Result<Next> {
        let inbox = &mut self.conversation.inbox;
        inbox.consume(inbox.unread().len());
        self.receive()?;
        if !self.has_hung_up && self.send()? {
            self.has_hung_up = unless_blocked(self.transport.finish(&self.socket))?.is_some();
            if self.has_hung_up {
                self.socket.shutdown(Shutdown::Write)?;
            }
        }
        Ok(
            if self.has_hung_up && (self.is_end_reached || is_stopping) {
                Next::Close
            } else if self.may_have_input {
                Next::Turn
            } else {
                Next::Event
            },
        )
    }
}

fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        result => result.map(Some),
    }
}
