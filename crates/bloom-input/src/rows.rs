//! What a parser makes of one block: its rows, and the fields of their keys.

use std::mem;
use std::ops::Range;
use std::sync::OnceLock;

use crate::{Cause, Options};

/// Why a row has no key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lack {
    /// The key's field is empty or missing.
    EmptyKey,
    Comment,
    BlankLine,
}

#[derive(Debug)]
pub(crate) struct KeylessRow {
    pub(crate) place: Range<usize>,
    pub(crate) keys_before: usize,
    pub(crate) lack: Lack,
}

/// Where the rows are in a block.
#[derive(Debug, Default)]
pub(crate) struct Index {
    /// The place in the block of each row that has a key.
    pub(crate) places: Vec<Range<usize>>,
    /// If keys are records, where each one ends among the fields.
    pub(crate) record_ends: Option<Vec<usize>>,
    pub(crate) keyless: Vec<KeylessRow>,
    pub(crate) separator_line: Option<Range<usize>>,
    pub(crate) header: Option<Range<usize>>,
}

/// Collects the rows of a block.
pub(crate) struct Rows<'a> {
    pub(crate) options: &'a Options,
    pub(crate) index: Index,
    pub(crate) fields: Vec<&'a [u8]>,
    /// The fields that had to be unescaped, end to end.
    copies: Vec<u8>,
    /// For each of those, its number among the fields and its place in `copies`.
    copy_places: Vec<(usize, Range<usize>)>,
    /// The line of each row that could not be read, and why.
    pub(crate) skipped: Vec<(u64, Cause)>,
    /// Offsets in the block whose rows are to be skipped, and why.
    pub(crate) flaws: Vec<(usize, Cause)>,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(options: &'a Options) -> Self {
        Self {
            options,
            index: Index {
                record_ends: options.choice.makes_records().then(Vec::new),
                ..Index::default()
            },
            fields: Vec::new(),
            copies: Vec::new(),
            copy_places: Vec::new(),
            skipped: Vec::new(),
            flaws: Vec::new(),
        }
    }

    /// Adds a field to the key of the current row.
    #[inline(always)]
    pub(crate) fn push_field(&mut self, text: &'a [u8]) {
        self.fields.push(self.options.trimmed(text));
    }

    /// Adds a field whose text is not in the block.
    pub(crate) fn push_copy(&mut self, text: &[u8]) {
        let (start, text) = (self.copies.len(), self.options.trimmed(text));
        if text.is_empty() {
            return self.fields.push(b"");
        }
        self.copies.extend_from_slice(text);
        (self.copy_places).push((self.fields.len(), start..self.copies.len()));
        self.fields.push(b"replaced in `settle_copies`");
    }

    /// Makes the fields that were pushed the key of the row at `place`. If all are empty, it drops
    /// them instead and returns `false`.
    #[inline(always)]
    pub(crate) fn end_key(&mut self, place: Range<usize>) -> bool {
        let start = self.index.first_field_of(self.index.places.len());
        if self.fields[start..].iter().all(|field| field.is_empty()) {
            self.fields.truncate(start);
            return false;
        }
        self.index.push_key(place, self.fields.len());
        true
    }

    pub(crate) fn push_keyless(&mut self, place: Range<usize>, lack: Lack) {
        if lack != Lack::BlankLine || self.options.keeps_blank_lines {
            self.index.keyless.push(KeylessRow {
                place,
                keys_before: self.index.places.len(),
                lack,
            });
        }
    }

    /// Leaves out the current row, which starts at `line`, or fails if it may not be skipped.
    pub(crate) fn skip(&mut self, line: u64, cause: Cause) -> Result<(), Cause> {
        if !self.options.skips(&cause) {
            return Err(cause);
        }
        let start = self.index.first_field_of(self.index.places.len());
        self.fields.truncate(start);
        while self
            .copy_places
            .pop_if(|(field, _)| *field >= start)
            .is_some()
        {}
        self.skipped.push((line, cause));
        Ok(())
    }

    /// Moves the unescaped fields to their lasting `home`, and points the keys at them.
    pub(crate) fn settle_copies(&mut self, home: &'a OnceLock<Vec<u8>>) {
        let copies = home.get_or_init(|| mem::take(&mut self.copies));
        for (number, place) in self.copy_places.drain(..) {
            self.fields[number] = &copies[place];
        }
    }

    /// Takes out each row that has a key and a flaw, and returns the first flaw of each.
    pub(crate) fn remove_flawed(&mut self) -> Vec<(usize, Cause)> {
        let mut removed = Vec::new();
        if self.flaws.is_empty() {
            return removed;
        }
        self.flaws.sort_by_key(|&(offset, _)| offset);
        let mut flaws = self.flaws.drain(..).peekable();
        let mut sound = Self::new(self.options);
        for (row, place) in self.index.places.iter().enumerate() {
            while flaws.next_if(|flaw| flaw.0 < place.start).is_some() {}
            if let Some(flaw) = flaws.next_if(|flaw| flaw.0 < place.end) {
                removed.push(flaw);
                continue;
            }
            let fields = self.index.first_field_of(row)..self.index.first_field_of(row + 1);
            sound.fields.extend(&self.fields[fields]);
            sound.index.push_key(place.clone(), sound.fields.len());
        }
        let Index {
            places,
            record_ends,
            ..
        } = sound.index;
        for row in &mut self.index.keyless {
            row.keys_before = places.partition_point(|place| place.start < row.place.start);
        }
        (self.fields, self.index.places, self.index.record_ends) =
            (sound.fields, places, record_ends);
        removed
    }
}

/// The offsets of `part` in `whole`, from which it is borrowed.
pub(crate) fn place_in(whole: &[u8], part: &[u8]) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

impl Index {
    /// Adds the row at `place`, whose key ends just before the field with the number `end`.
    #[inline(always)]
    fn push_key(&mut self, place: Range<usize>, end: usize) {
        if let Some(ends) = &mut self.record_ends {
            ends.push(end);
        }
        self.places.push(place);
    }

    /// The number of the first field of the key with this number.
    #[inline(always)]
    fn first_field_of(&self, key: usize) -> usize {
        match &self.record_ends {
            Some(ends) if key > 0 => ends[key - 1],
            _ => key,
        }
    }

    /// The place of the row whose key has the field with this number.
    pub(crate) fn place_of_field(&self, number: usize) -> &Range<usize> {
        let ends = self.record_ends.as_ref();
        &self.places[ends.map_or(number, |ends| ends.partition_point(|&end| end <= number))]
    }
}
