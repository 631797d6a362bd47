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
    /// The key in `text`, unless it is blank.
    #[inline]
    pub fn key(self, text: &[u8]) -> Option<&[u8]> {
        let key = if self == Self::Trim { trim(text) } else { text };
        (self == Self::Verbatim || !key.is_empty()).then_some(key)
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
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => str::from_utf8(text).map_or(text.trim_ascii(), |text| text.trim().as_bytes()),
    }
}
