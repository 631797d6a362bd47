//! From one key to its digest.

use alloc::vec;

use super::batch::{CHUNK, Digests, Keys};
use super::{Digest, HashStrategy, Identity, mix};
use crate::cpu::Simd;
use crate::error::Error;
use crate::key::{Encoder, Form, Key, KeyRules, Origin, Slot};

/// Keys that outgrow a slot are encoded on the stack up to this length, and on the heap past it.
const LARGE_KEY: usize = 2048;

/// A strategy with key rules: all that is needed to turn keys into [`Digest`]s.
///
/// Every filter has one. Make your own to hash keys before the filter's size is known.
#[derive(Clone, Debug)]
pub struct Digester<S> {
    pub(super) strategy: S,
    pub(super) rules: KeyRules,
    /// `rules.any()`, as one byte to test on the path of every key.
    pub(super) has_rules: bool,
    pub(super) origin: Origin,
    pub(crate) simd: Simd,
}

impl<S: HashStrategy> Digester<S> {
    /// A digester that hashes with `strategy` under `rules`.
    pub fn new(strategy: S, rules: KeyRules) -> Self {
        let origin = Origin::new(|| {
            let rules = [rules.ignore_case, rules.trim, rules.integers].map(u8::from);
            let settings = strategy.name().bytes().chain(rules).map(u64::from);
            settings.fold(mix(strategy.seed()), |sum, byte| mix(!sum) ^ byte) as u32
        });
        Self {
            strategy,
            rules,
            has_rules: rules.any(),
            origin,
            simd: Simd::detect(),
        }
    }

    /// The hash strategy.
    pub fn strategy(&self) -> &S {
        &self.strategy
    }

    /// The key rules.
    pub fn rules(&self) -> KeyRules {
        self.rules
    }

    /// The digest of `key`.
    #[inline(always)]
    pub fn digest<K: Key + ?Sized>(&self, key: &K) -> Digest {
        let (bits, origin) = (self.bits(key, self.has_rules), self.origin);
        Digest { bits, origin }
    }

    /// Sets `digests[i]` to the digest of `keys[i]`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn digest_many<K: Key>(&self, keys: &[K], digests: &mut [Digest]) {
        assert_eq!(
            keys.len(),
            digests.len(),
            "there must be one digest for each key"
        );
        let (mut keys, mut chunk, origin) = (Keys::new(self, keys), [0; CHUNK], self.origin);
        for (start, digests) in (0..).step_by(CHUNK).zip(digests.chunks_mut(CHUNK)) {
            keys.fill(start, &mut chunk[..digests.len()]);
            for (digest, &bits) in digests.iter_mut().zip(&chunk) {
                *digest = Digest { bits, origin };
            }
        }
    }

    /// Fails with the first difference that would give one key two digests.
    pub(crate) fn ensure_same(&self, other: &Digester<impl HashStrategy>) -> Result<(), Error> {
        Identity::of(&self.strategy).ensure_same(&Identity::of(&other.strategy))?;
        self.rules.ensure_same(other.rules)
    }

    /// The bits of a digest. A loop that has looked at `has_rules` already passes a constant.
    #[inline(always)]
    pub(crate) fn bits<K: Key + ?Sized>(&self, key: &K, has_rules: bool) -> u64 {
        let hash = match key.form() {
            Form::Digest(bits, origin) => {
                origin.assert_is(self.origin);
                return bits;
            }
            Form::Word(word) => self.strategy.hash(&word.to_le_bytes()),
            Form::Bytes(bytes) if !has_rules => self.strategy.hash_varied(bytes),
            Form::Bytes(bytes) => self.hash_text(bytes),
            Form::Binary(bytes) => self.strategy.hash_varied(bytes),
            Form::Encoded => self.hash_in_slot(key),
        };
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
        let mut slot = Slot::EMPTY;
        match slot.bytes_of(key, self.rules, self.simd) {
            Ok(bytes) if matches!(key.form(), Form::Bytes(_)) => self.strategy.hash_varied(bytes),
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
