//! The bytes of keys that have several fields.

use super::folding::with_folded;
use super::{Key, KeyRules, Slot};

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
    #[inline(always)]
    pub fn record(&mut self, write: impl FnOnce(&mut Encoder<'_>)) {
        self.field(&[OPEN], &[]);
        write(self);
        self.field(&[CLOSE], &[]);
    }

    #[inline(always)]
    pub(super) fn word(&mut self, word: u64) {
        self.field(&[WORD], &word.to_le_bytes());
    }

    #[inline(always)]
    pub(super) fn signed(&mut self, integer: i128) {
        if (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&integer) {
            self.word(integer as u64);
        } else {
            self.field(&[WIDE], &integer.to_le_bytes());
        }
    }

    #[inline(always)]
    pub(super) fn unsigned(&mut self, integer: u128) {
        match u64::try_from(integer) {
            Ok(word) => self.word(word),
            Err(_) => self.field(&[WIDE], &integer.to_le_bytes()),
        }
    }

    /// Writes bytes that the key rules apply to.
    #[inline(always)]
    pub(super) fn text(&mut self, text: &[u8]) {
        if self.rules.any() {
            self.out_of_line(|encoder| encoder.ruled_text(text));
        } else {
            self.bytes(text);
        }
    }

    /// Runs `write` on a copy. If any call were given this encoder's address, its fields would have
    /// to stay in memory on the usual path too.
    #[inline(always)]
    fn out_of_line(&mut self, write: impl FnOnce(&mut Encoder<'_>)) {
        let mut copy = Encoder {
            buffer: self.buffer,
            ..*self
        };
        write(&mut copy);
        (self.length, self.last_field) = (copy.length, copy.last_field);
    }

    #[inline(never)]
    fn ruled_text(&mut self, text: &[u8]) {
        let text = self.rules.trimmed(text);
        if let Some(integer) = self.rules.integer_in(text) {
            return self.signed(integer);
        }
        if !self.rules.ignore_case {
            return self.bytes(text);
        }
        let mut slot = Slot::EMPTY;
        if slot.lower_by_blocks(text) {
            self.bytes(&slot.0[..text.len()]);
        } else if text.len() > slot.0.len() && text.is_ascii() {
            self.bytes(text);
            let written = self.buffer.get_mut(self.last_field.1..self.length);
            written.unwrap_or_default().make_ascii_lowercase();
        } else {
            with_folded(text, |folded| self.bytes(folded));
        }
    }

    /// Writes bytes as they are, after their length in LEB128.
    #[inline(always)]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        if bytes.len() < 0x80 {
            self.field(&[BYTES, bytes.len() as u8], bytes);
        } else {
            self.out_of_line(|encoder| encoder.long_bytes(bytes));
        }
    }

    #[inline(never)]
    fn long_bytes(&mut self, bytes: &[u8]) {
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
    let to = &mut to[..from.len()];
    if (4..=16).contains(&from.len()) {
        // Four overlapping runs of four cover any of these lengths.
        for end in [4, from.len().min(8), from.len().min(12), from.len()] {
            to[end - 4..end].copy_from_slice(&from[end - 4..end]);
        }
    } else {
        to.copy_from_slice(from);
    }
}
