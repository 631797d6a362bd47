//! Threads share one filter to greet each first-time visitor.
//!
//!     cargo run --release -p bloom-examples --example visitors

use std::collections::HashSet;
use std::thread;

use bloom_core::{AtomicFilter, Error};
use bloom_xxhash::Xxh3;

const VISITORS: u64 = 500_000;
const VISITS_EACH: u64 = 3;
const THREADS: u64 = 4;

fn visitor(visit: u64) -> String {
    format!("visitor-{}@example.com", visit % VISITORS)
}

fn main() -> Result<(), Error> {
    let seen = AtomicFilter::new(VISITORS, 0.001, Xxh3::default())?;
    let visits = VISITORS * VISITS_EACH;

    let greetings: usize = thread::scope(|scope| {
        let serve = |thread| {
            let (seen, share) = (&seen, visits / THREADS);
            let visits = thread * share..(thread + 1) * share;
            scope.spawn(move || visits.filter(|&visit| seen.insert(&visitor(visit))).count())
        };
        let threads: Vec<_> = (0..THREADS).map(serve).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    assert!((0..VISITORS).all(|visit| seen.contains(&visitor(visit))));

    // A false positive misses a greeting, and two threads that meet one visitor at the same
    // instant may both greet.
    println!("{visits} visits by {VISITORS} visitors on {THREADS} threads");
    println!("greeted as new: {greetings}");

    let set: HashSet<String> = (0..VISITORS).map(visitor).collect();
    let slots = set.capacity() * (size_of::<String>() + 1);
    let set_bytes = slots + set.iter().map(String::len).sum::<usize>();
    let megabytes = |bytes: u64| bytes as f64 / 1e6;
    println!("filter:  {:.1} MB", megabytes(seen.byte_count()));
    println!("HashSet: {:.1} MB or more", megabytes(set_bytes as u64));
    Ok(())
}
