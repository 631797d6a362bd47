use crate::blocks::Endings;

/// What white space means in an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spacing {
    /// White space round a key is dropped, and a line with nothing else is skipped.
    #[default]
    Trim,
    /// White space is part of the key. An empty line is skipped.
    Keep,
    /// Every line is a key, an empty one too. A bare CR is part of its line, as it is in logs.
    Verbatim,
}

impl Spacing {
    /// `text`, trimmed or not.
    #[inline]
    pub fn apply(self, text: &[u8]) -> &[u8] {
        if self == Self::Trim { trim(text) } else { text }
    }

    pub(crate) fn skips(self, key: &[u8]) -> bool {
        key.is_empty() && self != Self::Verbatim
    }

    pub(crate) fn endings(self) -> Endings {
        match self {
            Self::Trim | Self::Keep => Endings::Any,
            Self::Verbatim => Endings::LineFeed,
        }
    }
}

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
