//! A plain implementation with no hashes, which takes its letters from Unicode's own properties.

use std::collections::HashSet;

use bloom_overlap::Verdict;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_single = false;
    for character in text.to_uppercase().to_lowercase().nfc() {
        let is_single = matches!(character, '\u{e01}'..='\u{e4e}' | '\u{3005}'..='\u{9fff}');
        match character {
            '\'' | '‘' | '’' | '\u{ad}' | '\u{feff}' => continue,
            _ if is_combining_mark(character) => {
                spaced.push(character);
                continue;
            }
            _ if !character.is_alphanumeric() => spaced.push(' '),
            _ if is_single || follows_single => spaced.extend([' ', character]),
            _ => spaced.push(character),
        }
        follows_single = is_single;
    }
    spaced.split_whitespace().map(String::from).collect()
}

pub(crate) struct Exact {
    length: usize,
    share: f64,
    seen: HashSet<String>,
}

impl Exact {
    pub(crate) fn new(length: u32, share: f64) -> Self {
        Self {
            length: length as usize,
            share,
            seen: HashSet::new(),
        }
    }

    /// Whether the passage is a repeat, if it has words.
    fn take(&mut self, passage: &str) -> Option<bool> {
        let words = words(passage);
        let windows = words.windows(self.length.min(words.len()).max(1));
        let runs = Vec::from_iter(windows.map(|run| run.join(" ")));
        let seen = runs.iter().filter(|run| self.seen.contains(*run)).count();
        let is_repeat = seen as f64 / runs.len() as f64 > self.share;
        self.seen.extend(runs);
        (!words.is_empty()).then_some(is_repeat)
    }

    pub(crate) fn judge_whole(&mut self, text: &str) -> Verdict {
        match self.take(text) {
            Some(true) => Verdict::Drop,
            _ => Verdict::Keep,
        }
    }

    pub(crate) fn judge_paragraphs(&mut self, text: &str) -> Verdict {
        let judged = Vec::from_iter(text.split('\n').map(|line| (line, self.take(line))));
        let any = |wanted| {
            judged
                .iter()
                .any(|(_, is_repeat)| *is_repeat == Some(wanted))
        };
        let kept = judged
            .iter()
            .filter(|(_, is_repeat)| *is_repeat != Some(true));
        match (any(true), any(false)) {
            (false, _) => Verdict::Keep,
            (true, false) => Verdict::Drop,
            _ => Verdict::Cut(
                Vec::from_iter(kept.map(|(line, _)| *line))
                    .join("\n")
                    .into(),
            ),
        }
    }
}
