//! A filter in Redis, as the Thrift service uses it.

use bloom_core::{Digest, Digester, KeyTypes, Stats, TypedDigest};
use bloom_redis::{Error, RedisFilter};
use bloom_store::{Refusal, Store};
use bloom_strategies::AnyStrategy;

pub(super) struct Served(pub(super) RedisFilter<AnyStrategy>);

impl Store for Served {
    fn digester(&self) -> &Digester<AnyStrategy> {
        self.0.digester()
    }

    fn key_types(&self) -> KeyTypes {
        self.0.key_types()
    }

    fn contains(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
        let mut answers = vec![false; digests.len()];
        let outcome = self.0.contains_many(digests, &mut answers);
        outcome.map(|()| answers).map_err(refusal)
    }

    fn add(&self, digests: &[Digest], types: KeyTypes) -> Result<Vec<bool>, Refusal> {
        let mut was_new = vec![false; digests.len()];
        let keys = Vec::from_iter(digests.iter().map(|&digest| TypedDigest { digest, types }));
        let outcome = self.0.insert_many_new(&keys, &mut was_new);
        outcome.map(|()| was_new).map_err(refusal)
    }

    fn stats(&self) -> Result<Stats, Refusal> {
        self.0.stats().map_err(refusal)
    }
}

fn refusal(error: Error) -> Refusal {
    match error {
        Error::Full { .. } => Refusal::Full(error.to_string()),
        _ => Refusal::Unavailable(error.to_string()),
    }
}
