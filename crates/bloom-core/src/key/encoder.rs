//! The bytes of keys that have several fields.

use super::{Key, KeyRules, covering_quads};

// No UTF-8 text holds these bytes, so no record equals a string.
const WORD: u8 = 0xf8;
const WIDE: u8 = 0xf9;
const BYTES: u8 = 0xfa;
const OPEN: u8 = 0xfb;
const CLOSE: u8 = 0xfc;

/// Collects the fields of a [`Key`].
pub struct Encoder<'a> {
    buffer: &'a mut [u8],
    /// The bytes written. It goes on counting past the end of a buffer that is too small.
    length: usize,
    rules: KeyRules,
    /// Where the latest field starts, and where its value starts after its tag and length.
    last_field: (usize, usize),
}

impl Encoder<'_> {
    /// The bytes to hash for `key`, written in `buffer`, or else the length of buffer that it needs.
    /// A key of one bare field is hashed without that field's tag and length.
    #[inline(always)]
    pub(crate) fn write<'a>(
        key: &(impl Key + ?Sized),
        rules: KeyRules,
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], usize> {
        let mut encoder = Encoder {
            buffer,
            length: 0,
            rules,
            last_field: (0, 0),
        };
        key.encode(&mut encoder);
        let Encoder {
            length,
            last_field: (field, value),
            ..
        } = encoder;
        buffer
            .get(if field == 0 { value } else { 0 }..length)
            .ok_or(length)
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

    #[inline]
    pub(super) fn signed(&mut self, integer: i128) {
        if (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&integer) {
            self.word(integer as u64);
        } else {
            self.field(&[WIDE], &integer.to_le_bytes());
        }
    }

    #[inline]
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
            let written = self.buffer.get_mut(self.last_field.1..self.length);
            return written.unwrap_or_default().make_ascii_lowercase();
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
        let (mut head, mut used, mut length) = ([BYTES; 11], 1, bytes.len());
        while length >= 0x80 {
            head[used] = length as u8 | 0x80;
            (used, length) = (used + 1, length >> 7);
        }
        head[used] = length as u8;
        self.field(&head[..=used], bytes);
    }

    #[inline(always)]
    fn field(&mut self, head: &[u8], value: &[u8]) {
        let start = self.length;
        self.last_field = (start, start + head.len());
        self.length += head.len() + value.len();
        if let Some(room) = self.buffer.get_mut(start..self.length) {
            let (for_head, for_value) = room.split_at_mut(head.len());
            for_head.copy_from_slice(head);
            copy(value, for_value);
        }
    }
}

/// Names of mixed lengths would mispredict the branches of `memcpy`.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    match covering_quads(from.len()) {
        Some(places) => places
            .into_iter()
            .for_each(|at| to[at..][..4].copy_from_slice(&from[at..][..4])),
        None => to.copy_from_slice(from),
    }
}
