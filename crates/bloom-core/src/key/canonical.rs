//! The one text that spells each integer and each UUID.

use core::hint::select_unpredictable;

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
    /// The 16 bytes as a little-endian number, which stays in registers where an array would not.
    Uuid(u128),
}

/// A quick test that every canonical text passes, and little other text. It looks at eight bytes at
/// once, since a branch on fewer would often be mispredicted on hexadecimal keys.
#[inline(always)]
pub(super) fn may_spell_value(text: &[u8]) -> bool {
    let Some(&first) = text.first() else {
        return false;
    };
    // For a text of up to eight bytes, zeros stand in for the tail, so only its first byte is
    // tested.
    let long = select_unpredictable(text.len() > 8, text, &[b'0'; 9]);
    let (Some(&ninth), Some(&tail)) = (long.get(8), long.last_chunk()) else {
        return true;
    };
    // Digits and the minus sign are below 0x40, and letters are not.
    let non_digits = (u64::from_le_bytes(tail) ^ each(b'0')) & each(0xf0) | u64::from(first & 0xc0);
    let unlike_uuid = (text.len() ^ UUID_LENGTH) as u64 | u64::from(ninth ^ b'-');
    non_digits.min(unlike_uuid) == 0
}

/// A word with `byte` in each of its eight places.
const fn each(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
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
    const ZEROS: u64 = each(b'0');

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
    let past_nine = bytes.wrapping_add(each(0x76)) | bytes;
    if past_nine & each(0x80) != 0 {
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

#[inline(always)]
fn uuid(text: &[u8; UUID_LENGTH]) -> Option<Value> {
    let quad = |at: usize| word_of(&text[at..at + 4]);
    let mut bytes = 0;
    for (index, (low, high)) in [(0, 4), (9, 14), (19, 24), (28, 32)]
        .into_iter()
        .enumerate()
    {
        bytes |= u128::from(eight_hex_digits(quad(low) | quad(high) << 32)?) << (32 * index);
    }
    let has_hyphens = UUID_HYPHENS.iter().all(|&at| text[at] == b'-');
    has_hyphens.then_some(Value::Uuid(bytes))
}

/// The four bytes that eight hexadecimal digits in lower case spell. Both are little-endian.
#[inline(always)]
fn eight_hex_digits(digits: u64) -> Option<u32> {
    let nibbles = ((digits & each(0x0f)) + (digits >> 6 & each(1)) * 9) & each(0x0f);
    // The digits are valid if writing the nibbles out gives them back.
    let letters = (nibbles + each(6)) >> 4 & each(1);
    if nibbles + each(b'0') + letters * u64::from(b'a' - b'0' - 10) != digits {
        return None;
    }
    let pairs = (nibbles << 4 | nibbles >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs | pairs >> 8) & 0x0000_ffff_0000_ffff;
    Some((fours | fours >> 16) as u32)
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
            .or(uuid.map(|number| Value::Uuid(number.swap_bytes())))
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
    fn common_text_fails_the_quick_test() {
        let (checksum, url) = (
            "1".repeat(33) + "a234567",
            "https://example.com/page?id=12345678",
        );
        for text in [
            "",
            "word",
            "user-12345678",
            "10.0.0.138",
            "2024-05-17",
            &checksum,
            url,
        ] {
            assert!(!may_spell_value(text.as_bytes()), "{text}");
        }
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
