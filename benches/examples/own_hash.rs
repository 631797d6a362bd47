//! Writes the whole report to `hash-report`, with a hash of your own beside ours. A copy of this
//! program needs only `bloom-bench` among its dependencies. Call `with` once for each strategy.

use bloom_bench::{HashStrategy, Report};

#[derive(Clone)]
struct Djb2;

impl HashStrategy for Djb2 {
    fn name(&self) -> &str {
        "djb2"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        let step = |hash: u64, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        key.iter().fold(5381, step)
    }
}

fn main() -> std::process::ExitCode {
    Report::new().with(Djb2, "Bernstein's hash").run()
}
