//! The bytes of keys that have several fields.

use super::canonical::{Text, Value};
use super::{Key, Rules, Slot};

// No UTF-8 text holds these bytes, so no record equals a string.
const WORD: u8 = 0xf8;
const WIDE: u8 = 0xf9;
const BYTES: u8 = 0xfa;
const OPEN: u8 = 0xfb;
const CLOSE: u8 = 0xfc;
const INSTANT: u8 = 0xfd;

/// Collects the fields of a [`Key`].
pub struct Encoder<'a> {
    buffer: &'a mut [u8],
    /// The bytes written. The count goes on past the end of a buffer that is too small.
    length: usize,
    rules: Rules,
    /// Where the latest field starts, and where its value starts after its tag and length.
    last_field: (usize, usize),
    /// Whether integers and UUIDs are written as their canonical text.
    as_text: bool,
    found: Found,
}

/// A conversion of all the integers and UUIDs in a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Respelling {
    ToText,
    ToValue,
}

/// What a key holds that could be spelled in another way, as a set of flags.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found(u8);

impl Found {
    /// The canonical text of an integer or a UUID.
    pub(crate) const TEXT: u8 = 1;
    /// An integer or a UUID that the key rules keep apart from its text.
    pub(crate) const VALUE: u8 = 2;
    /// A UUID in either form.
    pub(crate) const UUID: u8 = 4;
    pub(crate) const RECORD: u8 = 8;

    pub(crate) fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }
}

impl<'a> Encoder<'a> {
    #[inline(always)]
    fn new(buffer: &'a mut [u8], rules: Rules) -> Self {
        Self {
            buffer,
            length: 0,
            rules,
            last_field: (0, 0),
            as_text: false,
            found: Found::default(),
        }
    }

    /// The bytes to hash for `key`, written in `buffer`, or else the length of buffer that is needed.
    /// A key of one bare field is hashed without that field's tag and length.
    #[inline(always)]
    pub(crate) fn write(
        key: &(impl Key + ?Sized),
        rules: Rules,
        buffer: &'a mut [u8],
    ) -> Result<&'a [u8], usize> {
        let mut encoder = Encoder::new(buffer, rules);
        key.encode(&mut encoder);
        let (length, (field, value)) = (encoder.length, encoder.last_field);
        let start = if field == 0 { value } else { 0 };
        buffer.get(start..length).ok_or(length)
    }

    /// Finds which integers, UUIDs and canonical texts `key` holds, without writing any bytes.
    pub(crate) fn survey(key: &(impl Key + ?Sized), rules: Rules) -> Found {
        let mut encoder = Encoder::new(&mut [], rules.with_canonical());
        key.encode(&mut encoder);
        encoder.found
    }

    /// Writes the fields that `write` encodes as one record, as a tuple of them would.
    #[inline(always)]
    pub fn record(&mut self, write: impl FnOnce(&mut Encoder<'_>)) {
        self.found.0 |= Found::RECORD;
        self.field(&[OPEN], &[]);
        write(self);
        self.field(&[CLOSE], &[]);
    }

    pub(crate) fn respelled(&mut self, key: &(impl Key + ?Sized), respelling: Respelling) {
        self.on_copy(|encoder| {
            match respelling {
                Respelling::ToText => encoder.as_text = true,
                Respelling::ToValue => encoder.rules = encoder.rules.with_canonical(),
            }
            key.encode(encoder);
        });
    }

    #[inline(always)]
    pub(super) fn signed(&mut self, integer: i128) {
        if !self.rules.get().integers {
            self.found.0 |= Found::VALUE;
        }
        match self.as_text {
            true => self.on_copy(|encoder| encoder.decimal(integer < 0, integer.unsigned_abs())),
            false => self.value(Value::signed(integer)),
        }
    }

    #[inline(always)]
    pub(super) fn unsigned(&mut self, integer: u128) {
        if let Ok(integer) = integer.try_into() {
            return self.signed(integer);
        }
        self.found.0 |= Found::VALUE;
        match self.as_text {
            true => self.on_copy(|encoder| encoder.decimal(false, integer)),
            false => self.value(Value::Wide(integer)),
        }
    }

    /// Writes bytes that the key rules leave alone. Any 16 of them count as a UUID.
    #[inline(always)]
    pub(super) fn binary(&mut self, bytes: &[u8]) {
        let Ok(uuid) = bytes.try_into() else {
            return self.bytes(bytes);
        };
        self.found.0 |= Found::VALUE | Found::UUID;
        match self.as_text {
            true => self.on_copy(|encoder| encoder.hyphenated(uuid)),
            false => self.bytes(bytes),
        }
    }

    /// Writes a timestamp. Its tag is hashed even when it is the whole key, so that it never equals
    /// an integer.
    #[inline(always)]
    pub(super) fn instant(&mut self, nanos: i128) {
        self.field(&[INSTANT], &nanos.to_le_bytes());
        self.last_field.1 = self.last_field.0;
    }

    /// Writes bytes that the key rules apply to.
    #[inline(always)]
    pub(super) fn text(&mut self, text: &[u8]) {
        if self.rules.any() && !self.rules.leaves(text) {
            self.on_copy(|encoder| encoder.ruled_text(text));
        } else {
            self.bytes(text);
        }
    }

    /// Runs `write` on a copy of this encoder, and takes over the result. Passing the encoder's own
    /// address to a function that is not inlined would keep its fields out of registers everywhere.
    #[inline(always)]
    fn on_copy(&mut self, write: impl FnOnce(&mut Encoder<'_>)) {
        let mut copy = Encoder {
            buffer: self.buffer,
            ..*self
        };
        write(&mut copy);
        (self.length, self.last_field, self.found) = (copy.length, copy.last_field, copy.found);
    }

    #[inline(never)]
    fn decimal(&mut self, is_negative: bool, magnitude: u128) {
        self.text({ Text::EMPTY }.of_integer(is_negative, magnitude));
    }

    #[inline(never)]
    fn hyphenated(&mut self, uuid: &[u8; 16]) {
        self.bytes({ Text::EMPTY }.of_uuid(uuid));
    }

    #[inline(never)]
    fn ruled_text(&mut self, text: &[u8]) {
        let text = self.rules.trimmed(text);
        if let Some(integer) = self.rules.integer_in(text) {
            return self.value(Value::signed(integer));
        }
        let Some(folder) = self.rules.folder else {
            return self.folded_text(text);
        };
        let mut slot = <Slot>::EMPTY;
        if slot.lower_by_blocks(text) {
            self.folded_text(&slot.0[..text.len()]);
        } else if text.len() > slot.0.len() && text.is_ascii() {
            self.bytes(text);
            let written = self.buffer.get_mut(self.last_field.1..self.length);
            written.unwrap_or_default().make_ascii_lowercase();
        } else {
            (folder.fully)(text, &mut |folded| self.folded_text(folded));
        }
    }

    /// Writes a text that is already trimmed and folded: as its value if the canonical rule gives
    /// it one, and otherwise as bytes.
    fn folded_text(&mut self, text: &[u8]) {
        match self.rules.value_in(text) {
            Some(value) => {
                let is_uuid = matches!(value, Value::Uuid(_));
                self.found.0 |= Found::TEXT | if is_uuid { Found::UUID } else { 0 };
                self.value(value);
            }
            None => self.bytes(text),
        }
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        match value {
            Value::Word(word) => self.field(&[WORD], &word.to_le_bytes()),
            Value::Wide(wide) => self.field(&[WIDE], &wide.to_le_bytes()),
            Value::Uuid(bytes) => self.bytes(&bytes.to_le_bytes()),
        }
    }

    /// Writes bytes as they are, after their length in LEB128.
    #[inline(always)]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        if bytes.len() < 0x80 {
            self.field(&[BYTES, bytes.len() as u8], bytes);
        } else {
            self.on_copy(|encoder| encoder.long_bytes(bytes));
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

/// Copies short fields without `memcpy`, whose branches are mispredicted when lengths vary.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    let to = &mut to[..from.len()];
    if (4..=16).contains(&from.len()) {
        // Four overlapping copies of four bytes cover any length from 4 to 16.
        for end in [4, from.len().min(8), from.len().min(12), from.len()] {
            to[end - 4..end].copy_from_slice(&from[end - 4..end]);
        }
    } else {
        to.copy_from_slice(from);
    }
}
