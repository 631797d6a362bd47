//! The keys of a batch, in the forms that a filter takes.

use std::cell::Cell;

use bloom_core::{Digester, Encoder, HashStrategy, Key, KeyRules, KeyTypes, Spelling};

/// The keys of a batch, in the input's order.
#[derive(Debug)]
pub enum Keys<'a> {
    /// Lines, or one field of each row.
    Texts(&'a [&'a [u8]]),
    /// Several fields of each row.
    Records(Vec<Record<'a>>),
    /// The hashes of the runs of words in some texts. A reader gives none: its caller splits them.
    Runs(&'a [u64]),
}

/// The fields of one key. It is the same key as the tuple of them, or as the text of an only one.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a>(pub &'a [&'a [u8]]);

impl Key for Record<'_> {
    #[inline]
    fn encode(&self, fields: &mut Encoder<'_>) {
        match self.0 {
            [text] => text.encode(fields),
            texts => texts.encode(fields),
        }
    }
}

/// Evaluates an expression on the slice inside some [`Keys`], whichever type of key it holds.
#[macro_export]
macro_rules! with_keys {
    ($keys:expr, $slice:ident => $work:expr) => {
        match $keys {
            $crate::Keys::Texts($slice) => $work,
            $crate::Keys::Records($slice) => $work,
            $crate::Keys::Runs($slice) => $work,
        }
    };
}

impl Keys<'_> {
    /// How many keys there are.
    pub fn len(&self) -> usize {
        with_keys!(self, keys => keys.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How these keys are added to and asked of a filter that has these `rules` and `types`. The hash
    /// of a run has no other spelling.
    pub fn spelling(&self, rules: KeyRules, types: KeyTypes) -> Spelling {
        match self {
            Self::Runs(_) => Spelling::new(rules, KeyTypes::default()),
            _ => Spelling::new(rules, types),
        }
    }

    /// Gives `visit` the bytes that a filter with these `rules` would hash for the key at `index`.
    /// Two keys are one to such a filter exactly if these bytes are equal.
    pub fn with_bytes(&self, index: usize, rules: KeyRules, visit: impl FnOnce(&[u8])) {
        match self {
            Self::Texts(texts) if rules == KeyRules::default() => visit(texts[index]),
            _ => {
                // A digester may hash something of its own as it is made.
                let digester = Digester::new(Tap(Cell::new(None)), rules);
                digester.strategy().0.set(Some(visit));
                with_keys!(self, keys => digester.digest(&keys[index]));
            }
        }
    }
}

/// A strategy that hands over the bytes that it was asked to hash.
struct Tap<F>(Cell<Option<F>>);

impl<F: FnOnce(&[u8])> HashStrategy for Tap<F> {
    fn name(&self) -> &str {
        "tap"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        if let Some(visit) = self.0.take() {
            visit(key);
        }
        0
    }
}
