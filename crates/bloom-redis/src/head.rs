//! The hash that says which generation of shards is the filter.
//!
//! A replacement names the new generation and retires the old one in one step. Whoever then reads
//! the head removes the retired shards before going on. So nobody uses the new generation while
//! anybody can still use the old one, even if the replacing client dies, and a call can trust its
//! shards without asking the head's node.
//!
//! An abandoned draft was never the filter, so only clients that publish or delete remove it.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::{Duration, Instant};

use bloom_core::file::Header;
use redis::ToRedisArgs;

use crate::error::{Error, Result};
use crate::layout::{self, Generation, MAX_SHARDS};
use crate::net::{Delivery, Request, Router};

const FIELDS: [&str; 9] = [
    "layout",
    "generation",
    "lineage",
    "revision",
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

/// The generation that is the filter.
pub(crate) struct Current {
    pub(crate) id: u64,
    /// The id of the first generation in an unbroken line of replacements.
    pub(crate) lineage: u64,
    /// The number of replacements in that line.
    pub(crate) revision: u64,
    pub(crate) settings: Header,
}

#[derive(Default)]
struct Record {
    /// The id, lineage, revision and settings.
    current: Option<(u64, u64, u64, Vec<u8>)>,
    retired: Vec<Leftover>,
    abandoned: Vec<Leftover>,
}

/// A generation whose shards must go.
struct Leftover {
    field: String,
    id: u64,
    shards: u32,
    /// The replicas that must confirm the removal, or a failover could bring a shard back into use.
    replicas: u32,
}

impl Leftover {
    fn parse(field: &str, id: &str, value: &[u8]) -> Option<Self> {
        let value = str::from_utf8(value).ok()?;
        let (shards, replicas) = value.split_once(' ').unwrap_or((value, "0"));
        Some(Self {
            field: field.into(),
            id: hex(id.as_bytes())?,
            shards: shards.parse().ok().filter(|&shards| shards <= MAX_SHARDS)?,
            replicas: replicas.parse().ok()?,
        })
    }
}

impl<'a> Head<'a> {
    pub(crate) fn of(router: &'a Router) -> Self {
        let name = &router.address.name;
        let key = layout::head_key(name);
        Self { router, name, key }
    }

    pub(crate) fn exists(&self) -> Result<bool> {
        Ok(self.read()?.current.is_some())
    }

    pub(crate) fn current(&self) -> Result<Current> {
        let current = self.settled()?.current;
        let (id, lineage, revision, settings) =
            current.ok_or_else(|| Error::NotFound(self.name.into()))?;
        let settings = Header::from_bytes(&settings).map_err(|error| self.unreadable(error))?;
        Ok(Current {
            id,
            lineage,
            revision,
            settings,
        })
    }

    /// Removes whatever is retired.
    pub(crate) fn settle(&self) -> Result<()> {
        self.settled().map(drop)
    }

    fn settled(&self) -> Result<Record> {
        let deadline = Instant::now() + self.router.address.timeout;
        loop {
            let record = self.read()?;
            match record.retired.iter().try_for_each(|old| self.retire(old)) {
                // A client that may only read waits for one that may write.
                Err(Error::Refused { .. }) if Instant::now() < deadline => sleep(POLL_INTERVAL),
                Err(cause @ (Error::Refused { .. } | Error::Unreplicated { .. })) => {
                    let (name, cause) = (self.name.into(), cause.into());
                    return Err(Error::Unfinished { name, cause });
                }
                outcome => return outcome.map(|()| record),
            }
        }
    }

    /// Removes abandoned drafts.
    pub(crate) fn sweep(&self) -> Result<()> {
        self.read()?.abandoned.iter().try_for_each(|draft| {
            unlink(self.router, self.shard_keys(draft))?;
            self.forget(draft)
        })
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
            let mut current = || {
                let lineage = hex(&fields.remove("lineage")?)?;
                let revision = match fields.remove("revision") {
                    Some(digits) => str::from_utf8(&digits).ok()?.parse().ok()?,
                    None => 0,
                };
                Some((hex(&id)?, lineage, revision, fields.remove("settings")?))
            };
            record.current = Some(current().filter(|_| is_versioned).ok_or_else(foreign)?);
        }
        for (field, value) in fields {
            let (leftovers, id) = match field.split_once(':') {
                Some(("retired", id)) => (&mut record.retired, id),
                Some(("abandoned", id)) => (&mut record.abandoned, id),
                _ if FIELDS.contains(&&*field) => continue,
                _ => return Err(foreign()),
            };
            leftovers.push(Leftover::parse(&field, id, &value).ok_or_else(foreign)?);
        }
        Ok(record)
    }

    fn shard_keys(&self, leftover: &Leftover) -> impl Iterator<Item = String> {
        (0..leftover.shards).map(|index| layout::shard_key(self.name, leftover.id, index))
    }

    fn retire(&self, old: &Leftover) -> Result<()> {
        let requests = self.shard_keys(old).map(|key| {
            let script = (include_str!("retire.lua"), 1, &key);
            ((), Request::new(&key, redis::cmd("EVAL").arg(script)))
        });
        let delivery = Delivery::Confirmed(old.replicas.max(self.router.address.replicas));
        self.router.run(delivery, requests, |(), _| Ok(()))?;
        self.forget(old)
    }

    fn forget(&self, leftover: &Leftover) -> Result<()> {
        let arguments = (&self.key, &leftover.field);
        let request = Request::new(&self.key, redis::cmd("HDEL").arg(arguments));
        self.router.ask(Delivery::Repeatable, request)
    }

    /// Runs a step of `head.lua`. Returns `false` if it must wait for another client's draft.
    pub(crate) fn step(&self, step: &str, id: u64, arguments: impl ToRedisArgs) -> Result<bool> {
        self.deliver_step(Delivery::AtMostOnce, step, id, arguments)
    }

    /// Makes sure that a draft never becomes the filter. Fails with [`Error::Exists`] if it has.
    pub(crate) fn abandon(&self, draft: &Generation) -> Result<()> {
        let shards = draft.shape.region_count();
        self.deliver_step(Delivery::Repeatable, "abandon", draft.id, shards)
            .map(drop)
    }

    fn deliver_step(
        &self,
        delivery: Delivery,
        step: &str,
        id: u64,
        arguments: impl ToRedisArgs,
    ) -> Result<bool> {
        let mut eval = redis::cmd("EVAL");
        eval.arg((include_str!("head.lua"), 1, &self.key));
        eval.arg((step, format!("{id:016x}"))).arg(arguments);
        let request = Request::new(&self.key, &eval);
        match &*self.router.ask::<String>(delivery, request)? {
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

fn hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
