//! The one text that spells each integer and each UUID.

use super::ascii::word_of;

const UUID_LENGTH: usize = 36;
const UUID_HYPHENS: [usize; 4] = [8, 13, 18, 23];

/// The length of the least `i128` in decimal.
const LONGEST: usize = 40;

/// A value that has a canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// An integer that fits `i64` or `u64`, in two's complement.
    Word(u64),
    /// Any other integer, in two's complement.
    Wide(u128),
    Uuid([u8; 16]),
}

/// A quick test that every canonical text passes, and little other text. It has no branch on the
/// first byte alone, which would be mispredicted on hexadecimal keys.
#[inline(always)]
pub(super) fn may_spell_value(text: &[u8]) -> bool {
    let (Some(first), Some(last)) = (text.first(), text.last()) else {
        return false;
    };
    // Digits and the minus sign are below 0x40, and letters are not.
    let has_no_letter = (first | text[text.len() / 2] | last) < 0x40;
    has_no_letter & (text.len() <= LONGEST) | (text.len() == UUID_LENGTH)
}

impl Value {
    #[inline(always)]
    pub(super) fn signed(integer: i128) -> Self {
        if (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&integer) {
            Self::Word(integer as u64)
        } else {
            Self::Wide(integer as u128)
        }
    }

    #[inline(always)]
    pub(super) fn unsigned(integer: u128) -> Self {
        u64::try_from(integer).map_or(Self::Wide(integer), Self::Word)
    }

    /// The value whose canonical text is `text`.
    #[inline(always)]
    pub(super) fn spelled_by(text: &[u8]) -> Option<Self> {
        match text {
            [b'1'..=b'9', ..] if text.len() <= 19 => decimal(text).map(Self::Word),
            _ if text.len() == UUID_LENGTH && text[8] == b'-' => uuid(text.first_chunk()?),
            [b'0'] => Some(Self::Word(0)),
            [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => long_or_negative(text),
            _ => None,
        }
    }
}

/// The value of 1 to 19 decimal digits.
#[inline(always)]
fn decimal(digits: &[u8]) -> Option<u64> {
    const ZEROS: u64 = u64::from_ne_bytes([b'0'; 8]);

    let (head, rest) = digits.split_at((digits.len() - 1) % 8 + 1);
    let mut value = eight_digits((word_of(head) ^ ZEROS) << (64 - 8 * head.len()))?;
    for &eight in rest.as_chunks().0 {
        value = value * 100_000_000 + eight_digits(u64::from_le_bytes(eight) ^ ZEROS)?;
    }
    Some(value)
}

/// The value of eight bytes from 0 to 9, of which the lowest is the most significant digit.
#[inline(always)]
fn eight_digits(bytes: u64) -> Option<u64> {
    let past_nine = bytes.wrapping_add(0x7676_7676_7676_7676) | bytes;
    if past_nine & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (bytes * 10 + (bytes >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours * 10_000 + (fours >> 32)) & 0xffff_ffff)
}

#[inline(never)]
fn long_or_negative(text: &[u8]) -> Option<Value> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (head, rest) = digits.as_rchunks::<16>();
    let mut magnitude = u128::from(if head.is_empty() { 0 } else { decimal(head)? });
    for sixteen in rest {
        let low = decimal(sixteen)?.into();
        magnitude = magnitude.checked_mul(10_u128.pow(16))?.checked_add(low)?;
    }
    if digits.len() == text.len() {
        Some(Value::unsigned(magnitude))
    } else {
        0_i128.checked_sub_unsigned(magnitude).map(Value::signed)
    }
}

/// The loops have no early exit, so that the compiler turns them into vector instructions.
#[inline(always)]
fn uuid(text: &[u8; UUID_LENGTH]) -> Option<Value> {
    let quads = [0, 4, 9, 14, 19, 24, 28, 32].map(
        #[inline(always)]
        |at| [text[at], text[at + 1], text[at + 2], text[at + 3]],
    );
    let mut nibbles: [u8; 32] = bytemuck::cast(quads);
    let mut is_valid = true;
    for at in UUID_HYPHENS {
        is_valid &= text[at] == b'-';
    }
    for nibble in &mut nibbles {
        let (digit, letter) = (nibble.wrapping_sub(b'0'), nibble.wrapping_sub(b'a'));
        is_valid &= (digit < 10) | (letter < 6);
        *nibble = digit.min(letter.wrapping_add(10));
    }
    let mut bytes = [0; 16];
    for (byte, &pair) in bytes.iter_mut().zip(nibbles.as_chunks().0) {
        let pair = u16::from_le_bytes(pair);
        *byte = (pair << 4 | pair >> 8) as u8;
    }
    is_valid.then_some(Value::Uuid(bytes))
}

/// Room for any canonical text.
pub(super) struct Text([u8; LONGEST]);

impl Text {
    pub(super) const EMPTY: Self = Self([0; LONGEST]);

    pub(super) fn of_integer(&mut self, is_negative: bool, mut magnitude: u128) -> &[u8] {
        let mut start = LONGEST;
        let mut push = |byte: u8| {
            start -= 1;
            self.0[start] = byte;
        };
        // Dividing 128 bits is several times slower, so only the digits that need it do so.
        while magnitude > u64::MAX.into() {
            push(b'0' + (magnitude % 10) as u8);
            magnitude /= 10;
        }
        let mut rest = magnitude as u64;
        while rest >= 10 {
            push(b'0' + (rest % 10) as u8);
            rest /= 10;
        }
        push(b'0' + rest as u8);
        if is_negative {
            push(b'-');
        }
        &self.0[start..]
    }

    pub(super) fn of_uuid(&mut self, bytes: &[u8; 16]) -> &[u8] {
        self.0.fill(b'-');
        let places = (0..UUID_LENGTH).filter(|at| !UUID_HYPHENS.contains(at));
        let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        for (at, nibble) in places.zip(nibbles) {
            self.0[at] = b"0123456789abcdef"[usize::from(nibble)];
        }
        &self.0[..UUID_LENGTH]
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::{String, ToString};
    use alloc::{format, vec, vec::Vec};

    use super::*;

    /// A text is canonical if the standard library reads it and prints it back unchanged.
    fn by_definition(text: &[u8]) -> Option<Value> {
        let text = str::from_utf8(text).ok()?;
        let signed = text.parse::<i128>().ok().filter(|n| n.to_string() == text);
        let unsigned = text.parse::<u128>().ok().filter(|n| n.to_string() == text);
        let uuid = u128::from_str_radix(&text.replace('-', ""), 16).ok();
        let uuid = uuid.filter(|&number| hyphenated(number) == text);
        (signed.map(Value::signed))
            .or(unsigned.map(Value::unsigned))
            .or(uuid.map(|number| Value::Uuid(number.to_be_bytes())))
    }

    fn hyphenated(number: u128) -> String {
        let mut text = format!("{number:032x}");
        UUID_HYPHENS.iter().for_each(|&at| text.insert(at, '-'));
        text
    }

    const UUID: u128 = 0x0123_4567_89ab_cdef_f0e1_d2c3_b4a5_9687;

    #[test]
    fn any_byte_at_any_place_is_read_as_the_definition_says() {
        let digits = "1234567890".repeat(5);
        let mut texts: Vec<String> = vec![hyphenated(UUID), u128::MAX.to_string()];
        texts.extend([i128::MIN, i64::MIN.into(), u64::MAX.into()].map(|n| n.to_string()));
        texts.extend((0..=41).map(|length| digits[..length].into()));
        for text in texts {
            for place in 0..text.len() {
                let mut text = text.clone().into_bytes();
                for byte in 0..=u8::MAX {
                    text[place] = byte;
                    let expected = by_definition(&text);
                    assert_eq!(Value::spelled_by(&text), expected, "{text:x?}");
                    assert!(may_spell_value(&text) || expected.is_none());
                }
            }
        }
        assert_eq!(Value::spelled_by(b""), None);
    }

    #[test]
    fn values_are_written_as_the_standard_library_writes_them() {
        let mut text = Text::EMPTY;
        for integer in (0..128).flat_map(|shift| [i128::MIN >> shift, i128::MAX >> shift]) {
            let written = text.of_integer(integer < 0, integer.unsigned_abs());
            assert_eq!(written, integer.to_string().as_bytes());
        }
        let written = text.of_uuid(&UUID.to_be_bytes());
        assert_eq!(written, hyphenated(UUID).as_bytes());
    }
}
