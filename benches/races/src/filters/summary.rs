//! The tables of ratios: the other side's time over ours.

use anyhow::Result;
use bench_kit::{Machine, Table, crate_version, docs_dir, escape, figure, level_name, write_page};
use bloom_core::Simd;

use super::{
    ACCENTED, CYRILLIC, INTEGERS, STRUCTS, URLS, WORDS, boost, chart, fields::FAST, heat,
    heat_name, peers,
};
use crate::{Line, Outcome, Race, Side, race::ratio_text};

pub(super) const COMMON_KEYS: [&str; 5] =
    [WORDS, URLS, INTEGERS[0].0, INTEGERS[1].0, INTEGERS[2].0];

/// Which lines of a row are meant. Where several are, the fastest counts.
#[derive(Clone, Copy)]
pub(super) enum Who {
    /// Those whose names start so.
    Named(&'static str),
    /// Ours, with any strategy and the default layout, whose names end so.
    AnyOfOurs(&'static str),
    AnyPeer,
    AnyPeerOfOurSize,
    /// Boost's single calls, in any shape.
    BoostSingly,
}

use Who::{AnyOfOurs, AnyPeer, AnyPeerOfOurSize, BoostSingly, Named};

impl Who {
    /// The median cost.
    pub(super) fn cost(self, outcome: &Outcome) -> Option<f64> {
        let is_meant = |line: &Line| match self {
            Named(start) => line.name.starts_with(start),
            AnyOfOurs(end) => {
                line.side == Side::Ours && line.name.ends_with(end) && !line.name.starts_with(FAST)
            }
            AnyPeer => line.side == Side::Peer,
            AnyPeerOfOurSize => line.side == Side::Peer && !line.name.ends_with(heat::LARGER),
            BoostSingly => line.name.starts_with("Boost") && line.name.contains("single"),
        };
        outcome.fastest(is_meant).map(|line| line.costs.median())
    }
}

/// The work, its field, our side and the other.
type Comparison = (&'static str, &'static str, Who, Who);

const BATCH: Who = Named("Xxh3 batch");
const SINGLE: Who = Named("Xxh3 single");
const SBBF: Who = Named("sbbf");

/// The only field that races at a lower vector level than the CPU's best.
pub(super) const AT_EVERY_LEVEL: &str = "plain";
/// How many of the headlines are shown for a lower level.
const LOWER_LEVEL_ROWS: usize = 3;

#[rustfmt::skip]
const HEADLINES: &[Comparison] = &[
    ("Batches, best strategy : any peer",      "plain",   AnyOfOurs("batch"),   AnyPeer),
    ("Batches : any peer",                     "plain",   BATCH,                AnyPeer),
    ("Single, best strategy : `sbbf-rs-safe`", "plain",   AnyOfOurs("single"),  SBBF),
    ("Single, best strategy : Boost",          "plain",   AnyOfOurs("single"),  BoostSingly),
    ("Single : `sbbf-rs-safe`",                "plain",   SINGLE,               SBBF),
    ("Single : `fastbloom`'s defaults",        "plain",   SINGLE,               Named("fastbloom")),
    ("Batches at 1e-4, best strategy : any peer", "1e-4", AnyOfOurs("batch"),   AnyPeer),
    ("The same with `fast()`",                 "1e-4",    Named(FAST),          AnyPeer),
    ("Classic layout, single : `fastbloom`",   "classic", SINGLE,               AnyPeer),
    ("Atomic, single : `fastbloom`",           "atomic",  SINGLE,               AnyPeer),
    ("Two threads : one",                      "threads", Named("Xxh3 on two"), BATCH),
    ("The same, noting new keys",              "threads", Named("Noting new keys on two"), Named("Noting new keys on one")),
];

#[rustfmt::skip]
const OTHER_KINDS: &[Comparison] = &[
    ("Scalable, batches : `growable-bloom-filter`", "scalable", BATCH,  AnyPeer),
    ("Scalable, single : `growable-bloom-filter`",  "scalable", SINGLE, AnyPeer),
    ("Counting, batches : `qfilter`",               "counting", BATCH,  AnyPeer),
    ("Counting, single : `qfilter`",                "counting", SINGLE, AnyPeer),
    ("Window, batches : plain filter",              "window",   Named("Xxh3 window batch"), BATCH),
];

/// These are printed, and stay off the page.
#[rustfmt::skip]
const DETAILS: &[Comparison] = &[
    ("`Rounds`, batches : fastest peer",       "plain",   Named("Rounds batch"),       AnyPeer),
    ("`Rapidhash`, batches : fastest peer",    "plain",   Named("Rapidhash batch"),    AnyPeer),
    ("Batches at 1e-4 : peers our size",       "1e-4",    AnyOfOurs("batch"),          AnyPeerOfOurSize),
    ("Lines layout, single : `sbbf-rs-safe`",  "lines",   SINGLE,                      SBBF),
    ("Lines layout, batches : `sbbf-rs-safe`", "lines",   BATCH,                       SBBF),
    ("Atomic, batches : `fastbloom`",          "atomic",  BATCH,                       AnyPeer),
    ("Strategy by name, batches : by type",    "by-name", Named("Xxh3 by name batch"), BATCH),
    ("Batches of 4 : single calls",            "short",   Named("Xxh3 batches of 4"),  SINGLE),
    ("Batches of 2,000, two threads : one",    "short",   Named("Xxh3 on two"),        Named("Xxh3 batches of 2000")),
];

pub(super) fn publish(race: &Race) -> Result<()> {
    let (machine, level) = (Machine::detect(), Simd::detect());
    let corner = format!("On {}", escape(&machine.cpu));
    let publish = |region: &str, table: Table| match table.is_empty() {
        true => Ok(()),
        false => race.publish(region, &table.to_string()),
    };
    println!("\nAt {}, as insert/lookup:", level_name(level));
    if !is_best_level() {
        println!("\n{}", ratios(race, &corner, HEADLINES));
        return publish(&format!("filters-{level}"), means(race, level));
    }
    publish(
        "filters",
        ratios(race, &corner, &[HEADLINES, OTHER_KINDS].concat()),
    )?;
    publish("keys", dear_keys(race, &corner))?;
    let details = ratios(race, &corner, DETAILS);
    if !details.is_empty() {
        println!("\n{details}");
    }

    if race.options.write {
        write_page(
            docs_dir().join("speed/lookups.svg"),
            &chart::lookups(race, &machine.cpu),
        )?;
        let version = |name: &&str| Some(format!("`{name}` {}", crate_version(name)?));
        let crates = peers::CRATES.iter().filter_map(version);
        let versions = Vec::from_iter(boost::version().into_iter().chain(crates)).join(", ");
        race.publish(
            "machine",
            &format!("Measured on {machine}, with {versions}."),
        )?;
    }
    Ok(())
}

/// Whether this is the level that users of this CPU get.
pub(super) fn is_best_level() -> bool {
    Simd::available().next() == Some(Simd::detect())
}

/// The insert and the lookup of one heat, where they were timed.
pub(super) fn outcomes<'a>(race: &'a Race, field: &str, keys: &str) -> [Option<&'a Outcome>; 2] {
    let find = |title| race.outcomes.iter().find(|outcome| outcome.title == title);
    heat::titles(&heat_name(field, keys)).map(find)
}

/// The ratios of insert and lookup on each of the common keys, where they were timed.
type Ratios = [[Option<f64>; 2]; COMMON_KEYS.len()];

/// The ratios and their geometric mean, unless none was timed.
fn compare(race: &Race, &(_, field, ours, theirs): &Comparison) -> Option<(Ratios, f64)> {
    let ratio = |outcome: Option<&Outcome>| Some(theirs.cost(outcome?)? / ours.cost(outcome?)?);
    let pairs = COMMON_KEYS.map(|keys| outcomes(race, field, keys).map(ratio));
    let logs = Vec::from_iter(pairs.into_iter().flatten().flatten().map(f64::ln));
    let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
    (!logs.is_empty()).then_some((pairs, mean))
}

fn ratios(race: &Race, corner: &str, comparisons: &[Comparison]) -> Table {
    let mut table = Table::new([&[corner], &COMMON_KEYS[..], &["Mean"]].concat());
    for comparison in comparisons {
        if let Some((pairs, mean)) = compare(race, comparison) {
            let cells = pairs.map(|pair| cell(pair, ratio_text));
            table.row([&[comparison.0.into()], &cells[..], &[ratio_text(mean)]].concat());
        }
    }
    table
}

fn means(race: &Race, level: Simd) -> Table {
    let mut table = Table::new([format!("Held to {}", level_name(level)), "Mean".into()]);
    for comparison in &HEADLINES[..LOWER_LEVEL_ROWS] {
        if let Some((_, mean)) = compare(race, comparison) {
            table.row([comparison.0, &ratio_text(mean)]);
        }
    }
    table
}

/// The keys that take work before they can be hashed, in nanoseconds.
fn dear_keys(race: &Race, corner: &str) -> Table {
    let mut table = Table::new([corner, "Batches", "Single"]);
    let (exact, folded) = (
        [BATCH, SINGLE],
        ["Xxh3 ignoring case batch", "Xxh3 ignoring case single"].map(Named),
    );
    for (work, field, keys, lines) in [
        ("English words", "ignore-case", WORDS, exact),
        ("English, `ignore_case`", "ignore-case", WORDS, folded),
        ("Accented, `ignore_case`", "ignore-case", ACCENTED, folded),
        ("Cyrillic, `ignore_case`", "ignore-case", CYRILLIC, folded),
        ("A struct of three fields", "derived", STRUCTS, exact),
    ] {
        let costs = |who: Who| outcomes(race, field, keys).map(|outcome| who.cost(outcome?));
        let [batch, single] = lines.map(|who| cell(costs(who), figure));
        if !(batch.is_empty() && single.is_empty()) {
            table.row([work, &batch, &single]);
        }
    }
    table
}

fn cell(pair: [Option<f64>; 2], show: fn(f64) -> String) -> String {
    match pair {
        [None, None] => String::new(),
        _ => pair.map(|value| value.map_or("-".into(), show)).join("/"),
    }
}
