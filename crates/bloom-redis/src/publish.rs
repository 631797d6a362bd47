//! Writes a new generation out of sight, then makes it the filter.

use std::thread::sleep;
use std::time::Duration;

use bloom_core::file::Header;

use crate::contents;
use crate::error::{Error, Result};
use crate::head::{Current, Head, POLL_INTERVAL};
use crate::layout::{self, Generation, Shard};
use crate::net::{Delivery, Request, Router};

/// A draft's shards expire after this long, in case its client dies and no other cleans up.
const DRAFT_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
const SHARDS_PER_LEASE: usize = 3;

/// The bytes and item count of a local filter.
pub(crate) type Source<'a> = (&'a [u8], u64);

/// Makes the filter, empty or from `source`. One client at a time drafts a name and the others wait,
/// so a fleet that starts at once needs the memory of one filter.
///
/// Returns the new generation, even if another has replaced it already.
pub(crate) fn publish(
    router: &Router,
    settings: Header,
    source: Option<Source<'_>>,
    may_replace: bool,
) -> Result<Current> {
    let draft = Draft {
        router,
        head: Head::of(router),
        generation: Generation::new(&router.address, layout::random_id(), settings)?,
    };
    draft.head.settle()?;
    let prepared = match draft.claim(may_replace) {
        Err(error @ Error::Exists(_)) => return Err(error),
        claimed => claimed.and_then(|()| draft.write(source)),
    };
    let expires_at = prepared.and_then(|()| draft.seal()).inspect_err(|_| {
        let _ = draft.abandon();
    })?;
    draft.commit(expires_at)?;
    let current = draft.head.current();
    let current = current.map_err(|cause| draft.published(cause))?;
    let Generation { id, settings, .. } = draft.generation;
    Ok(Current {
        id,
        settings,
        ..current
    })
}

struct Draft<'a> {
    router: &'a Router,
    head: Head<'a>,
    generation: Generation,
}

impl Draft<'_> {
    /// The shard count, and the milliseconds of silence after which another client may take over.
    fn lease(&self) -> (u32, u64) {
        let shards = self.generation.shape.region_count();
        (shards, self.router.address.lease_milliseconds())
    }

    fn claim(&self, may_replace: bool) -> Result<()> {
        let arguments = (self.lease(), may_replace);
        while !self.head.step("claim", self.generation.id, arguments)? {
            sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    fn write(&self, source: Option<Source<'_>>) -> Result<()> {
        // This frees the memory of any draft that another client abandoned.
        let _ = self.head.sweep();
        let shards: Vec<_> = self.generation.shards().collect();
        for shards in shards.chunks(SHARDS_PER_LEASE) {
            let requests = shards.iter().flat_map(|&shard| match source {
                Some(source) => vec![self.filled(shard, source)],
                None => self.empty(shard).into(),
            });
            let requests = requests.map(|request| ((), request));
            self.router
                .run(Delivery::AtMostOnce, requests, |(), _| Ok(()))?;
            self.head.step("renew", self.generation.id, self.lease())?;
        }
        Ok(())
    }

    fn empty(&self, shard: Shard<'_>) -> [Request; 2] {
        let (offset, marker) = (self.generation.marker_offset(), self.generation.marker());
        [
            shard.request("SETRANGE", (offset, &marker[..])),
            shard.request("EXPIRE", DRAFT_LIFE.as_secs()),
        ]
    }

    /// Only the sum of the shards' item counts means anything, so the first shard gets the total.
    fn filled(&self, shard: Shard<'_>, (bits, item_count): Source<'_>) -> Request {
        let item_count = if shard.index == 0 { item_count } else { 0 };
        let item_count = item_count.min(i64::MAX as u64).to_be_bytes();
        let string = [
            &item_count,
            &bits[shard.region()],
            &self.generation.marker(),
        ]
        .concat();
        shard.request("SET", (string, "EX", DRAFT_LIFE.as_secs()))
    }

    /// Gives the shards the filter's expiry in place of a draft's, and returns that moment.
    fn seal(&self) -> Result<Option<u64>> {
        let expiry = self.router.address.expiry;
        let expires_at = self.head.expire_shards(&self.generation, expiry)?;
        // A server that is short of memory may have evicted one shard to make room for the next.
        contents::item_counts(self.router, &self.generation)?;
        Ok(expires_at)
    }

    /// Makes the draft the filter. An error says whether that happened despite the failure.
    fn commit(&self, expires_at: Option<u64>) -> Result<()> {
        let Generation { id, settings, .. } = &self.generation;
        let replicas = self.router.address.replicas;
        let arguments = (layout::VERSION, settings.to_bytes(), replicas, expires_at);
        let Err(cause) = self.head.step("commit", *id, arguments) else {
            return Ok(());
        };
        match (self.abandon(), cause) {
            (Err(Error::Exists(_)), Error::ReplyLost { .. }) if replicas == 0 => Ok(()),
            (Err(Error::Exists(_)), cause) => Err(self.published(cause)),
            (Err(_), cause @ (Error::ReplyLost { .. } | Error::Unreplicated { .. })) => {
                let (name, cause) = (self.router.address.name.clone(), cause.into());
                Err(Error::MaybePublished { name, cause })
            }
            (_, cause) => Err(cause),
        }
    }

    fn published(&self, cause: Error) -> Error {
        let (name, cause) = (self.router.address.name.clone(), cause.into());
        Error::Published { name, cause }
    }

    /// As [`Head::abandon`]. Shards that cannot be removed now are left to the next client that
    /// publishes or deletes.
    fn abandon(&self) -> Result<()> {
        self.head.abandon(&self.generation)?;
        let _ = self.head.sweep();
        Ok(())
    }
}
