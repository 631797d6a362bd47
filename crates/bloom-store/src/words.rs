//! Fields of little-endian 64-bit words, of which changes and manifests are made.

use bloom_core::Digest;

pub(crate) type Word = [u8; 8];

/// Appends fields to a buffer that holds whole words.
pub(crate) trait PutWords {
    fn put(&mut self, number: u64);
    /// Appends the length, the bytes, and zeros up to a whole word.
    fn put_bytes(&mut self, bytes: &[u8]);
    fn put_digests(&mut self, digests: &[Digest]);
}

impl PutWords for Vec<u8> {
    fn put(&mut self, number: u64) {
        self.extend(number.to_le_bytes());
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put(bytes.len() as u64);
        self.extend(bytes);
        self.resize(self.len().next_multiple_of(size_of::<Word>()), 0);
    }

    fn put_digests(&mut self, digests: &[Digest]) {
        let bytes = digests
            .iter()
            .flat_map(|digest| digest.to_bits().to_le_bytes());
        self.put((digests.len() * size_of::<Word>()) as u64);
        self.extend(bytes);
    }
}

/// Reads fields. Each method gives `None` if the words run out.
pub(crate) struct Fields<'a>(pub(crate) &'a [Word]);

impl<'a> Fields<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn number(&mut self) -> Option<u64> {
        self.0.split_off_first().copied().map(u64::from_le_bytes)
    }

    /// A number of which 0 means none.
    pub(crate) fn optional(&mut self) -> Option<Option<u64>> {
        self.number().map(|number| (number != 0).then_some(number))
    }

    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = usize::try_from(self.number()?).ok()?;
        let words = self.0.split_off(..length.div_ceil(size_of::<Word>()))?;
        Some(&words.as_flattened()[..length])
    }

    pub(crate) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub(crate) fn digests(&mut self) -> Option<Vec<Digest>> {
        match self.bytes()?.as_chunks() {
            (words, []) => Some(digests_of(words)),
            _ => None,
        }
    }
}

pub(crate) fn digests_of(words: &[Word]) -> Vec<Digest> {
    words
        .iter()
        .map(|&word| Digest::from_bits(u64::from_le_bytes(word)))
        .collect()
}
