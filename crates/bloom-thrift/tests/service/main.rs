//! The server on loopback over a filter in memory.

mod calls;
mod connections;
mod limits;
mod wire;

use std::net::SocketAddr;
use std::sync::Mutex;
use std::thread;

use bloom_core::{BloomFilter, Config, Digest, Digester, KeyTypes, Stats, TypedDigest};
use bloom_strategies::AnyStrategy;
use bloom_thrift::{Refusal, Server, Stopper, Store};

struct Memory {
    filter: Mutex<BloomFilter<AnyStrategy>>,
    digester: Digester<AnyStrategy>,
    refusal: Option<Refusal>,
}

impl Memory {
    fn new() -> Self {
        Self::with_config(Config::new(200_000, 1e-9))
    }

    fn with_config(config: Config) -> Self {
        let filter = BloomFilter::with_config(config, AnyStrategy::default()).unwrap();
        Self {
            digester: filter.digester().clone(),
            filter: Mutex::new(filter),
            refusal: None,
        }
    }
}

impl Store for Memory {
    fn digester(&self) -> &Digester<AnyStrategy> {
        &self.digester
    }

    fn key_types(&self) -> KeyTypes {
        self.filter.lock().unwrap().key_types()
    }

    fn contains(&self, digests: &[Digest]) -> Result<Vec<bool>, Refusal> {
        let filter = self.filter.lock().unwrap();
        Ok(digests.iter().map(|key| filter.contains(key)).collect())
    }

    fn add(&self, digests: &[Digest], types: KeyTypes) -> Result<Vec<bool>, Refusal> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        let mut filter = self.filter.lock().unwrap();
        let insert = |&digest| filter.insert(&TypedDigest { digest, types });
        Ok(digests.iter().map(insert).collect())
    }

    fn stats(&self) -> Result<Stats, Refusal> {
        Ok(self.filter.lock().unwrap().stats())
    }
}

fn loopback() -> Server {
    Server::bind(([127, 0, 0, 1], 0).into()).unwrap()
}

fn serving<T>(store: &dyn Store, test: impl FnOnce(SocketAddr) -> T) -> T {
    running(loopback(), store, test)
}

/// Runs `test` against `server`, then stops the server and waits for it.
fn running<T>(server: Server, store: &dyn Store, test: impl FnOnce(SocketAddr) -> T) -> T {
    struct StopOnDrop(Stopper);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            self.0.stop();
        }
    }
    thread::scope(|scope| {
        let (address, _stop) = (server.address(), StopOnDrop(server.stopper()));
        scope.spawn(|| server.run(store));
        test(address)
    })
}
