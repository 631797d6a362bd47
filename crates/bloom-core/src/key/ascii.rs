//! Finding capitals in short keys without branching on their length.

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// Whether `text` is ASCII without capitals.
#[inline(always)]
pub(super) fn is_folded(text: &[u8]) -> bool {
    let length = text.len();
    let marks = match length {
        ..4 => text
            .iter()
            .fold(0, |marks, &byte| marks | mark_unfolded(byte.into())),
        4..=16 => {
            // Four overlapping reads cover any of these lengths.
            let read = |at: usize| u64::from(u32::from_le_bytes(array_at(text, at)));
            let (inner, last) = ((length / 8) * 4, length - 4);
            let inner = inner.min(4);
            mark_unfolded(read(0) | read(inner) << 32)
                | mark_unfolded(read(last - inner) | read(last) << 32)
        }
        _ => {
            let last = mark_unfolded(u64::from_le_bytes(array_at(text, length - 8)));
            let (words, _) = text.as_chunks();
            words.iter().fold(last, |marks, &word| {
                marks | mark_unfolded(u64::from_le_bytes(word))
            })
        }
    };
    marks & HIGH_BITS == 0
}

#[inline(always)]
fn array_at<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    *text[at..]
        .first_chunk()
        .expect("the caller checked the length")
}

/// Sets the high bit of some byte if any is a capital or not ASCII.
#[inline(always)]
fn mark_unfolded(bytes: u64) -> u64 {
    let reaches = |limit: u8| bytes.wrapping_add(u64::from_le_bytes([0x80 - limit; 8]));
    bytes | (reaches(b'A') ^ reaches(b'Z' + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_byte_at_every_place() {
        assert!(is_folded(b""));
        for length in 1..40 {
            for place in 0..length {
                for byte in 0..=u8::MAX {
                    let mut text = alloc::vec![b'z'; length];
                    text[place] = byte;
                    assert_eq!(
                        is_folded(&text),
                        byte.is_ascii() && !byte.is_ascii_uppercase()
                    );
                }
            }
        }
    }
}
