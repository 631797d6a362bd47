//! Sends many commands to many nodes in one round trip, and again those that certainly did not run.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use redis::{Cmd, Connection, FromRedisValue, RedisError, RedisResult, ServerError, Value};

use super::gate::{Gate, Pass};
use super::node::Node;
use super::request::{Request, parse};
use super::topology::Topology;
use crate::address::{Address, server_name};
use crate::error::{Error, Result};

/// The weight of the requests that are in flight at once. It bounds the memory of both sides.
const WAVE_BYTES: usize = 24 << 20;
/// Requests go out in pieces of this size, so that a node starts while the rest are gathered.
const SEND_BYTES: usize = 64 << 10;
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Delivery {
    /// For commands that do no harm by running twice, or by being undone in a failover.
    Repeatable,
    /// For writes that do no harm by running twice, and that this many replicas must confirm.
    Confirmed(u32),
    /// For writes. A lost reply is an error, and the address's replicas must confirm them.
    AtMostOnce,
}

pub(crate) struct Router {
    pub(crate) address: Address,
    topology: Topology,
    gate: Gate,
}

/// A request that has not run yet, and what its reply is for.
struct Pending<T> {
    purpose: T,
    request: Request,
    redirect: Option<Redirect>,
}

struct Redirect {
    node: Arc<Node>,
    /// The slot is on its way to that node, which serves it only after `ASKING`.
    must_ask: bool,
}

impl<T> Pending<T> {
    fn must_ask(&self) -> bool {
        self.redirect.as_ref().is_some_and(|to| to.must_ask)
    }
}

impl Router {
    pub(crate) fn connect(address: &Address) -> Result<Self> {
        Ok(Self {
            address: address.clone(),
            topology: Topology::discover(address)?,
            gate: Gate::default(),
        })
    }

    /// Waits for a place within `gate`, for one time-out at most.
    pub(crate) fn enter<'a>(&self, gate: &'a Gate) -> Result<Pass<'a>> {
        gate.enter(self.address.timeout).ok_or_else(|| {
            let (host, port) = self.address.host_and_port();
            Error::Unreachable {
                server: server_name(host, port),
                cause: "other threads' calls are still waiting for it".into(),
            }
        })
    }

    /// Runs one request.
    pub(crate) fn ask<R: FromRedisValue>(&self, delivery: Delivery, request: Request) -> Result<R> {
        let mut answer = Value::Nil;
        self.run(delivery, [((), request)], |(), reply| {
            answer = reply;
            Ok(())
        })?;
        parse(answer)
    }

    /// Runs a command that reads no key on every primary.
    pub(crate) fn ask_primaries<R: FromRedisValue>(&self, command: &Cmd) -> Result<Vec<R>> {
        let map = self.topology.map(Instant::now() + self.address.timeout);
        let request = |slot| ((), Request::packed(slot, command.get_packed_command()));
        let mut answers = Vec::new();
        self.run(
            Delivery::Repeatable,
            map.one_slot_of_each_owner().map(request),
            |(), reply| {
                answers.push(parse(reply)?);
                Ok(())
            },
        )?;
        Ok(answers)
    }

    /// Runs every request and hands over each reply with its request's purpose, in no set order.
    /// After an error, the replies that are on their way are still handed over.
    ///
    /// The one error that counts as a reply is `TRYAGAIN`, which a request with several keys gets,
    /// without running, for as long as its slot is moving.
    pub(crate) fn run<T>(
        &self,
        delivery: Delivery,
        requests: impl IntoIterator<Item = (T, Request)>,
        mut on_reply: impl FnMut(T, Value) -> Result<()>,
    ) -> Result<()> {
        let mut requests = requests.into_iter().peekable();
        if requests.peek().is_none() {
            return Ok(());
        }
        let _pass = self.enter(&self.gate)?;
        let (mut wave, mut weight) = (Vec::new(), 0);
        for (purpose, request) in requests {
            weight += request.weight;
            wave.push(Pending {
                purpose,
                request,
                redirect: None,
            });
            if weight >= WAVE_BYTES {
                self.run_wave(delivery, std::mem::take(&mut wave), &mut on_reply)?;
                weight = 0;
            }
        }
        self.run_wave(delivery, wave, &mut on_reply)
    }

    fn run_wave<T>(
        &self,
        delivery: Delivery,
        mut pending: Vec<Pending<T>>,
        on_reply: &mut dyn FnMut(T, Value) -> Result<()>,
    ) -> Result<()> {
        let deadline = Instant::now() + self.address.timeout;
        let mut pause = Duration::ZERO;
        while !pending.is_empty() {
            let mut attempt = Attempt {
                router: self,
                delivery,
                deadline,
                on_reply,
                postponed: Vec::new(),
                obstacle: None,
                failure: None,
            };
            attempt.make(pending);
            let too_late = attempt.obstacle.filter(|_| Instant::now() >= deadline);
            if let Some(error) = attempt.failure.or(too_late) {
                return Err(error);
            }
            pending = attempt.postponed;
            if !pending.is_empty() {
                sleep(pause);
                pause = (2 * pause).clamp(Duration::from_millis(1), LONGEST_PAUSE);
            }
        }
        Ok(())
    }
}

/// One round trip to each node.
struct Attempt<'a, T> {
    router: &'a Router,
    delivery: Delivery,
    deadline: Instant,
    on_reply: &'a mut dyn FnMut(T, Value) -> Result<()>,
    /// The requests for the next attempt, and the latest reason for one.
    postponed: Vec<Pending<T>>,
    obstacle: Option<Error>,
    /// The first error that another attempt would not mend.
    failure: Option<Error>,
}

impl<T> Attempt<'_, T> {
    fn make(&mut self, pending: Vec<Pending<T>>) {
        let mut in_flight = Vec::new();
        for (node, share) in self.share_out(pending) {
            if self.is_hopeless() {
                break;
            }
            match node.take(self.delivery == Delivery::AtMostOnce) {
                Ok(mut connection) => match self.send(&mut connection, &share) {
                    Ok(()) => in_flight.push((node, connection, share)),
                    Err(error) => self.lose(&node, &error, share),
                },
                Err(error @ Error::Unreachable { .. }) => self.postpone(share, error),
                Err(error) => self.fail(error),
            }
        }
        for (node, mut connection, share) in in_flight {
            if self.is_hopeless() {
                break;
            }
            let mut share = share.into_iter().peekable();
            match self.receive(&node, &mut connection, &mut share) {
                Ok(()) => node.give_back(connection),
                Err(error) => self.lose(&node, &error, share),
            }
        }
    }

    /// Whether the attempt will end in an error and is late already, so that several silent nodes
    /// do not cost a time-out each.
    fn is_hopeless(&self) -> bool {
        (self.failure.is_some() || self.obstacle.is_some()) && Instant::now() >= self.deadline
    }

    fn share_out(&self, pending: Vec<Pending<T>>) -> Vec<(Arc<Node>, Vec<Pending<T>>)> {
        let map = self.router.topology.map(self.deadline);
        let mut shares: Vec<(Arc<Node>, Vec<_>)> = Vec::new();
        for pending in pending {
            let node = match &pending.redirect {
                Some(redirect) => &redirect.node,
                None => map.owner(pending.request.slot),
            };
            match shares.iter_mut().rfind(|(n, _)| Arc::ptr_eq(n, node)) {
                Some((_, share)) => share.push(pending),
                None => shares.push((node.clone(), vec![pending])),
            }
        }
        shares
    }

    fn replicas(&self) -> u32 {
        match self.delivery {
            Delivery::Repeatable => 0,
            Delivery::Confirmed(replicas) => replicas,
            Delivery::AtMostOnce => self.router.address.replicas,
        }
    }

    fn send(&self, connection: &mut Connection, share: &[Pending<T>]) -> RedisResult<()> {
        let mut bytes = Vec::new();
        for pending in share {
            if bytes.len() >= SEND_BYTES {
                connection.send_packed_command(&bytes)?;
                bytes.clear();
            }
            if pending.must_ask() {
                redis::cmd("ASKING").write_packed_command(&mut bytes);
            }
            bytes.extend(&pending.request.packed);
        }
        if self.replicas() > 0 {
            // The server must give up before the socket does.
            let milliseconds = self.router.address.timeout.as_millis() as u64 / 2;
            let mut wait = redis::cmd("WAIT");
            wait.arg(self.replicas()).arg(milliseconds);
            wait.write_packed_command(&mut bytes);
        }
        connection.send_packed_command(&bytes)
    }

    /// On an error, `share` keeps the requests that have had no reply.
    fn receive(
        &mut self,
        node: &Node,
        connection: &mut Connection,
        share: &mut std::iter::Peekable<impl Iterator<Item = Pending<T>>>,
    ) -> RedisResult<()> {
        let mut any_ran = false;
        while let Some(next) = share.peek() {
            if next.must_ask() {
                connection.recv_response()?;
            }
            let reply = connection.recv_response()?;
            let pending = share.next().expect("it was peeked at");
            if let Value::ServerError(error) = &reply
                && error.code() != "TRYAGAIN"
            {
                self.turned_away(node, pending, error)?;
            } else {
                any_ran |= !matches!(reply, Value::ServerError(_));
                if let Err(error) = (self.on_reply)(pending.purpose, reply) {
                    self.fail(error);
                }
            }
        }
        let wanted = self.replicas();
        if wanted > 0 {
            match connection.recv_response()? {
                _ if !any_ran => {}
                Value::ServerError(error) => self.fail(node.refusal(&error)),
                reply => match parse(reply).unwrap_or(0) {
                    confirmed if confirmed >= wanted => {}
                    confirmed => self.fail(Error::Unreplicated {
                        server: node.name(),
                        confirmed,
                        wanted,
                    }),
                },
            }
        }
        Ok(())
    }

    fn turned_away(
        &mut self,
        node: &Node,
        mut pending: Pending<T>,
        error: &ServerError,
    ) -> RedisResult<()> {
        let topology = &self.router.topology;
        match error.code() {
            code @ ("MOVED" | "ASK") => {
                let must_ask = code == "ASK";
                let target = topology.redirected(node, error.details().unwrap_or_default());
                pending.redirect = target.map(|node| Redirect { node, must_ask });
                if !must_ask {
                    topology.doubt();
                }
                self.postponed.push(pending);
                self.obstacle = Some(node.refusal(error));
            }
            "CLUSTERDOWN" | "LOADING" | "MASTERDOWN" | "BUSY" => {
                self.postpone([pending], node.refusal(error));
            }
            code => {
                self.fail(node.refusal(error));
                if code == "READONLY" {
                    // After a failover the same host name may lead to the new primary.
                    return Err(error.clone().into());
                }
            }
        }
        Ok(())
    }

    /// Deals with requests that may have run, on a connection that then failed.
    fn lose(
        &mut self,
        node: &Node,
        error: &RedisError,
        sent: impl IntoIterator<Item = Pending<T>>,
    ) {
        self.router.topology.doubt();
        match (node.failure(error), self.delivery) {
            (Error::Unreachable { server, cause }, Delivery::AtMostOnce) => {
                // Its doubt matters more to the caller than any other error.
                self.failure = Some(Error::ReplyLost { server, cause });
            }
            // Otherwise those that have had their reply would go unconfirmed.
            (error @ Error::Unreachable { .. }, _) if self.replicas() == 0 => {
                self.postpone(sent, error);
            }
            (error, _) => self.fail(error),
        }
    }

    fn postpone(&mut self, requests: impl IntoIterator<Item = Pending<T>>, obstacle: Error) {
        self.router.topology.doubt();
        self.obstacle = Some(obstacle);
        self.postponed
            .extend(requests.into_iter().map(|pending| Pending {
                redirect: None,
                ..pending
            }));
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }
}
