use anyhow::Result;
use bloom_core::Config;
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;

use crate::facts::{Facts, STATIC_LAYOUT};
use crate::units::{parse_count, parse_rate};

/// By then a growing filter holds about a thousand times its first capacity.
const STAGES_SHOWN: usize = 11;

/// Show what a filter would cost, without making it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom plan --capacity 1G --rate 0.1%
  bloom plan --capacity 1M --grow")]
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

    /// Take the layout with the fewest memory reads, which speeds up a large filter with a low rate
    #[arg(long, conflicts_with = "compact")]
    fast: bool,

    /// Plan a filter that starts with this capacity and grows, and show what each stage costs
    #[arg(long)]
    grow: bool,

    /// Plan a static filter, whose size is within 1% of this from 10,000 keys
    #[arg(long = "static", conflicts_with_all = ["compact", "fast", "grow"])]
    is_static: bool,

    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let config = Config::new(args.capacity, args.rate);
    let config = match (args.compact, args.fast) {
        (true, _) => config.compact(),
        (_, true) => config.fast(),
        _ => config,
    };
    let mut facts = Facts::default();
    facts
        .count("capacity", args.capacity)
        .rate("rate", args.rate);
    let (bit_count, byte_count) = if args.is_static {
        facts.text("layout", STATIC_LAYOUT);
        let byte_count = config.static_byte_count()?;
        (byte_count.saturating_mul(8), byte_count)
    } else {
        let first_stage = match args.grow {
            true => config.scalable_stages()?.next(),
            false => None,
        };
        let shape = first_stage.map_or_else(|| config.shape(), |(_, shape)| Ok(shape))?;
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
        .bytes("byte_count", byte_count);
    if args.grow {
        add_growth(config, &mut facts)?;
    }
    facts.print(args.json)
}

/// What the whole filter holds and takes, as it gains each of its first stages.
fn add_growth(config: Config, facts: &mut Facts) -> Result<()> {
    let (mut capacity, mut byte_count) = (0u64, 0u64);
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    for (stage_capacity, shape) in config.scalable_stages()?.take(STAGES_SHOWN) {
        capacity = capacity.saturating_add(stage_capacity);
        byte_count = byte_count.saturating_add(shape.byte_count());
        let bits_per_key = 8.0 * byte_count as f64 / capacity as f64;
        values.push(json!({
            "capacity": capacity,
            "byte_count": byte_count,
            "bits_per_key": bits_per_key,
        }));
        let (keys, bytes) = (HumanCount(capacity), DecimalBytes(byte_count));
        lines.push(format!(
            "up to {keys} keys: {bytes}, {bits_per_key:.1} bits a key"
        ));
    }
    facts.add("growth", values, lines.join("\n"));
    Ok(())
}
