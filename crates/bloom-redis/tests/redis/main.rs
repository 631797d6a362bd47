//! Tests against real servers, which they start on loopback. Those that need `redis-server` are
//! ignored unless asked for: `cargo test -p bloom-redis -- --include-ignored`.

mod access;
mod address;
mod capacity;
mod cluster;
mod keys;
mod layout;
mod loss;
mod outage;
mod proxy;
mod publishing;
mod released;
mod replicas;
mod rollback;
mod tls;

use std::ops::Range;

use bloom_core::{BloomFilter, Config};
use bloom_redis::{Address, RedisFilter};
use bloom_xxhash::Xxh3;
use redis_testbed::Server;

type Shared = RedisFilter<Xxh3>;
type Local = BloomFilter<Xxh3>;

/// The filter `f` on `server`, with a time-out that a loaded machine does not reach.
fn address(server: &Server) -> Address {
    address_with(server, "timeout=60")
}

fn address_with(server: &Server, parameters: &str) -> Address {
    server.url(&format!("f&{parameters}")).parse().unwrap()
}

fn small() -> Config {
    Config::new(100_000, 0.01)
}

fn three_shards() -> Config {
    Config::new(14_000_000, 0.01)
}

fn create(address: &Address, config: Config) -> Shared {
    Shared::create(address, config, Xxh3::default()).unwrap()
}

fn open(address: &Address) -> Shared {
    Shared::open(address, Xxh3::default()).unwrap()
}

fn keys(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

fn local(config: Config, range: Range<u64>) -> Local {
    let mut filter = Local::with_config(config, Xxh3::default()).unwrap();
    filter.extend(range);
    filter
}

/// How many of these keys `filter` has.
#[track_caller]
fn hits(filter: &Shared, range: Range<u64>) -> usize {
    let keys = keys(range);
    let mut answers = vec![false; keys.len()];
    filter.contains_many(&keys, &mut answers).unwrap();
    answers.iter().filter(|&&present| present).count()
}

/// The shards' keys on `server`, in order.
fn shards(server: &Server) -> Vec<String> {
    let mut keys = server.keys();
    keys.retain(|key| key.contains('{'));
    keys
}

/// What `work` gives on each of `count` threads that start together.
fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, work) = (&std::sync::Barrier::new(count), &work);
    std::thread::scope(|scope| {
        let spawn = |index| {
            scope.spawn(move || {
                start.wait();
                work(index)
            })
        };
        let threads: Vec<_> = (0..count).map(spawn).collect();
        threads.into_iter().map(|t| t.join().unwrap()).collect()
    })
}

macro_rules! assert_fails {
    ($outcome:expr, $pattern:pat $(if $guard:expr)?) => {
        match $outcome {
            Err($pattern) $(if $guard)? => {}
            other => panic!("expected {}, got {other:?}", stringify!($pattern)),
        }
    };
}
pub(crate) use assert_fails;
