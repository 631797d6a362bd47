//! Runs a race. `benches/races/run` installs its peers and builds this program.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    races::run(&races::Options::parse())
}
