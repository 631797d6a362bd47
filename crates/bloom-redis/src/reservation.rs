//! A batch's place in a queue on the server, which tells other clients of the batch before its keys
//! are in.

use crate::error::Result;
use crate::layout::{Generation, random_id, reservations_key};
use crate::net::{Delivery, Pass, Request, Router};

/// A lease is lengthened for a large batch at this rate. Real inserts are several times faster.
const KEYS_PER_MILLISECOND: u64 = 20;

/// A reservation ends when it is dropped. If its client dies, it ends when its lease runs out.
pub(crate) struct Reservation<'a> {
    router: &'a Router,
    queue: String,
    id: String,
    keys: u64,
    _pass: Pass<'a>,
}

impl<'a> Reservation<'a> {
    /// A reservation for `keys` new keys. It joins the queue at the first [`renew`](Self::renew).
    pub(crate) fn new(
        router: &'a Router,
        generation: &Generation,
        keys: u64,
        pass: Pass<'a>,
    ) -> Self {
        Self {
            router,
            queue: reservations_key(&router.address.name, generation.id),
            id: format!("{:016x}", random_id()),
            keys,
            _pass: pass,
        }
    }

    /// Starts the lease afresh, and returns the number of keys that are reserved ahead of these.
    pub(crate) fn renew(&self) -> Result<u64> {
        let lease = self.router.address.lease_milliseconds() + self.keys / KEYS_PER_MILLISECOND;
        let mut eval = redis::cmd("EVAL");
        eval.arg((include_str!("reservation.lua"), 1, &self.queue));
        eval.arg((&self.id, self.keys, lease));
        let request = Request::new(&self.queue, &eval);
        self.router.ask(Delivery::Repeatable, request)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let request = Request::new(&self.queue, redis::cmd("HDEL").arg((&self.queue, &self.id)));
        let _ = self.router.ask::<()>(Delivery::Repeatable, request);
    }
}
