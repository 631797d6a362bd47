use std::env;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_core::{Builder, Config, Digester, HashStrategy, KeyRules, KeySource, KeyTypes};
use bloom_input::Keys;
use bloom_strategies::{AnyFilter, AnyStrategy};
use same_file::Handle;

use crate::counts::Counts;
use crate::input::{Hasher, Input, Sources, Splitter};
use crate::store::Location;
use crate::units::{parse_bytes, parse_count, parse_duration, parse_rate};

/// A growing filter that starts tiny ends up with many stages, and slow lookups.
const LEAST_FIRST_CAPACITY: u64 = 10_000;

/// Make a filter from a list of keys
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bloom build users.bloom users.txt
  bloom build leaked.bloom leaked.txt.gz --rate 1e-6 --no-trim --static
  bloom build emails.bloom customers.csv --column email --ignore-case
  bloom build questions.bloom questions.txt --ngram 13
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

    /// Use at most this much memory beside the filter's, as in 2GB, and put other hashes in TMPDIR
    #[arg(long, value_name = "LIMIT", value_parser = parse_bytes)]
    memory: Option<u64>,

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

    /// Distinct keys to make room for, as in 10M [default: the input's plus 5%]
    #[arg(long, value_name = "N", value_parser = parse_count, allow_negative_numbers = true)]
    capacity: Option<u64>,

    /// Make a filter that grows as keys are added
    #[arg(long)]
    grow: bool,

    /// Make a filter that forgets a key this long after it was last added, as in 24h
    #[arg(long, value_name = "TIME", value_parser = parse_duration, conflicts_with = "grow")]
    window: Option<Duration>,

    /// Make the smallest filter, which can never take another key
    #[arg(long = "static", conflicts_with_all = ["capacity", "grow", "window", "compact", "fast"])]
    is_static: bool,

    /// Take the smallest layout rather than the fastest
    #[arg(long)]
    compact: bool,

    /// Take the layout with the fewest memory reads, which speeds up a large filter with a low rate
    #[arg(long, conflicts_with = "compact")]
    fast: bool,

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

    /// Treat 042 and +42 as the integer 42 too, and refuse 42.0
    #[arg(long, conflicts_with = "ngram")]
    integers: bool,
}

fn hash_help() -> String {
    let sound = bloom_strategies::ALL
        .iter()
        .filter(|entry| !entry.is_baseline());
    let names: Vec<_> = sound.map(|entry| entry.name()).collect();
    format!("The hash strategy: {}", names.join(", "))
}

impl Settings {
    fn kind(&self) -> Kind {
        match (self.grow, self.window) {
            _ if self.is_static => Kind::Static,
            (true, _) => Kind::Scalable,
            (_, Some(_)) => Kind::Window,
            _ => Kind::Plain,
        }
    }

    fn config(&self, splitter: Splitter) -> Result<Config> {
        let mut rules = KeyRules::default();
        rules.ignore_case = self.ignore_case;
        rules.trim = !self.no_trim;
        rules.integers = self.integers;
        rules.canonical = true;
        let config = splitter.config(self.capacity.unwrap_or(1), self.rate, rules)?;
        let config = self.window.map_or(config, |window| config.window(window));
        Ok(match (self.compact, self.fast) {
            (true, _) => config.compact(),
            (_, true) => config.fast(),
            _ => config,
        })
    }
}

/// A filter that is yet to be made.
struct Blueprint {
    kind: Kind,
    config: Config,
    /// Whether the input is to decide the capacity, of which `config` has only a minimum.
    is_sized_by_input: bool,
    strategy: AnyStrategy,
    splitter: Splitter,
}

impl Blueprint {
    fn new(args: &Args) -> Result<Self> {
        let settings = &args.settings;
        let mut blueprint = match &args.like {
            Some(other) => {
                let (header, strategy) = other.settings()?;
                let (config, items) = (header.config(), header.item_count());
                Self {
                    kind: header.kind(),
                    config,
                    is_sized_by_input: header.kind() == Kind::Static,
                    strategy,
                    splitter: args.input.splitter_for(other, config, items, None)?,
                }
            }
            None => {
                let splitter = args.input.splitter(0.0)?;
                Self {
                    kind: settings.kind(),
                    config: settings.config(splitter)?,
                    is_sized_by_input: settings.capacity.is_none(),
                    strategy: AnyStrategy::new(&settings.hash, settings.seed)?,
                    splitter,
                }
            }
        };
        blueprint.config = args.input.recorded_in(blueprint.config);
        if let Some(weakness) = blueprint.strategy.weakness() {
            let name = blueprint.strategy.name();
            bail!("the hash strategy {name} is only a baseline, unfit for use, because {weakness}");
        }
        Ok(blueprint)
    }

    /// The settings if there are no keys. A template does not know which fields will fill it.
    fn empty_config(&self) -> Config {
        match self.config.source() == KeySource::lines() {
            true => self.config.with_source(KeySource::default()),
            false => self.config,
        }
    }

    fn fill(self, sources: Sources) -> Result<(AnyFilter, Counts)> {
        let mut filter = AnyFilter::new(self.kind, self.config, self.strategy)?;
        let counts = sources.insert_into(&mut filter)?;
        Ok((filter, counts))
    }

    /// Makes no filter if there are no keys: an empty one in Redis may be larger than this machine.
    fn fill_unless_empty(&self, sources: &Sources) -> Result<(Option<AnyFilter>, Counts)> {
        let mut filled = None;
        let digester = Digester::new(self.strategy.clone(), self.config.rules());
        let hasher = Hasher::new(&digester, KeyTypes::default());
        let digest = |keys: &Keys<'_>| Ok(hasher.digest(keys).typed());
        let counts = sources.add_keys(digest, |digests| {
            let filter = match &mut filled {
                _ if digests.is_empty() => return Ok(()),
                Some(filter) => filter,
                None => filled.insert(AnyFilter::new(
                    self.kind,
                    self.config,
                    self.strategy.clone(),
                )?),
            };
            Ok(filter.insert_many(&digests)?)
        })?;
        Ok((filled, counts))
    }

    fn size_and_fill(self, memory: Option<u64>, sources: Sources) -> Result<(AnyFilter, Counts)> {
        let mut builder = Builder::with_config(self.config, self.strategy)?;
        if let Some(limit) = memory {
            builder = builder.with_memory_limit(limit, env::temp_dir())?;
        }
        sources.size_thread_pool();
        let hasher = Hasher::new(builder.digester(), KeyTypes::default());
        let digest = |keys: &Keys<'_>| Ok(hasher.digest(keys).typed());
        let counts = sources.in_any_order().add_keys(digest, |digests| {
            builder.insert_many(&digests);
            Ok(builder.ensure_ok()?)
        })?;
        let least = match self.kind {
            Kind::Static => return Ok((AnyFilter::build(self.kind, builder)?, counts)),
            Kind::Scalable => LEAST_FIRST_CAPACITY,
            _ => 0,
        };
        let distinct = builder.distinct_count()?;
        let capacity = least.max(distinct + distinct.div_ceil(20));
        ensure!(
            capacity > 0,
            "{}; to make an empty filter, give --capacity or --grow",
            match counts.keyless {
                _ if counts.keys > 0 => "no text has a word",
                0 => "the input is empty",
                _ => "no row has a key",
            }
        );
        builder.make_room_for(capacity);
        Ok((AnyFilter::build(self.kind, builder)?, counts))
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let blueprint = Blueprint::new(args)?;
    let sources = (args.input).sources(blueprint.config.rules(), blueprint.splitter)?;
    let writer = args.filter.create(args.force)?;
    if let Some(server) = writer.server() {
        server.ensure_holds(blueprint.kind)?;
    }
    if let Some(Ok(old)) = args.filter.file().map(Handle::from_path) {
        sources.ensure_apart_from(&old)?;
    }
    let empty_config = blueprint.empty_config();
    let (mut filter, counts) = match writer.server() {
        _ if blueprint.is_sized_by_input => blueprint.size_and_fill(args.memory, sources)?,
        None => blueprint.fill(sources)?,
        Some(server) => match blueprint.fill_unless_empty(&sources)? {
            (Some(filter), counts) => (filter, counts),
            (None, counts) => {
                server.save_empty(blueprint.kind, empty_config, blueprint.strategy, args.force)?;
                counts.report(0);
                return Ok(());
            }
        },
    };
    if counts.keys == 0 {
        filter.set_source(empty_config.source());
    }
    writer.save(&filter)?;
    counts.report(counts.keys);
    Ok(())
}
