//! White space round keys.

/// Drops Unicode white space from UTF-8, and ASCII white space from other bytes.
#[inline]
pub(crate) fn trim(text: &[u8]) -> &[u8] {
    match text {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => trim_slowly(text),
    }
}

fn trim_slowly(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        // The other white space: a vertical tab, and some characters with these lead bytes.
        text @ ([0x0b | 0xc2 | 0xe1..=0xe3, ..]
        | [.., 0x0b]
        | [.., 0xc2, _]
        | [.., 0xe1..=0xe3, _, _]) => {
            str::from_utf8(text).map_or(text, |text| text.trim().as_bytes())
        }
        text => text,
    }
}

pub(crate) fn is_blank(text: &[u8]) -> bool {
    trim(text).is_empty()
}

pub(crate) fn is_space_or_tab(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

#[cfg(test)]
mod tests {
    #[test]
    fn trimming_agrees_with_the_standard_library() {
        for letter in '\0'..='\u{ffff}' {
            for text in [
                format!("{letter}a"),
                format!("a{letter}"),
                format!("{letter}"),
            ] {
                assert_eq!(super::trim(text.as_bytes()), text.trim().as_bytes());
            }
        }
    }
}
