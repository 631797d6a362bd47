//! What each character is to a word.
//!
//! Stored filters depend on this table, so it must never change. That is why it lists ranges of its
//! own, and does not ask a Unicode library, whose word boundaries move between versions.

/// What a character is to a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// A letter or a digit, which joins its neighbours.
    Letter,
    /// A letter of a script without spaces, which is a word by itself.
    Single,
    /// A combining mark, which belongs to the letter before it.
    Mark,
    /// An apostrophe or an invisible character, which is left out and does not end a word.
    Ignored,
    /// A space, punctuation or a symbol, which ends a word.
    Separator,
}

impl Class {
    #[rustfmt::skip]
    pub(crate) fn of(character: char) -> Self {
        match u32::from(character) {
            0x30..=0x39 | 0x41..=0x5a | 0x61..=0x7a | 0xaa | 0xb5 | 0xba => Self::Letter,
            0x27 | 0x2018 | 0x2019 => Self::Ignored,
            // The soft hyphen, joiners, marks of direction and variation selectors.
            0xad | 0x200c..=0x200f | 0x202a..=0x202e | 0x2060..=0x206f | 0xfe00..=0xfe0f | 0xfeff
            | 0xe0000..=0xe01ef => Self::Ignored,
            ..=0xbf | 0xd7 | 0xf7 => Self::Separator,
            0xc0..=0x2ff => Self::Letter,

            // The marks that all scripts share, and those of kana.
            0x300..=0x36f | 0x1ab0..=0x1aff | 0x1dc0..=0x1dff | 0x20d0..=0x20ff | 0x3099 | 0x309a
            // The marks of Thai, Lao, Myanmar and Khmer.
            | 0xe31 | 0xe34..=0xe3a | 0xe47..=0xe4e | 0xeb1 | 0xeb4..=0xebc | 0xec8..=0xece
            | 0x102b..=0x103e | 0x17b4..=0x17d3 => Self::Mark,

            // The punctuation of Greek, Armenian, Hebrew, Arabic and the Indic scripts.
            0x37e | 0x384 | 0x385 | 0x387 | 0x1fbd | 0x1fbf..=0x1fc1 | 0x1fcd..=0x1fcf
            | 0x1fdd..=0x1fdf | 0x1fed..=0x1fef | 0x1ffd | 0x1ffe
            | 0x55a..=0x55f | 0x589 | 0x58a | 0x5be | 0x5c0 | 0x5c3
            | 0x609..=0x60f | 0x61b..=0x61f | 0x66a..=0x66d | 0x6d4 | 0x964 | 0x965
            // The punctuation of Thai, Tibetan, Myanmar, Ethiopic, Ogham, Khmer and Mongolian.
            | 0xe4f | 0xe5a | 0xe5b | 0xf04..=0xf14 | 0x104a | 0x104b | 0x1360..=0x1368 | 0x1680
            | 0x17d4..=0x17da | 0x1800..=0x180a
            // General punctuation, currencies, arrows, operators, shapes and emoji.
            | 0x2000..=0x205f | 0x20a0..=0x20cf | 0x2122 | 0x2190..=0x27ff | 0x2900..=0x2bff
            | 0x2e00..=0x2e7f | 0x1f000..=0x1faff
            // The punctuation of Chinese and Japanese, in all its widths.
            | 0x3000..=0x3004 | 0x3008..=0x3020 | 0x30fb | 0xfe10..=0xfe1f | 0xfe30..=0xfe6f
            | 0xff01..=0xff0f | 0xff1a..=0xff20 | 0xff3b..=0xff40 | 0xff5b..=0xff65
            => Self::Separator,

            // Thai and Lao, Myanmar, Khmer, the Tai scripts, kana and Bopomofo.
            0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x1950..=0x19df | 0x1a20..=0x1aaf
            | 0x3005..=0x312f | 0x31a0..=0x31ff | 0xff66..=0xff9f
            // Han and Yi.
            | 0x3400..=0xa4cf | 0xf900..=0xfaff | 0x20000..=0x3ffff => Self::Single,

            _ => Self::Letter,
        }
    }
}
