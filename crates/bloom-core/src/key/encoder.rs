//! The bytes of keys that have several fields.

use core::ops::Range;

use smallvec::SmallVec;

use super::{Key, KeyRules};

/// Room for the encodings of a chunk of ordinary keys; larger ones spill to the heap.
pub(crate) type Scratch = SmallVec<[u8; 3584]>;

// No UTF-8 text holds these bytes, so no record equals a string.
const WORD: u8 = 0xf8;
const WIDE: u8 = 0xf9;
const BYTES: u8 = 0xfa;
const OPEN: u8 = 0xfb;
const CLOSE: u8 = 0xfc;

/// Collects the fields of a [`Key`].
pub struct Encoder<'a> {
    out: &'a mut Scratch,
    rules: KeyRules,
    /// Where the latest field starts, and where its value starts after its tag and length.
    last_field: (usize, usize),
}

impl Encoder<'_> {
    /// Appends `key` to `out` and returns the part to hash. A key of one bare field is hashed
    /// without that field's tag and length.
    #[inline]
    pub(crate) fn append(
        key: &(impl Key + ?Sized),
        rules: KeyRules,
        out: &mut Scratch,
    ) -> Range<usize> {
        let start = out.len();
        let mut encoder = Encoder {
            out,
            rules,
            last_field: (start, start),
        };
        key.encode(&mut encoder);
        let (field, value) = encoder.last_field;
        (if field == start { value } else { start })..out.len()
    }

    /// Writes the fields that `write` encodes as one record, as a tuple of them would.
    #[inline]
    pub fn record(&mut self, write: impl FnOnce(&mut Encoder<'_>)) {
        self.field(&[OPEN], &[]);
        write(self);
        self.field(&[CLOSE], &[]);
    }

    #[inline]
    pub(super) fn word(&mut self, word: u64) {
        self.field(&[WORD], &word.to_le_bytes());
    }

    pub(super) fn signed(&mut self, integer: i128) {
        if (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&integer) {
            self.word(integer as u64);
        } else {
            self.field(&[WIDE], &integer.to_le_bytes());
        }
    }

    pub(super) fn unsigned(&mut self, integer: u128) {
        match u64::try_from(integer) {
            Ok(word) => self.word(word),
            Err(_) => self.field(&[WIDE], &integer.to_le_bytes()),
        }
    }

    /// Writes bytes that the key rules apply to.
    #[inline]
    pub(super) fn text(&mut self, text: &[u8]) {
        if self.rules.any() {
            self.ruled_text(text);
        } else {
            self.bytes(text);
        }
    }

    fn ruled_text(&mut self, text: &[u8]) {
        let text = self.rules.trimmed(text);
        if let Some(integer) = self.rules.integer_in(text) {
            return self.signed(integer);
        }
        if !self.rules.ignore_case {
            return self.bytes(text);
        }
        if text.is_ascii() {
            self.bytes(text);
            return self.out[self.last_field.1..].make_ascii_lowercase();
        }
        match core::str::from_utf8(text) {
            Ok(text) => self.bytes(super::rules::fold_case(text).as_bytes()),
            Err(_) => self.bytes(text),
        }
    }

    /// Writes bytes as they are, after their length in LEB128.
    #[inline]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        if bytes.len() < 0x80 {
            return self.field(&[BYTES, bytes.len() as u8], bytes);
        }
        let mut head = SmallVec::<[u8; 16]>::from_slice(&[BYTES]);
        let mut length = bytes.len();
        while length >= 0x80 {
            head.push(length as u8 | 0x80);
            length >>= 7;
        }
        head.push(length as u8);
        self.field(&head, bytes);
    }

    #[inline(always)]
    fn field(&mut self, head: &[u8], value: &[u8]) {
        let start = self.out.len();
        self.last_field = (start, start + head.len());
        self.out.extend_from_slice(head);
        self.out.extend_from_slice(value);
    }
}
