//! One client's state, and the order in which its commands take effect.
//!
//! Lookups are answered at once, on the connection's own thread. The first change starts a batch, which
//! every later command of the round joins so that it sees that change. The batch is committed as one.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bloom_store::{Items, Request};

use crate::Service;
use crate::commands::{self, Command, Handler, Render, Words};
use crate::limits::{
    COMMAND_BYTES, QUEUED_BYTES, QUEUED_COMMAND_BYTES, REPLY_BYTES, UNAUTHENTICATED_BYTES,
};
use crate::reply::{Replies, Result};

pub(crate) struct Session<'a> {
    pub(crate) service: &'a Service<'a>,
    pub(crate) id: u64,
    pub(crate) port: u16,
    pub(crate) name: Option<Vec<u8>>,
    pub(crate) is_authenticated: bool,
    pub(crate) is_ending: bool,
    pub(crate) replies: Replies,
    batch: Vec<Request>,
    /// For each request of the batch, where among the replies its own goes, and how to write it.
    gaps: Vec<(usize, Render)>,
    transaction: Option<Transaction>,
    /// The commands of this round, by name.
    calls: Vec<(&'static str, u64)>,
}

#[derive(Default)]
struct Transaction {
    queued: Vec<(&'static Command, Items)>,
    bytes: usize,
    is_aborted: bool,
}

/// A run of `BF.EXISTS` on one filter. As one batch, their cache misses overlap.
#[derive(Default)]
pub(crate) struct Lookups<'a> {
    name: &'a [u8],
    items: Vec<&'a [u8]>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(service: &'a Service<'a>, port: u16) -> Self {
        service.connections_open.fetch_add(1, Relaxed);
        Self {
            service,
            id: service.connections_made.fetch_add(1, Relaxed) + 1,
            port,
            name: None,
            is_authenticated: service.password.is_none(),
            is_ending: false,
            replies: Replies::new(false),
            batch: Vec::new(),
            gaps: Vec::new(),
            transaction: None,
            calls: Vec::new(),
        }
    }

    pub(crate) fn max_command_bytes(&self) -> usize {
        if self.is_authenticated {
            COMMAND_BYTES
        } else {
            UNAUTHENTICATED_BYTES
        }
    }

    pub(crate) fn receive<'w>(&mut self, words: &[&'w [u8]], lookups: &mut Lookups<'w>) {
        if let &[command, name, item] = words
            && command.eq_ignore_ascii_case(commands::EXISTS.as_bytes())
            && self.is_authenticated
            && self.transaction.is_none()
            && self.batch.is_empty()
        {
            if name != lookups.name {
                self.answer_lookups(lookups);
                lookups.name = name;
            }
            return lookups.items.push(item);
        }
        self.answer_lookups(lookups);
        if !words.is_empty()
            && let Err(error) = self.accept(words)
        {
            self.replies.error(error);
            self.transaction
                .iter_mut()
                .for_each(|transaction| transaction.is_aborted = true);
        }
    }

    pub(crate) fn answer_lookups(&mut self, lookups: &mut Lookups<'_>) {
        if !lookups.items.is_empty() {
            let catalog = self.service.store.catalog();
            self.replies
                .booleans(&commands::look_up(catalog, lookups.name, &lookups.items));
            self.count(commands::EXISTS, lookups.items.len() as u64);
            lookups.items.clear();
        }
    }

    /// Completes the replies to the commands that were read at `started`.
    pub(crate) fn end_round(&mut self, started: Instant) {
        self.commit();
        self.service
            .metrics
            .record(self.calls.drain(..), started.elapsed());
    }

    /// Runs or queues a command. An error from here spoils a transaction, unlike one from running it.
    fn accept(&mut self, words: Words<'_>) -> Result {
        let command = commands::find(words)?;
        if !(self.is_authenticated || matches!(command.name, "auth" | "hello" | "quit")) {
            return Err("NOAUTH Authentication required.".into());
        }
        self.count(command.name, 1);
        match (&mut self.transaction, command.handler) {
            (None, Handler::List(_) | Handler::Local(_) | Handler::Alone(_)) => self.commit(),
            (None, _) | (_, Handler::Control(_)) => {}
            (Some(_), Handler::Alone(_)) => {
                return Err(
                    format!("ERR '{}' is not allowed inside a transaction", command.name).into(),
                );
            }
            (Some(transaction), _) => {
                transaction.queue(command, words)?;
                self.replies.simple("QUEUED");
                return Ok(());
            }
        }
        self.run(command, words, !self.batch.is_empty());
        Ok(())
    }

    fn run(&mut self, command: &Command, words: Words<'_>, joins_batch: bool) {
        let arguments = &words[1..];
        let result = match command.handler {
            Handler::Read(read) if joins_batch => {
                let (arguments, mut replies) =
                    (Items::new(arguments), Replies::new(self.replies.is_resp3));
                let request = Request::Read(Box::new(move |catalog| {
                    let result = read(catalog, &arguments.to_vec(), &mut replies);
                    replies.or_error(result);
                    replies.bytes
                }));
                self.defer(request, Render::Plain);
                Ok(())
            }
            Handler::List(_) | Handler::Local(_) if self.replies.bytes.len() > REPLY_BYTES => {
                Err(format!("ERR the reply is past the limit of {REPLY_BYTES} bytes").into())
            }
            Handler::Read(read) | Handler::List(read) => {
                read(self.service.store.catalog(), arguments, &mut self.replies)
            }
            Handler::Write(request, render) => {
                request(arguments).map(|request| self.defer(request, render))
            }
            Handler::Local(run) | Handler::Alone(run) | Handler::Control(run) => {
                run(self, arguments)
            }
        };
        self.replies.or_error(result);
    }

    fn defer(&mut self, request: Request, render: Render) {
        self.batch.push(request);
        self.gaps.push((self.replies.bytes.len(), render));
    }

    /// Commits the batch, and fills in its replies.
    fn commit(&mut self) {
        let Some(&(first_gap, _)) = self.gaps.first() else {
            return;
        };
        let outcomes = self.service.store.commit(mem::take(&mut self.batch));
        let (others, mut copied) = (self.replies.bytes.split_off(first_gap), 0);
        for ((gap, render), outcome) in self.gaps.drain(..).zip(outcomes) {
            self.replies
                .bytes
                .extend_from_slice(&others[copied..gap - first_gap]);
            copied = gap - first_gap;
            render.write(outcome, &mut self.replies);
        }
        self.replies.bytes.extend_from_slice(&others[copied..]);
    }

    fn count(&mut self, name: &'static str, calls: u64) {
        match self.calls.iter_mut().find(|(counted, _)| *counted == name) {
            Some((_, count)) => *count += calls,
            None => self.calls.push((name, calls)),
        }
    }

    pub(crate) fn multi(&mut self) -> Result {
        if self.transaction.is_some() {
            return Err("ERR MULTI calls can not be nested".into());
        }
        self.transaction = Some(Transaction::default());
        self.replies.ok();
        Ok(())
    }

    pub(crate) fn discard(&mut self) -> Result {
        self.transaction.take().ok_or("ERR DISCARD without MULTI")?;
        self.replies.ok();
        Ok(())
    }

    pub(crate) fn exec(&mut self) -> Result {
        let Transaction {
            queued, is_aborted, ..
        } = self.transaction.take().ok_or("ERR EXEC without MULTI")?;
        if is_aborted {
            return Err("EXECABORT Transaction discarded because of previous errors.".into());
        }
        let handlers = || queued.iter().map(|(command, _)| command.handler);
        let has_changes = handlers().any(|handler| matches!(handler, Handler::Write(..)));
        if !has_changes {
            self.commit();
        } else if handlers().any(|handler| matches!(handler, Handler::List(_))) {
            return Err(
                "EXECABORT KEYS and SCAN are not allowed in a transaction that has a change".into(),
            );
        }
        self.replies.array(queued.len());
        for (command, words) in queued {
            // Lookups join even before the first change, so that no other client's comes between them.
            self.run(command, &words.to_vec(), has_changes);
        }
        Ok(())
    }
}

impl Transaction {
    fn queue(&mut self, command: &'static Command, words: Words<'_>) -> Result {
        // Each word counts as about what it took to send, so that empty ones are not free.
        self.bytes += QUEUED_COMMAND_BYTES
            + words
                .iter()
                .map(|word| word.len() + size_of::<usize>())
                .sum::<usize>();
        if self.bytes > QUEUED_BYTES {
            self.queued = Vec::new();
            return Err(
                format!("ERR the transaction is past the limit of {QUEUED_BYTES} bytes").into(),
            );
        }
        self.queued.push((command, Items::new(words)));
        Ok(())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.service.connections_open.fetch_sub(1, Relaxed);
    }
}
