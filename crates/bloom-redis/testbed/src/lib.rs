//! Starts Redis servers and clusters on loopback, for tests and benchmarks. Each stops when dropped.
//!
//! The program is `redis-server`, or the one that `BLOOM_REDIS_SERVER` names.

mod cluster;
mod server;

use std::time::{Duration, Instant};

pub use cluster::Cluster;
pub use server::Server;

/// Waits for `condition`.
///
/// # Panics
///
/// If it is still false after a minute.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
