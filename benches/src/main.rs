//! The report as a command, for comparing the strategies on your own keys.

fn main() -> std::process::ExitCode {
    bloom_bench::Report::new().run()
}
