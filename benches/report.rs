//! What `cargo bench` runs.

fn main() -> std::process::ExitCode {
    bloom_bench::main()
}
