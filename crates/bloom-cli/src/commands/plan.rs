use anyhow::Result;
use bloom_core::Config;

use crate::facts::{Facts, STATIC_LAYOUT};
use crate::units::{parse_count, parse_rate};

/// Show what a filter would cost, without making it
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  bloom plan --capacity 1G --rate 0.1%")]
pub(crate) struct Args {
    /// Distinct keys to make room for, as in 10M
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    capacity: u64,

    /// The ceiling on false positives, as in 0.1% or 1e-6
    #[arg(long, default_value = "1%", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: f64,

    /// Take the smallest layout rather than the fastest
    #[arg(long)]
    compact: bool,

    /// Plan a static filter, whose size is within 1% of this from 10,000 keys
    #[arg(long = "static", conflicts_with = "compact")]
    is_static: bool,

    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let config = Config::new(args.capacity, args.rate);
    let mut facts = Facts::default();
    facts
        .count("capacity", args.capacity)
        .rate("rate", args.rate);
    let (bit_count, byte_count) = if args.is_static {
        facts.text("layout", STATIC_LAYOUT);
        let byte_count = config.static_byte_count()?;
        (byte_count.saturating_mul(8), byte_count)
    } else {
        let shape = if args.compact {
            config.compact()
        } else {
            config
        }
        .shape()?;
        facts
            .rate("expected_rate", shape.expected_rate(args.capacity))
            .text("layout", shape.layout())
            .count("hash_count", u64::from(shape.hash_count()));
        (shape.bit_count(), shape.byte_count())
    };
    let bits_per_key = bit_count as f64 / args.capacity.max(1) as f64;
    facts
        .count("bit_count", bit_count)
        .add(
            "bits_per_key",
            bits_per_key,
            format_args!("{bits_per_key:.2}"),
        )
        .bytes("byte_count", byte_count)
        .print(args.json)
}
