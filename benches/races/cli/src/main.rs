//! Times the `bloom` command beside its peers, and writes `docs/speed-cli.md`. Start it by `run.sh`.

mod inputs;
mod measure;
mod page;
mod tasks;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

/// Times the `bloom` command that was built beside this program.
#[derive(Parser)]
struct Args {
    /// Lines to build from and to de-duplicate; a quarter as many are checked
    #[arg(long, default_value_t = 20_000_000, value_parser = clap::value_parser!(u64).range(10_000..))]
    lines: u64,
    /// How often each command runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// The path of DCSO's `bloom`
    #[arg(long)]
    dcso: PathBuf,
    /// The path of `huniq`
    #[arg(long)]
    huniq: PathBuf,
    /// The path of `poppy`
    #[arg(long)]
    poppy: PathBuf,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let folder = tempfile::tempdir()?;
    let inputs = inputs::write(folder.path(), args.lines)?;
    let tools = tasks::Tools::find(&args)?;

    let mut results = Vec::new();
    for task in tasks::all(&tools, &inputs, args.rounds.into()) {
        eprintln!("{}", task.title);
        let timings = measure::task(&task, folder.path())?;
        results.push((task, timings));
    }

    let page = page::render(&results, &tools, args.rounds);
    println!("{page}");
    Ok(bench_kit::write_page(
        bench_kit::docs_dir().join("speed-cli.md"),
        &page,
    )?)
}
