//! Runs the races. `benches/races/run` installs their peers and builds this program.

use clap::Parser;

fn main() -> anyhow::Result<()> {
    races::run(&races::Options::parse())
}
