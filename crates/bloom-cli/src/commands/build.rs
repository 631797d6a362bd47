use anyhow::{Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_core::{BloomFilter, Config, Digester, HashStrategy, KeyRules, ScalableFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};
use same_file::Handle;

use crate::input::{Input, Sources, digest_into};
use crate::shared;
use crate::store::Location;
use crate::units::{parse_count, parse_rate};

/// A growing filter that starts tiny ends up with many stages, and slow lookups.
const LEAST_FIRST_CAPACITY: u64 = 10_000;

/// Make a filter from a list of keys
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom build users.bloom users.txt
  bloom build leaked.bloom leaked.txt.gz --rate 0.1% --capacity 10M --no-trim
  bloom build emails.bloom customers.csv --column email --ignore-case
  seq 1000 | bloom build ids.bloom --integers --grow")]
pub(crate) struct Args {
    /// The filter to make
    #[arg(value_hint = clap::ValueHint::FilePath)]
    filter: Location,

    #[command(flatten)]
    settings: Settings,

    /// Copy all the settings of this filter, so that the two can merge
    #[arg(long, value_name = "OTHER", conflicts_with = "Settings", value_hint = clap::ValueHint::FilePath)]
    like: Option<Location>,

    /// Replace FILTER if it exists
    #[arg(short, long)]
    force: bool,

    #[command(flatten)]
    input: Input,
}

#[derive(clap::Args)]
struct Settings {
    /// The ceiling on false positives, as in 0.1% or 1e-6
    #[arg(long, default_value = "1%", value_parser = parse_rate, allow_negative_numbers = true)]
    rate: f64,

    /// Distinct keys to make room for, as in 10M [default: the input plus 5%]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    capacity: Option<u64>,

    /// Make a filter that grows as keys are added; such filters do not merge
    #[arg(long)]
    grow: bool,

    #[arg(long, value_name = "NAME", default_value = bloom_strategies::DEFAULT, help = hash_help())]
    hash: String,

    /// The seed of the hash
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Treat keys that differ only in case as one
    #[arg(long)]
    ignore_case: bool,

    /// Keep white space round keys, as passwords need
    #[arg(long)]
    no_trim: bool,

    /// Store 42 as the integer 42, as a program that inserts `42u64` does
    #[arg(long)]
    integers: bool,
}

fn hash_help() -> String {
    let sound = bloom_strategies::ALL
        .iter()
        .filter(|entry| !entry.is_baseline());
    let names: Vec<_> = sound.map(|entry| entry.name()).collect();
    format!("The hash strategy: {}", names.join(", "))
}

/// A filter that is yet to be made.
struct Blueprint {
    /// Unless the input decides the capacity.
    config: Option<Config>,
    rules: KeyRules,
    strategy: AnyStrategy,
    grows: bool,
}

impl Blueprint {
    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut rules = KeyRules::default();
        rules.ignore_case = settings.ignore_case;
        rules.trim = !settings.no_trim;
        rules.integers = settings.integers;
        Ok(Self {
            config: settings
                .capacity
                .map(|capacity| Config::new(capacity, settings.rate)),
            rules,
            strategy: AnyStrategy::new(&settings.hash, settings.seed)?,
            grows: settings.grow,
        })
    }

    fn like(other: &Location) -> Result<Self> {
        let (header, strategy) = other.settings()?;
        let grows = match header.kind() {
            Kind::Plain => false,
            Kind::Scalable => true,
            kind => bail!("{other} is a {kind} filter, which `bloom build` does not make"),
        };
        let config = header.config();
        Ok(Self {
            config: Some(config),
            rules: config.rules(),
            strategy,
            grows,
        })
    }

    fn empty_filter(&self, config: Config) -> Result<AnyFilter> {
        let (config, strategy) = (config.with_rules(self.rules), self.strategy.clone());
        Ok(match self.grows {
            true => ScalableFilter::with_config(config, strategy)?.into(),
            false => BloomFilter::with_config(config, strategy)?.into(),
        })
    }

    fn fill(&self, config: Config, sources: &Sources) -> Result<AnyFilter> {
        let mut filter = self.empty_filter(config)?;
        let counts = sources.insert_into(&mut filter)?;
        counts.report(counts.keys);
        Ok(filter)
    }

    fn size_and_fill(&self, rate: f64, sources: &Sources) -> Result<AnyFilter> {
        let (digester, mut digests) =
            (Digester::new(self.strategy.clone(), self.rules), Vec::new());
        let counts =
            sources.for_each(|batch| digest_into(&digester, &batch.keys(), &mut digests))?;
        counts.report(counts.keys);
        let count = digests.len() as u64;
        ensure!(
            count > 0 || self.grows,
            "the input is empty; to make an empty filter, give --capacity or --grow"
        );
        let least = if self.grows { LEAST_FIRST_CAPACITY } else { 0 };
        let capacity = least.max(count + count.div_ceil(20));
        let mut filter = self.empty_filter(Config::new(capacity, rate))?;
        filter.insert_many(&digests)?;
        Ok(filter)
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let blueprint = match &args.like {
        Some(other) => Blueprint::like(other)?,
        None => Blueprint::from_settings(&args.settings)?,
    };
    if let Some(weakness) = blueprint.strategy.weakness() {
        let name = blueprint.strategy.name();
        bail!("the hash strategy {name} is only a baseline, unfit for use, because {weakness}");
    }
    let sources = args.input.sources(blueprint.rules)?;
    let address = args.filter.address()?;
    ensure!(
        address.is_none() || !blueprint.grows,
        "a filter in Redis cannot grow; give --capacity instead"
    );
    let writer = args.filter.create(args.force)?;
    if let (Some(address), Some(config)) = (address, blueprint.config) {
        let (config, strategy) = (config.with_rules(blueprint.rules), blueprint.strategy);
        return match shared::fill(config, &strategy, &sources)?.0 {
            Some(filter) => writer.save(&filter.into()),
            None => shared::save_empty(address, config, strategy, args.force),
        };
    }
    if let Some(Ok(old)) = args.filter.file().map(Handle::from_path) {
        sources.ensure_apart_from(&old)?;
    }
    writer.save(&match blueprint.config {
        Some(config) => blueprint.fill(config, &sources)?,
        None => blueprint.size_and_fill(args.settings.rate, &sources)?,
    })
}
