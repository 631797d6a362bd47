//! The order in which one client's commands take effect.
//!
//! Lookups are answered at once. The first change starts a batch, which every later command of the round
//! joins so that it sees that change. The batch is committed as one.

use std::mem;
use std::time::Instant;

use bloom_store::net::Fault;
use bloom_store::{Catalog, Denial, Items, Outcome, Request};

use crate::client::Client;
use crate::commands::{self, Command, Handler, Step, Words};
use crate::limits::{
    COMMAND_BYTES, NAME_BYTES, QUEUED_COMMAND_BYTES, REPLY_BYTES, UNAUTHENTICATED_BYTES,
};
use crate::reply::{Error, Render, Replies, Result};
use crate::service::Access;
use crate::transaction::Transaction;

/// The most input that an event loop takes in one go, which is about half a millisecond of lookups.
const QUICK_BYTES: usize = 128 << 10;

pub(crate) struct Session<'a> {
    pub(crate) client: Client<'a>,
    pub(crate) is_ending: bool,
    batch: Vec<Request>,
    /// For each request of the batch, where among the replies its own goes, and how to write it.
    gaps: Vec<(usize, Render)>,
    transaction: Option<Transaction>,
    /// When this round started, and its commands by name.
    started: Option<Instant>,
    calls: Vec<(&'static str, u64)>,
}

/// How long commands may take on the present thread.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// It is an event loop's, so other clients are waiting.
    Quick,
    /// It serves only this client.
    Patient,
}

/// The work is not for an event loop. None of it was done.
#[derive(Debug)]
pub(crate) struct TooSlow;

impl Pace {
    pub(crate) fn allow_bytes(self, count: usize) -> std::result::Result<(), TooSlow> {
        match self == Self::Patient || count <= QUICK_BYTES {
            true => Ok(()),
            false => Err(TooSlow),
        }
    }
}

/// A run of `BF.EXISTS`, or of `BF.ADD`, on one filter. As one batch, their cache misses overlap.
#[derive(Default)]
pub(crate) struct Run<'a> {
    is_adds: bool,
    name: &'a [u8],
    items: Vec<&'a [u8]>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(client: Client<'a>) -> Self {
        Self {
            client,
            is_ending: false,
            batch: Vec::new(),
            gaps: Vec::new(),
            transaction: None,
            started: None,
            calls: Vec::new(),
        }
    }

    pub(crate) fn max_command_bytes(&self) -> usize {
        if self.client.is_authenticated() {
            COMMAND_BYTES
        } else {
            UNAUTHENTICATED_BYTES
        }
    }

    /// The memory that is kept from one round to the next.
    pub(crate) fn held_bytes(&self) -> usize {
        self.transaction.as_ref().map_or(0, Transaction::bytes)
            + self.client.name.as_ref().map_or(0, Vec::len)
    }

    /// Makes `error` the last reply.
    pub(crate) fn end_with(&mut self, error: Error) {
        self.client.replies.error(error);
        (self.is_ending, self.transaction, self.client.name) = (true, None, None);
    }

    pub(crate) fn start_round(&mut self) {
        self.started.get_or_insert_with(Instant::now);
    }

    /// Counts the round's commands, once their replies are complete.
    pub(crate) fn end_round(&mut self) {
        if let Some(started) = self.started.take() {
            self.client
                .service
                .metrics
                .record(self.calls.drain(..), started.elapsed());
        }
    }

    /// Takes a command, which may wait in `run` until [`end_run`](Self::end_run).
    pub(crate) fn receive<'w>(
        &mut self,
        words: &[&'w [u8]],
        run: &mut Run<'w>,
        pace: Pace,
    ) -> std::result::Result<(), TooSlow> {
        if let &[command, name, item] = words
            && let is_add = commands::is(command, commands::ADD)
            && (is_add || commands::is(command, commands::EXISTS))
        {
            if (is_add, name) != (run.is_adds, run.name) || run.items.is_empty() {
                self.end_run(run);
                if !self.may_start_run(is_add, name) {
                    return self.receive_alone(words, pace);
                }
                (run.is_adds, run.name) = (is_add, name);
            }
            run.items.push(item);
            return Ok(());
        }
        self.end_run(run);
        self.receive_alone(words, pace)
    }

    fn may_start_run(&self, is_adds: bool, name: &[u8]) -> bool {
        let is_allowed = match is_adds {
            true => self.client.access == Access::Change && name.len() <= NAME_BYTES,
            false => self.client.is_authenticated() && !self.has_batch(),
        };
        is_allowed && self.transaction.is_none() && self.client.service.store().is_ok()
    }

    pub(crate) fn end_run(&mut self, run: &mut Run<'_>) {
        let (count @ 1.., Ok(store)) = (run.items.len(), self.client.service.store()) else {
            return;
        };
        if run.is_adds {
            self.defer(
                commands::add_each(run.name.into(), &run.items),
                Render::Each(count),
            );
            self.count(commands::ADD, count as u64);
        } else {
            let replies = &mut self.client.replies;
            match commands::look_up(store.catalog(), run.name, &run.items) {
                Ok(answers) => replies.booleans(&answers),
                Err(error) => (0..count).for_each(|_| replies.error(error.clone())),
            }
            self.count(commands::EXISTS, count as u64);
        }
        run.items.clear();
    }

    /// Takes a command that is no part of a run.
    pub(crate) fn receive_alone(
        &mut self,
        words: Words<'_>,
        pace: Pace,
    ) -> std::result::Result<(), TooSlow> {
        if words.is_empty() {
            return Ok(());
        }
        let accepted = match self.permitted(words) {
            Ok(command) if pace == Pace::Quick && !self.is_quick(command) => return Err(TooSlow),
            permitted => permitted.and_then(|command| self.accept(command, words)),
        };
        // An error from here spoils a transaction, unlike one from running a command.
        if let Err(error) = accepted {
            self.client.replies.error(error);
            self.transaction.iter_mut().for_each(Transaction::abort);
        }
        Ok(())
    }

    fn permitted(&self, words: Words<'_>) -> Result<&'static Command> {
        let command = commands::find(words)?;
        if self.client.access < command.access {
            let text = match self.client.is_authenticated() {
                true => format!(
                    "NOPERM this user has no permissions to run the '{}' command: its password may only read",
                    command.name
                ),
                false => "NOAUTH Authentication required.".into(),
            };
            return Err(Error::new(Fault::Denied, text));
        }
        if let Handler::Read(_) | Handler::List(_) | Handler::Write(..) = command.handler {
            self.client.service.store()?;
        }
        Ok(command)
    }

    /// Whether taking `command` now needs little time, and no commit first.
    fn is_quick(&self, command: &Command) -> bool {
        match (&self.transaction, command.handler) {
            (Some(transaction), Handler::Control(Step::Exec)) => {
                transaction.bytes() <= QUICK_BYTES
                    && !transaction
                        .has(|handler| matches!(handler, Handler::List(_) | Handler::Local(_)))
                    && (transaction.has_changes() || !self.has_batch())
            }
            (Some(_), _) | (None, Handler::Read(_) | Handler::Write(..) | Handler::Control(_)) => {
                true
            }
            (None, Handler::Local(_) | Handler::Alone(_)) => !self.has_batch(),
            (None, Handler::List(_) | Handler::Slow(_)) => false,
        }
    }

    /// Runs or queues a command.
    fn accept(&mut self, command: &'static Command, words: Words<'_>) -> Result {
        self.count(command.name, 1);
        match (&mut self.transaction, command.handler) {
            (None, Handler::Read(_) | Handler::Write(..)) | (_, Handler::Control(_)) => {}
            (None, _) => self.commit(),
            (Some(_), Handler::Alone(_) | Handler::Slow(_)) => {
                return Err(
                    format!("ERR '{}' is not allowed inside a transaction", command.name).into(),
                );
            }
            (Some(transaction), _) => {
                transaction.queue(command, words)?;
                self.client.replies.simple("QUEUED");
                return Ok(());
            }
        }
        self.run(command, words, self.has_batch());
        Ok(())
    }

    fn run(&mut self, command: &Command, words: Words<'_>, joins_batch: bool) {
        let arguments = &words[1..];
        let read_now = |read: fn(&Catalog, Words<'_>, &mut Replies) -> Result,
                        client: &mut Client<'_>| {
            read(
                client.service.store()?.catalog(),
                arguments,
                &mut client.replies,
            )
        };
        let result = match command.handler {
            Handler::Read(read) if joins_batch => {
                let (arguments, mut replies) =
                    (Items::new(arguments), self.client.replies.empty_like());
                let request = Request::Read(Box::new(move |catalog| {
                    let result = read(catalog, &arguments.to_vec(), &mut replies);
                    replies.or_error(result);
                    replies.bytes
                }));
                self.defer(request, Render::Plain);
                Ok(())
            }
            Handler::Read(read) => read_now(read, &mut self.client),
            Handler::List(list) => {
                let _turn = self.client.service.listing.lock();
                self.within_limits(|client| read_now(list, client))
            }
            Handler::Local(run) => self.within_limits(|client| run(client, arguments)),
            Handler::Write(request, render) => {
                request(arguments).map(|request| self.defer(request, render))
            }
            Handler::Alone(run) | Handler::Slow(run) => run(&mut self.client, arguments),
            Handler::Control(step) => self.control(step),
        };
        self.client.replies.or_error(result);
    }

    /// Runs a command whose reply may be far longer than its words, and drops a reply that has no room.
    fn within_limits(&mut self, run: impl FnOnce(&mut Client<'_>) -> Result) -> Result {
        let client = &mut self.client;
        let start = client.replies.bytes.len();
        if start > REPLY_BYTES {
            return Err(format!("ERR the reply is past the limit of {REPLY_BYTES} bytes").into());
        }
        run(client)?;
        // A short reply always stays, since it may be the `OK` of a command that has taken effect.
        let length = client.replies.bytes.len() - start;
        if length <= QUEUED_COMMAND_BYTES || client.share.try_add(length) {
            return Ok(());
        }
        client.replies.bytes.truncate(start);
        client.replies.bytes.shrink_to_fit();
        let limit = client.service.budget.limit();
        let text = format!(
            "OOM a reply of {length} bytes would take the buffers of all connections past their limit of {limit} bytes"
        );
        Err(Error::new(Fault::Buffers, text))
    }

    fn defer(&mut self, request: Request, render: Render) {
        self.batch.push(request);
        self.gaps.push((self.client.replies.bytes.len(), render));
    }

    pub(crate) fn has_batch(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// Hands over the batch, whose outcomes are to be given to [`settle`](Self::settle).
    pub(crate) fn move_batch_to(&mut self, requests: &mut Vec<Request>) {
        requests.extend(mem::take(&mut self.batch));
    }

    /// Commits the batch and waits for it, which an event loop must never do.
    pub(crate) fn commit(&mut self) {
        if let (true, Ok(store)) = (self.has_batch(), self.client.service.store()) {
            let outcomes = store.commit(mem::take(&mut self.batch));
            self.settle(outcomes.into_iter());
        }
    }

    /// Fills in the batch's replies. It takes one outcome for each request, and leaves the others.
    pub(crate) fn settle(
        &mut self,
        outcomes: impl Iterator<Item = std::result::Result<Outcome, Denial>>,
    ) {
        let first_gap = self.gaps.first().map_or(0, |&(gap, _)| gap);
        let (others, mut copied) = (self.client.replies.bytes[first_gap..].to_vec(), 0);
        self.client.replies.bytes.truncate(first_gap);
        for ((gap, render), outcome) in mem::take(&mut self.gaps).into_iter().zip(outcomes) {
            self.client
                .replies
                .bytes
                .extend_from_slice(&others[copied..gap - first_gap]);
            copied = gap - first_gap;
            render.write(outcome, &mut self.client.replies);
        }
        self.client
            .replies
            .bytes
            .extend_from_slice(&others[copied..]);
    }

    fn count(&mut self, name: &'static str, calls: u64) {
        match self.calls.iter_mut().find(|(counted, _)| *counted == name) {
            Some((_, count)) => *count += calls,
            None => self.calls.push((name, calls)),
        }
    }

    fn control(&mut self, step: Step) -> Result {
        match step {
            Step::Multi if self.transaction.is_some() => {
                return Err("ERR MULTI calls can not be nested".into());
            }
            Step::Multi => self.transaction = Some(Transaction::default()),
            Step::Exec => return self.exec(),
            Step::Discard => _ = self.transaction.take().ok_or("ERR DISCARD without MULTI")?,
            Step::Quit => self.is_ending = true,
        }
        self.client.replies.ok();
        Ok(())
    }

    fn exec(&mut self) -> Result {
        let transaction = self.transaction.take().ok_or("ERR EXEC without MULTI")?;
        let (has_changes, commands) = (transaction.has_changes(), transaction.into_commands()?);
        if !has_changes {
            self.commit();
        }
        self.client.replies.array(commands.len());
        for (command, words) in commands {
            // Lookups join even before the first change, so that no other client's comes between them.
            self.run(command, &words.to_vec(), has_changes);
        }
        Ok(())
    }
}
