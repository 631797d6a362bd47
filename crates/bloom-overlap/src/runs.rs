//! From texts to the keys of their runs, and from a filter's answers back to the texts.

use std::ops::Range;

use bstr::ByteSlice;

use crate::words::Words;

/// A run's key is a polynomial in this base, whose coefficients are the hashes of its words. One
/// multiplication then moves the run on by a word.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// What is to become of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The text stays as it is.
    Keep,
    /// The text is a repeat, or all its paragraphs that have words are.
    Drop,
    /// Some paragraphs are repeats, and this is the text without them.
    Cut(Vec<u8>),
}

/// The runs of some texts, as [`Overlap::runs`](crate::Overlap::runs) finds them.
///
/// Ask a filter about the [`keys`](Self::keys), and give its answers to
/// [`overlapping`](Self::overlapping) or [`verdicts`](Self::verdicts).
#[derive(Clone, Debug)]
pub struct Runs {
    share: f64,
    keys: Vec<u64>,
    /// How often each key occurs in its passage.
    repeats: Vec<u32>,
    passages: Vec<Passage>,
    /// Each text's range of `passages`.
    texts: Vec<Range<usize>>,
    short_count: usize,
}

/// A text or a paragraph that has words, and is judged as a whole.
#[derive(Clone, Debug)]
struct Passage {
    bytes: Range<usize>,
    keys: Range<usize>,
}

impl Runs {
    pub(crate) fn new(
        texts: &[impl AsRef<[u8]>],
        length: usize,
        by_paragraph: bool,
        share: f64,
    ) -> Self {
        let byte_count: usize = texts.iter().map(|text| text.as_ref().len()).sum();
        let mut runs = Self {
            share,
            keys: Vec::with_capacity(byte_count / 5),
            repeats: Vec::with_capacity(byte_count / 5),
            passages: Vec::new(),
            texts: Vec::with_capacity(texts.len()),
            short_count: 0,
        };
        let (mut words, mut slots) = (Words::default(), Vec::new());
        for text in texts.iter().map(AsRef::as_ref) {
            let (first_passage, mut start) = (runs.passages.len(), 0);
            while start < text.len() {
                let newline = by_paragraph.then(|| text[start..].find_byte(b'\n'));
                let end = newline.flatten().map_or(text.len(), |at| start + at + 1);
                let keys = runs.add_passage(words.hashes(&text[start..end]), length, &mut slots);
                if !keys.is_empty() {
                    let bytes = start..end;
                    runs.passages.push(Passage { bytes, keys });
                }
                start = end;
            }
            runs.texts.push(first_passage..runs.passages.len());
        }
        runs
    }

    /// Adds each distinct run of `words` once, so that a passage cannot repeat itself in a filter
    /// that takes the keys in order. `slots` is the hash table that finds the equal runs.
    fn add_passage(&mut self, words: &[u64], length: usize, slots: &mut Vec<u32>) -> Range<usize> {
        const VACANT: u32 = u32::MAX;
        let start = self.keys.len();
        let (first, later) = words.split_at(length.min(words.len()));
        if first.is_empty() {
            return start..start;
        }
        self.short_count += usize::from(first.len() < length);
        slots.clear();
        slots.resize((4 * (later.len() + 1)).next_power_of_two(), VACANT);
        let mask = slots.len() - 1;
        let mut add = |key: u64| {
            let mut slot = (key >> 32) as usize & mask;
            while slots[slot] != VACANT {
                let index = start + slots[slot] as usize;
                if self.keys[index] == key {
                    self.repeats[index] += 1;
                    return;
                }
                slot = (slot + 1) & mask;
            }
            slots[slot] = (self.keys.len() - start) as u32;
            self.keys.push(key);
            self.repeats.push(1);
        };

        let append = |key: u64, word: u64| key.wrapping_mul(BASE).wrapping_add(word);
        let oldest_weight = BASE.wrapping_pow(length as u32);
        let mut key = first.iter().copied().fold(0, append);
        add(key);
        for (&newest, &oldest) in later.iter().zip(words) {
            key = append(key, newest.wrapping_sub(oldest.wrapping_mul(oldest_weight)));
            add(key);
        }
        start..self.keys.len()
    }

    /// The key of each run, text after text. A run that recurs in one passage is here once.
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// How many texts or paragraphs have words, but too few for a run. Each is one key, which
    /// matches only the same words alone, and not inside a longer text.
    pub fn short_count(&self) -> usize {
        self.short_count
    }

    /// Says of each text whether more than the share of its runs were seen.
    ///
    /// # Panics
    ///
    /// Unless `was_seen` has an answer for each key.
    pub fn overlapping(&self, was_seen: &[bool]) -> Vec<bool> {
        assert_eq!(was_seen.len(), self.keys.len(), "each key needs an answer");
        let overlaps = |text: &Range<usize>| self.exceed(&self.passages[text.clone()], was_seen);
        self.texts.iter().map(overlaps).collect()
    }

    /// Says what is to become of each of `texts`, which are the texts that these runs came from.
    ///
    /// # Panics
    ///
    /// If they are other texts, or unless `was_seen` has an answer for each key.
    pub fn verdicts(&self, texts: &[impl AsRef<[u8]>], was_seen: &[bool]) -> Vec<Verdict> {
        assert_eq!(was_seen.len(), self.keys.len(), "each key needs an answer");
        assert_eq!(texts.len(), self.texts.len(), "these are other texts");
        let mut repeats = Vec::new();
        let judge = |(text, range): (&_, &Range<usize>)| {
            let passages = &self.passages[range.clone()];
            repeats.clear();
            let found = passages.chunks(1).filter(|one| self.exceed(one, was_seen));
            repeats.extend(found.map(|one| one[0].bytes.clone()));
            match repeats.len() {
                0 => Verdict::Keep,
                count if count == passages.len() => Verdict::Drop,
                _ => Verdict::Cut(without(AsRef::as_ref(text), &repeats)),
            }
        };
        texts.iter().zip(&self.texts).map(judge).collect()
    }

    /// Whether more than the share of the runs of these adjacent passages were seen.
    fn exceed(&self, passages: &[Passage], was_seen: &[bool]) -> bool {
        let Some((first, last)) = passages.first().zip(passages.last()) else {
            return false;
        };
        let keys = first.keys.start..last.keys.end;
        let (mut seen, mut all) = (0, 0);
        for (&repeats, &was_seen) in self.repeats[keys.clone()].iter().zip(&was_seen[keys]) {
            seen += u64::from(repeats) * u64::from(was_seen);
            all += u64::from(repeats);
        }
        // A product with the share would round, and make 57 of 100 more than 0.57.
        seen as f64 / all as f64 > self.share
    }
}

/// `text` without these paragraphs. The rest ends in a line break only if `text` did.
fn without(text: &[u8], paragraphs: &[Range<usize>]) -> Vec<u8> {
    let (mut rest, mut start) = (Vec::with_capacity(text.len()), 0);
    for paragraph in paragraphs {
        rest.extend_from_slice(&text[start..paragraph.start]);
        start = paragraph.end;
    }
    rest.extend_from_slice(&text[start..]);
    if !text.ends_with(b"\n") && rest.pop_if(|byte| *byte == b'\n').is_some() {
        rest.pop_if(|byte| *byte == b'\r');
    }
    rest
}
