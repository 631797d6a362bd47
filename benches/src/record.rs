//! Everything that one run measures. It holds counts and timings, never a judgement.

use bench_kit::{Machine, Samples};
use serde::{Deserialize, Serialize};

/// The rate that filters are sized for, wherever the report does not vary it.
pub(crate) const USUAL_RATE: f64 = 0.01;
/// How many keys go into a filter between two readings of the clock, and so into one batch.
pub(crate) const KEYS_PER_SLICE: usize = 8_192;
/// The longest key that is tested for a blind spot.
pub(crate) const LONGEST_KEY: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub setting: Setting,
    /// The first is the main one: the word list, or the user's keys.
    pub key_sets: Vec<KeySetSummary>,
    pub strategies: Vec<Figures>,
    pub tutorial: Option<Tutorial>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Setting {
    pub machine: Machine,
    pub simd: String,
    pub versions: Vec<(String, String)>,
    pub quick: bool,
    pub is_debug_build: bool,
    pub own_keys: bool,
    pub timing_rounds: usize,
    pub seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct KeySetSummary {
    pub name: String,
    pub inserted: u64,
    pub held_out: u64,
    pub mean_length: f64,
}

impl KeySetSummary {
    pub(crate) fn total(&self) -> u64 {
        self.inserted + self.held_out
    }
}

/// What is known of a strategy before it is measured.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct About {
    pub name: String,
    pub description: String,
    /// Why the table of strategies lists it only as a baseline.
    pub weakness: Option<String>,
    pub is_default: bool,
    /// Whether the user's program added it.
    pub is_users: bool,
}

/// All about one strategy.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub about: About,
    pub hash_bits: u32,
    pub is_well_mixed: bool,
    pub rates: Vec<Rate>,
    pub speeds: Vec<Speed>,
    /// In the order of [`Record::key_sets`].
    pub on_key_sets: Vec<OnKeySet>,
    pub fill: Vec<Fill>,
    pub by_length: Vec<LengthSpeed>,
    pub heat_map: HeatMap,
    pub independence: Independence,
    /// One for each seed tried, and none if the stress tests did not run.
    pub stress: Vec<Stress>,
    pub dead_seed: Option<DeadSeed>,
}

/// How many keys were reported present, of those asked and never inserted.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub hits: u64,
    pub asked: u64,
}

impl Tally {
    pub(crate) fn of(answers: impl ExactSizeIterator<Item = bool>) -> Self {
        Self {
            asked: answers.len() as u64,
            hits: answers.filter(|&present| present).count() as u64,
        }
    }

    pub(crate) fn rate(self) -> f64 {
        self.hits as f64 / self.asked as f64
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Layout {
    Default,
    Classic,
}

impl Layout {
    pub(crate) const ALL: [Self; 2] = [Self::Default, Self::Classic];
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Rate {
    pub layout: Layout,
    pub target: f64,
    pub model: f64,
    pub bit_count: u64,
    /// `None` if the hash is too narrow for the target, so that the library refuses the filter.
    pub measured: Option<Tally>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Call {
    Single,
    Batch,
}

impl Call {
    pub(crate) const ALL: [Self; 2] = [Self::Single, Self::Batch];
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Operation {
    Insert,
    Hit,
    Miss,
}

impl Operation {
    pub(crate) const ALL: [Self; 3] = [Self::Insert, Self::Hit, Self::Miss];
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Speed {
    pub layout: Layout,
    pub call: Call,
    pub operation: Operation,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LengthSpeed {
    pub length: usize,
    #[serde(flatten)]
    pub timing: Timing,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Timing {
    /// The median, per key.
    pub nanos: f64,
    /// The interquartile range as a fraction of the median.
    pub spread: f64,
}

impl From<&Samples> for Timing {
    fn from(nanos: &Samples) -> Self {
        Self {
            nanos: nanos.median(),
            spread: nanos.spread(),
        }
    }
}

/// What one strategy's raw values look like on one key set, and what filters make of them.
#[derive(Serialize, Deserialize)]
pub(crate) struct OnKeySet {
    pub ours: Tally,
    /// In a hand-written filter that uses the value as it comes.
    pub unmixed: Tally,
    /// Held-out keys with the very value of an inserted key.
    pub floor: Tally,
    pub distinct_values: u64,
    /// How many keys share the commonest value, and the first two of them.
    pub largest_pile: u64,
    pub pile_sample: Option<[String; 2]>,
    pub buckets: u64,
    /// Chi-squared per degree of freedom.
    pub low_bits_unevenness: f64,
    pub top_bits_unevenness: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fill {
    /// Keys inserted, as a fraction of the capacity.
    pub load: f64,
    pub model: f64,
    pub measured: Tally,
}

/// Avalanche of the raw value. Bias is 0 for a bit that flips half the time, 1 for always or never.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HeatMap {
    pub samples: u64,
    pub mean_bias: f64,
    /// A row for each key bit, and in it a digit for each hash bit: the bias in ninths.
    pub rows: Vec<String>,
}

/// How the bits of the raw value answer the flip of one key bit, alone and in pairs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Independence {
    pub lengths: Vec<usize>,
    /// Keys of each length.
    pub samples: u64,
    pub worst_bit: BitBias,
    pub worst_pair: BitBias,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct BitBias {
    pub length: usize,
    pub key_bit: usize,
    /// The same bit twice, for a bit alone.
    pub hash_bits: [usize; 2],
    pub bias: f64,
}

/// The stress tests under one seed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Stress {
    pub seed: u64,
    /// Longer keys had only a sample of their bytes tested for a blind spot.
    pub every_byte_up_to: usize,
    pub blind_spot: Option<BlindSpot>,
    pub twins: Vec<Twins>,
    pub collisions: Vec<Collisions>,
    /// At the length that came closest to failing.
    pub avalanche: Avalanche,
}

/// Bytes that can change without changing the value, at the length of key that has the most.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct BlindSpot {
    pub length: usize,
    /// The first and the last such byte.
    pub span: [usize; 2],
    pub bytes: usize,
    /// The bits that are ignored in the first such byte.
    pub mask: u8,
    /// The shortest length at which any such byte was found.
    pub shortest: usize,
}

/// Random keys of this length keep their values through this change.
#[derive(Serialize, Deserialize)]
pub(crate) struct Twins {
    pub length: usize,
    pub change: Change,
}

/// What makes a key into its twin. Places are counted from 0.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Change {
    FlipBit(usize),
    FlipTwoBits([usize; 2]),
    /// The key's second block of `width` bytes is all zeros.
    FlipBesideZeros {
        width: usize,
        byte: usize,
    },
    AppendZeros(usize),
    PrependZero,
    AppendByte(u8),
    /// The key is one byte over and over, and gets one more.
    LengthenRun,
    SwapBlocks {
        width: usize,
        at: [usize; 2],
    },
    /// The key has two equal blocks, and both get the same new bytes.
    ReplaceEqualBlocks {
        width: usize,
        at: [usize; 2],
    },
}

/// Keys of this length have the same values under this seed as under seed 0.
#[derive(Serialize, Deserialize)]
pub(crate) struct DeadSeed {
    pub seed: u64,
    pub length: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Avalanche {
    pub length: usize,
    pub samples: u64,
    /// Over every pair of a key bit and a bit of the digest's bottom half, then of its top half.
    pub worst_biases: [f64; 2],
}

/// Keys minus distinct raw values.
#[derive(Serialize, Deserialize)]
pub(crate) struct Collisions {
    pub family: String,
    pub is_random: bool,
    pub keys: u64,
    pub whole: u64,
    /// In the bottom 32 bits, then in the top 32.
    pub halves: [u64; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Tutorial {
    pub words: u64,
    pub positions: Vec<(String, [usize; 3])>,
    pub searches: Vec<Search>,
    pub is_timed_by_criterion: bool,
    /// At the tutorial's size.
    pub small: TutorialSize,
    /// At the textbook size for [`USUAL_RATE`].
    pub large: TutorialSize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct TutorialSize {
    pub bit_count: u64,
    pub bits_set: u64,
    pub tutorial_hashes: Tally,
    pub sound_hashes: Tally,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Search {
    pub name: String,
    pub bytes: u64,
    pub hit_nanos: f64,
    /// `None` for a search that never gives up.
    pub miss: Option<Miss>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Miss {
    pub nanos: f64,
    pub wrong: Tally,
}
