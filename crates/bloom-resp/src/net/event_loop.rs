//! One thread that serves many connections, and never waits for any of them or for the disk.

use std::io::{self, ErrorKind};
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use bloom_store::net::{Arrival, GRACE};
use bloom_store::{Denial, Outcome};
use mio::{Events, Interest, Poll, Token, Waker};
use slab::Slab;

use super::connection::{Connection, Next};
use super::group::Groups;
use crate::service::Service;

/// How often connections are checked for stalls and for their share of the buffers.
const TICK: Duration = Duration::from_millis(100);

const WAKER: Token = Token(usize::MAX);

type Outcomes = Vec<Result<Outcome, Denial>>;

enum Mail<'a> {
    Arrived(Arrival),
    /// The thread that had the connection with this key has ended, and gives it back unless it failed.
    Returned(usize, Option<Box<Connection<'a>>>),
    Stop,
}

/// Sends the loop something from another thread, and wakes it.
struct Mailbox<T>(Sender<T>, Arc<Waker>);

/// A running loop. Dropping this stops the loop.
pub(super) struct Handle<'a>(Mailbox<Mail<'a>>);

struct Slot<'a> {
    /// It is `None` while a thread has the connection.
    connection: Option<Box<Connection<'a>>>,
    next: Next,
}

pub(super) struct EventLoop<'scope, 'a> {
    scope: &'scope Scope<'scope, 'a>,
    service: &'a Service<'a>,
    port: u16,
    poll: Poll,
    mail: (Mailbox<Mail<'a>>, Receiver<Mail<'a>>),
    outcomes: (Mailbox<Outcomes>, Receiver<Outcomes>),
    slots: Slab<Slot<'a>>,
    /// The keys of the connections that wait for a turn.
    ready: Vec<usize>,
    groups: Groups,
    stopping_since: Option<Instant>,
}

impl<'scope, 'a> EventLoop<'scope, 'a> {
    pub(super) fn start(
        scope: &'scope Scope<'scope, 'a>,
        service: &'a Service<'a>,
        port: u16,
    ) -> io::Result<Handle<'a>> {
        let poll = Poll::new()?;
        let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
        let event_loop = Self {
            scope,
            service,
            port,
            poll,
            mail: Mailbox::new(&waker),
            outcomes: Mailbox::new(&waker),
            slots: Slab::new(),
            ready: Vec::new(),
            groups: Groups::default(),
            stopping_since: None,
        };
        let handle = Handle(event_loop.mail.0.clone());
        thread::Builder::new().spawn_scoped(scope, || event_loop.run())?;
        Ok(handle)
    }

    fn run(mut self) {
        let (mut events, mut last_tick) = (Events::with_capacity(1024), Instant::now());
        let mut now = last_tick;
        while !self.has_stopped() {
            let timeout = match self.ready.is_empty() {
                true => self.groups.due_in(now).unwrap_or(TICK),
                false => Duration::ZERO,
            };
            if let Err(error) = self.poll.poll(&mut events, Some(timeout)) {
                assert_eq!(error.kind(), ErrorKind::Interrupted, "cannot poll: {error}");
                continue;
            }
            for event in &events {
                let Token(key) = event.token();
                if let Some(connection) = self.connection(key) {
                    connection.notice(event);
                    self.wake(key);
                }
            }
            self.read_mail();
            let (mut turns, is_stopping) =
                (mem::take(&mut self.ready), self.stopping_since.is_some());
            for key in turns.drain(..) {
                self.step(key, |connection| connection.advance(is_stopping));
            }
            turns.append(&mut self.ready);
            self.ready = turns;
            now = Instant::now();
            self.deliver_outcomes(now);
            self.submit(now);
            if now - last_tick >= TICK {
                last_tick = now;
                for key in self.waiting_for_events() {
                    self.step(key, |connection| connection.tick(now));
                }
            }
        }
    }

    fn has_stopped(&self) -> bool {
        self.stopping_since
            .is_some_and(|since| self.slots.is_empty() || since.elapsed() > GRACE)
    }

    fn connection(&mut self, key: usize) -> Option<&mut Connection<'a>> {
        self.slots.get_mut(key)?.connection.as_deref_mut()
    }

    fn waiting_for_events(&self) -> Vec<usize> {
        let waiting = self
            .slots
            .iter()
            .filter(|(_, slot)| slot.next == Next::Event);
        waiting.map(|(key, _)| key).collect()
    }

    fn wake(&mut self, key: usize) {
        if self.slots[key].next == Next::Event {
            self.schedule(key, Next::Turn);
        }
    }

    fn read_mail(&mut self) {
        while let Ok(mail) = self.mail.1.try_recv() {
            match mail {
                Mail::Arrived(arrival) => match Connection::new(arrival, self.service, self.port) {
                    Ok(connection) => {
                        let key = self.slots.insert(Slot {
                            connection: None,
                            next: Next::Event,
                        });
                        self.seat(key, Box::new(connection));
                    }
                    Err(error) => log::warn!("could not take a connection: {error}"),
                },
                Mail::Returned(key, Some(connection)) => self.seat(key, connection),
                Mail::Returned(key, None) => _ = self.slots.remove(key),
                Mail::Stop => {
                    self.stopping_since = Some(Instant::now());
                    self.waiting_for_events()
                        .into_iter()
                        .for_each(|key| self.wake(key));
                }
            }
        }
    }

    /// Puts a connection in its slot. Registering its socket gives an event for whatever it has missed.
    fn seat(&mut self, key: usize, mut connection: Box<Connection<'a>>) {
        let interest = Interest::READABLE | Interest::WRITABLE;
        let registered = self
            .poll
            .registry()
            .register(connection.socket(), Token(key), interest);
        self.slots[key].connection = Some(connection);
        self.step(key, |_| registered.map(|()| Next::Turn));
    }

    /// Does some work of one connection. An error or a panic closes that connection alone.
    fn step(&mut self, key: usize, work: impl FnOnce(&mut Connection<'a>) -> io::Result<Next>) {
        let connection = self.connection(key).expect("no thread has the connection");
        let next = match catch_unwind(AssertUnwindSafe(|| work(connection))) {
            Ok(Ok(next)) => next,
            Ok(Err(error)) => {
                log::debug!("a connection ended: {error}");
                Next::Close
            }
            Err(_panic) => Next::Close,
        };
        self.schedule(key, next);
    }

    fn schedule(&mut self, key: usize, next: Next) {
        self.slots[key].next = next;
        match next {
            Next::Event => {}
            Next::Turn => self.ready.push(key),
            Next::Commit => self.groups.join(key),
            Next::Thread => {
                let (mut connection, mailbox) = (self.unseat(key), self.mail.0.clone());
                let is_started = self.spawn(move || {
                    let answer = AssertUnwindSafe(|| connection.conversation.answer_patiently());
                    let is_whole = catch_unwind(answer).is_ok();
                    mailbox.send(Mail::Returned(key, is_whole.then_some(connection)));
                });
                if !is_started {
                    self.slots.remove(key);
                }
            }
            Next::Close => {
                let connection = self.unseat(key);
                self.slots.remove(key);
                // Freeing a backup's scratch file, and filters that only it has kept, takes a while.
                if connection.conversation.session.client.is_backing_up() {
                    self.spawn(move || drop(connection));
                }
            }
        }
    }

    fn unseat(&mut self, key: usize) -> Box<Connection<'a>> {
        let mut connection = self.slots[key]
            .connection
            .take()
            .expect("no thread has the connection");
        // It fails only if registering did.
        let _ = self.poll.registry().deregister(connection.socket());
        connection
    }

    /// Says whether the thread started. If not, `work` is dropped, with the connection that it holds.
    fn spawn(&self, work: impl FnOnce() + Send + 'scope) -> bool {
        let spawned = thread::Builder::new().spawn_scoped(self.scope, work);
        spawned
            .inspect_err(|error| log::warn!("closed a connection, for lack of a thread: {error}"))
            .is_ok()
    }

    fn submit(&mut self, now: Instant) {
        let Some(keys) = self.groups.start_commit(now) else {
            return;
        };
        let mut requests = Vec::with_capacity(keys.len());
        for &key in keys {
            let connection = self.slots[key].connection.as_mut();
            let session = &mut connection
                .expect("no thread has the connection")
                .conversation
                .session;
            session.move_batch_to(&mut requests);
        }
        let store = self
            .service
            .store()
            .expect("no batch starts while the store loads");
        let mailbox = self.outcomes.0.clone();
        store.submit(requests, move |outcomes| mailbox.send(outcomes));
    }

    fn deliver_outcomes(&mut self, now: Instant) {
        let Ok(outcomes) = self.outcomes.1.try_recv() else {
            return;
        };
        let mut outcomes = outcomes.into_iter();
        for key in self.groups.end_commit(now) {
            self.step(key, |connection| {
                connection.conversation.session.settle(&mut outcomes);
                connection.conversation.session.end_round();
                Ok(Next::Turn)
            });
        }
    }
}

impl<T> Mailbox<T> {
    fn new(waker: &Arc<Waker>) -> (Self, Receiver<T>) {
        let (sender, receiver) = mpsc::channel();
        (Self(sender, Arc::clone(waker)), receiver)
    }

    fn send(&self, mail: T) {
        // A loop that has stopped needs no mail, and one that is not woken finds it at its next tick.
        let _ = self.0.send(mail);
        let _ = self.1.wake();
    }
}

impl<T> Clone for Mailbox<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), Arc::clone(&self.1))
    }
}

impl Handle<'_> {
    pub(super) fn admit(&self, arrival: Arrival) {
        self.0.send(Mail::Arrived(arrival));
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        self.0.send(Mail::Stop);
    }
}
