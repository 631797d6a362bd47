//! The hash that says which generation of shards is the filter.
//!
//! A replacement names the new generation and retires the old one in one step. Whoever then reads
//! the head removes the retired shards before going on. So nobody uses the new generation while
//! anybody can still use the old one, even if the replacing client dies, and a call needs no word
//! with the head's node to be sure that its shards are the filter.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bloom_core::file::Header;
use redis::ToRedisArgs;

use crate::error::{Error, Result};
use crate::layout::{self, Generation, MAX_SHARDS};
use crate::net::{Delivery, Request, Router};

const FIELDS: [&str; 7] = [
    "layout",
    "generation",
    "shards",
    "settings",
    "draft",
    "draft_shards",
    "lease",
];
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub(crate) struct Head<'a> {
    router: &'a Router,
    name: &'a str,
    key: String,
}

#[derive(Default)]
struct Record {
    /// The current generation's id and settings.
    current: Option<(u64, Vec<u8>)>,
    /// The ids and shard counts of generations that must go.
    retired: Vec<(u64, u32)>,
}

impl<'a> Head<'a> {
    pub(crate) fn of(router: &'a Router) -> Self {
        let name = &router.address.name;
        let key = layout::head_key(name);
        Self { router, name, key }
    }

    /// The current generation's id and settings.
    pub(crate) fn current(&self) -> Result<(u64, Header)> {
        let current = self.settle()?;
        let (id, settings) = current.ok_or_else(|| Error::NotFound(self.name.into()))?;
        let settings = Header::from_bytes(&settings).map_err(|error| self.unreadable(error))?;
        Ok((id, settings))
    }

    /// Removes whatever is retired, and returns what is current.
    pub(crate) fn settle(&self) -> Result<Option<(u64, Vec<u8>)>> {
        let deadline = Instant::now() + self.router.address.timeout;
        loop {
            let record = self.read()?;
            let mut retired = record.retired.into_iter();
            match retired.try_for_each(|(id, shards)| self.remove(id, shards)) {
                // A client that may only read waits for one that may write.
                Err(Error::Refused { .. }) if Instant::now() < deadline => sleep(POLL_INTERVAL),
                outcome => return outcome.map(|()| record.current),
            }
        }
    }

    fn read(&self) -> Result<Record> {
        let request = Request::new(&self.key, redis::cmd("HGETALL").arg(&self.key));
        let mut fields: HashMap<String, Vec<u8>> =
            self.router.ask(Delivery::Repeatable, request)?;
        let is_versioned = match fields.get("layout") {
            Some(version) if version != layout::VERSION.as_bytes() => {
                return Err(self.unreadable("a newer version made it"));
            }
            version => version.is_some(),
        };
        let foreign = || self.unreadable("it holds something other than a filter");
        let mut record = Record::default();
        if let Some(id) = fields.remove("generation") {
            let id = number(&id, 16).filter(|_| is_versioned);
            record.current = Some(id.zip(fields.remove("settings")).ok_or_else(foreign)?);
        }
        for (field, value) in fields {
            if let Some(id) = field.strip_prefix("retired:") {
                let shards = number(&value, 10).filter(|&shards| shards <= MAX_SHARDS.into());
                let (id, shards) = number(id.as_bytes(), 16).zip(shards).ok_or_else(foreign)?;
                record.retired.push((id, shards as u32));
            } else if !FIELDS.contains(&&*field) {
                return Err(foreign());
            }
        }
        Ok(record)
    }

    fn remove(&self, id: u64, shards: u32) -> Result<()> {
        let keys = (0..shards).map(|index| layout::shard_key(self.name, id, index));
        unlink(self.router, keys)?;
        let mut forget = redis::cmd("HDEL");
        forget.arg(&self.key).arg(format!("retired:{id:016x}"));
        let request = Request::new(&self.key, &forget);
        self.router.ask(Delivery::Repeatable, request)
    }

    /// Runs a step of `head.lua`. Returns `false` if it must wait for another client's draft.
    pub(crate) fn step(&self, step: &str, id: u64, arguments: impl ToRedisArgs) -> Result<bool> {
        let mut eval = redis::cmd("EVAL");
        eval.arg((include_str!("head.lua"), 1, &self.key));
        eval.arg((step, format!("{id:016x}"))).arg(arguments);
        let request = Request::new(&self.key, &eval);
        match &*self.router.ask::<String>(Delivery::AtMostOnce, request)? {
            "done" => Ok(true),
            "busy" => Ok(false),
            "exists" => Err(Error::Exists(self.name.into())),
            "superseded" => Err(Error::Superseded(self.name.into())),
            _ => Err(Error::unexpected_reply()),
        }
    }

    /// Has the shards of `generation` expire after `time`, or never. Returns that moment by the
    /// clock of the head's node, for the head to follow: shards must not outlive it.
    pub(crate) fn expire_shards(
        &self,
        generation: &Generation,
        time: Option<Duration>,
    ) -> Result<Option<u64>> {
        let moment = time.map(|time| self.moment_after(time)).transpose()?;
        let requests = generation.shards().map(|shard| match moment {
            Some(moment) => ((), shard.request("PEXPIREAT", moment)),
            None => ((), shard.request("PERSIST", None::<u64>)),
        });
        self.router
            .run(Delivery::AtMostOnce, requests, |(), _| Ok(()))?;
        Ok(moment)
    }

    /// In milliseconds since 1970.
    fn moment_after(&self, time: Duration) -> Result<u64> {
        let request = Request::new(&self.key, &redis::cmd("TIME"));
        let (seconds, microseconds) = self.router.ask(Delivery::Repeatable, request)?;
        let now = Duration::from_secs(seconds) + Duration::from_micros(microseconds);
        let moment = now.saturating_add(time).as_millis();
        Ok(moment.min(i64::MAX as u128) as u64)
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unreadable(format!("the key {}: {cause}", self.key))
    }
}

pub(crate) fn unlink(router: &Router, keys: impl Iterator<Item = impl AsRef<str>>) -> Result<()> {
    let requests = keys.map(|key| {
        let key = key.as_ref();
        ((), Request::new(key, redis::cmd("UNLINK").arg(key)))
    });
    router.run(Delivery::Repeatable, requests, |(), _| Ok(()))
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
