//! From one key to its digest.

use alloc::vec;

use super::digest::{Digest, mix};
use super::digests::GROUP;
use super::identity::Identity;
use super::strategy::HashStrategy;
use crate::cpu::Simd;
use crate::error::Error;
use crate::key::{Encoder, Form, Key, KeyRules, KeySource, Origin, Rules, Slot};

/// Keys that outgrow a slot are encoded on the stack up to this length, and on the heap past it.
const LARGE_KEY: usize = 2048;

/// A strategy with key rules: all that is needed to turn keys into [`Digest`]s.
///
/// Every filter has one. Make your own to hash keys before the filter's size is known.
#[derive(Clone, Debug)]
pub struct Digester<S> {
    pub(super) strategy: S,
    pub(crate) rules: Rules,
    pub(super) origin: Origin,
    pub(crate) simd: Simd,
    pub(crate) source: KeySource,
}

impl<S: HashStrategy> Digester<S> {
    /// A digester that hashes with `strategy` under `rules`.
    ///
    /// # Panics
    ///
    /// If the strategy's [`hash_words`](HashStrategy::hash_words) disagrees with its `hash`. A filter
    /// with such a strategy would lose keys. Also if `rules` ignore case in a build without the
    /// feature `unicode`.
    pub fn new(strategy: S, rules: KeyRules) -> Self {
        Self::from_rules(strategy, Rules::checked(rules))
    }

    /// Like [`new`](Self::new), without linking the Unicode tables into the program.
    pub(crate) fn from_rules(strategy: S, rules: Rules) -> Self {
        let simd = Simd::detect();
        // Check the lower SIMD levels too, since some loops are compiled only for those levels.
        let mut levels = Simd::available().skip_while(|&level| level != simd);
        assert!(
            levels.all(|level| hashes_words_as_bytes(&strategy, level)),
            "the strategy {:?} has a `hash_words` that disagrees with its `hash`",
            strategy.name()
        );
        let origin = Origin::new(|| {
            let settings = strategy
                .name()
                .bytes()
                .chain([rules.get().to_bits()])
                .map(u64::from);
            settings.fold(mix(strategy.seed()), |sum, byte| mix(!sum) ^ byte) as u32
        });
        Self {
            strategy,
            rules,
            origin,
            simd,
            source: KeySource::default(),
        }
    }

    /// Records how the keys are chosen. It changes no digest.
    #[must_use]
    pub fn with_source(self, source: KeySource) -> Self {
        Self { source, ..self }
    }

    /// How the keys are chosen, if that is recorded.
    pub fn source(&self) -> KeySource {
        self.source
    }

    /// The hash strategy.
    pub fn strategy(&self) -> &S {
        &self.strategy
    }

    /// The key rules.
    pub fn rules(&self) -> KeyRules {
        self.rules.get()
    }

    /// The digest of `key`.
    #[inline(always)]
    pub fn digest<K: Key + ?Sized>(&self, key: &K) -> Digest {
        let (bits, origin) = (self.bits(key), self.origin);
        Digest { bits, origin }
    }

    /// Fails if the two differ in strategy or key rules, or if their keys were chosen in ways that
    /// cannot match.
    pub(crate) fn ensure_same(&self, other: &Digester<impl HashStrategy>) -> Result<(), Error> {
        self.ensure_same_digests(other)?;
        Ok(self.source.ensure_accepts(&other.source)?)
    }

    /// Fails if the two differ in strategy or key rules.
    pub(crate) fn ensure_same_digests(
        &self,
        other: &Digester<impl HashStrategy>,
    ) -> Result<(), Error> {
        Identity::of(&self.strategy).ensure_same(&Identity::of(&other.strategy))?;
        self.rules().ensure_same(other.rules())
    }

    /// The digest of `key`, as a number.
    #[inline(always)]
    pub(super) fn bits<K: Key + ?Sized>(&self, key: &K) -> u64 {
        let hash = match key.form() {
            Form::Digest(bits, origin) => {
                origin.assert_is(self.origin);
                return bits;
            }
            Form::Word(word) => {
                let mut words = [word];
                self.strategy.hash_words(self.simd, &mut words);
                words[0]
            }
            Form::Bytes(text) if self.rules.any() && !self.rules.leaves(text) => {
                self.hash_text(text)
            }
            Form::Bytes(bytes) | Form::Binary(bytes) => self.strategy.hash(bytes),
            Form::Encoded => self.hash_in_slot(key),
        };
        self.mixed(hash)
    }

    /// Turns a hash of the strategy into a digest.
    #[inline(always)]
    pub(super) fn mixed(&self, hash: u64) -> u64 {
        if self.strategy.is_well_mixed() {
            hash
        } else {
            mix(hash)
        }
    }

    #[inline(never)]
    fn hash_text(&self, text: &[u8]) -> u64 {
        self.hash_in_slot(text)
    }

    #[inline(always)]
    fn hash_in_slot<K: Key + ?Sized>(&self, key: &K) -> u64 {
        let mut slot = <Slot>::EMPTY;
        // Wide vectors pay only in a batch. A lone URL takes twice as long to fold with AVX-512.
        match slot.bytes_of(key, self.rules, Simd::PORTABLE) {
            Ok(bytes) => self.strategy.hash(bytes),
            Err(length) => self.hash_large(key, length),
        }
    }

    #[inline(never)]
    pub(super) fn hash_large<K: Key + ?Sized>(&self, key: &K, length: usize) -> u64 {
        let buffer: &mut [u8] = if length <= LARGE_KEY {
            &mut [0; LARGE_KEY]
        } else {
            &mut vec![0; length]
        };
        let bytes = Encoder::write(key, self.rules, buffer);
        self.strategy
            .hash(bytes.expect("a key encodes the same way every time"))
    }
}

/// Whether `hash_words` agrees with `hash`, for one word and for a group. Filters pass no other
/// length.
fn hashes_words_as_bytes(strategy: &impl HashStrategy, simd: Simd) -> bool {
    let words: [u64; 1 + GROUP] = core::array::from_fn(|index| mix(!(index as u64)));
    let mut hashes = words;
    let (one, group) = hashes.split_at_mut(1);
    strategy.hash_words(simd, one);
    strategy.hash_words(simd, group);
    (words.iter().zip(hashes)).all(|(word, hash)| strategy.hash(&word.to_le_bytes()) == hash)
}
