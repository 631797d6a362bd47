//! A client's input and its session: all of a connection but the socket.
//!
//! Commands are answered in rounds, and the changes of a round share one sync. A round runs on the event
//! loop as far as it is quick. For the rest, the whole conversation moves to a thread of its own.

use bloom_store::net::Fault;

use super::inbox::Inbox;
use crate::parser::{Parsed, Parser};
use crate::reply::Error;
use crate::session::{Pace, Run, Session, TooSlow};

/// A round ends at this much input or output.
pub(super) const ROUND_BYTES: usize = 1 << 20;

pub(super) struct Conversation<'a> {
    pub(super) inbox: Inbox,
    pub(super) session: Session<'a>,
    /// Whether the inbox has been found to hold no whole command.
    pub(super) needs_input: bool,
    parser: Parser,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(session: Session<'a>) -> Self {
        Self {
            inbox: Inbox::new(),
            session,
            needs_input: true,
            parser: Parser::default(),
        }
    }

    /// Takes the whole commands that have arrived. Changes are left in the session's batch.
    ///
    /// # Errors
    ///
    /// At the first command that is too slow for `pace`, which stays in the inbox.
    pub(super) fn take_round(&mut self, pace: Pace) -> Result<(), TooSlow> {
        let (input, session) = (self.inbox.unread(), &mut self.session);
        pace.allow_bytes(input.len())?;
        session.start_round();
        let (mut used, mut taken) = (0, Ok(()));
        let (mut words, mut run) = (Vec::new(), Run::default());
        while !session.is_ending && used.max(session.client.replies.bytes.len()) < ROUND_BYTES {
            let (rest, max_bytes) = (&input[used..], session.max_command_bytes());
            let length;
            (length, taken) = match self.parser.parse(rest, max_bytes, &mut words) {
                Ok(Parsed::Borrowed(length)) => (length, session.receive(&words, &mut run, pace)),
                Ok(Parsed::Unquoted(length, owned)) => {
                    session.end_run(&mut run);
                    let words = Vec::from_iter(owned.iter().map(Vec::as_slice));
                    (length, session.receive_alone(&words, pace))
                }
                Ok(Parsed::Incomplete) => {
                    self.needs_input = true;
                    break;
                }
                Err(malformed) => {
                    session.end_run(&mut run);
                    let text = format!("ERR Protocol error: {malformed}");
                    session.end_with(Error::new(Fault::Protocol, text));
                    break;
                }
            };
            if taken.is_err() {
                break;
            }
            used += length;
        }
        session.end_run(&mut run);
        self.inbox.consume(used);
        taken
    }

    /// Takes a round and completes its replies, however long that takes.
    pub(super) fn answer_patiently(&mut self) {
        self.take_round(Pace::Patient)
            .expect("nothing is too slow for a thread of its own");
        self.session.commit();
        self.session.end_round();
    }

    /// Drops the commands that are unanswered, and makes `error` the last reply.
    pub(super) fn abandon(&mut self, error: Error) {
        (self.inbox, self.parser) = (Inbox::new(), Parser::default());
        self.session.end_with(error);
    }

    /// Tells the budget how much memory the conversation holds.
    pub(super) fn count_buffers(&mut self) {
        // Of a large buffer's spare capacity, the system has given no pages yet.
        let replies = &self.session.client.replies.bytes;
        let reply_bytes = replies.len().max(replies.capacity().min(ROUND_BYTES));
        let input_bytes = self.inbox.held_bytes() + self.parser.held_bytes();
        let held_bytes = input_bytes + self.session.held_bytes() + reply_bytes;
        self.session.client.share.set(held_bytes);
    }

    /// Gives back the memory that is kept only to be used again.
    pub(super) fn shrink(&mut self) {
        self.inbox.shrink();
        if self.session.client.replies.bytes.is_empty() {
            self.session.client.replies.bytes = Vec::new();
        }
    }
}
