//! What a parser makes of one block: its rows, and the fields of their keys.

use std::ops::Range;

use crate::Options;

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

/// The part of a block's rows that does not borrow from it, and so can be used again.
#[derive(Debug, Default)]
pub(crate) struct Index {
    /// The place in the block of each row that has a key.
    pub(crate) places: Vec<Range<usize>>,
    /// If keys are records, where each one ends among the fields.
    pub(crate) record_ends: Option<Vec<usize>>,
    pub(crate) keyless: Vec<KeylessRow>,
    /// The fields that had to be unescaped, end to end.
    copies: Vec<u8>,
    /// For each of those, its number among the fields and its place in `copies`.
    copy_places: Vec<(usize, Range<usize>)>,
}

/// Collects the rows of a block.
pub(crate) struct Rows<'a> {
    pub(crate) options: &'a Options,
    pub(crate) index: &'a mut Index,
    pub(crate) fields: Vec<&'a [u8]>,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(options: &'a Options, index: &'a mut Index) -> Self {
        let fields = Vec::with_capacity(index.places.len().next_multiple_of(256));
        index.places.clear();
        index.keyless.clear();
        index.copies.clear();
        index.copy_places.clear();
        if options.choice.makes_records() {
            index.record_ends.get_or_insert_default().clear();
        }
        Self {
            options,
            index,
            fields,
        }
    }

    /// Adds a field to the key of the current row.
    #[inline(always)]
    pub(crate) fn push_field(&mut self, text: &'a [u8]) {
        self.fields.push(self.options.trimmed(text));
    }

    /// Adds a field whose text is not in the block.
    pub(crate) fn push_copy(&mut self, text: &[u8]) {
        let Index {
            copies,
            copy_places,
            ..
        } = self.index;
        let (start, text) = (copies.len(), self.options.trimmed(text));
        if text.is_empty() {
            return self.fields.push(b"");
        }
        copies.extend_from_slice(text);
        copy_places.push((self.fields.len(), start..copies.len()));
        self.fields.push(b"replaced in `finish`");
    }

    /// Makes the fields that were pushed the key of the row at `place`. If all are empty, it drops
    /// them instead and returns `false`.
    #[inline(always)]
    pub(crate) fn end_key(&mut self, place: Range<usize>) -> bool {
        let start = match &self.index.record_ends {
            Some(ends) => ends.last().copied().unwrap_or(0),
            None => self.index.places.len(),
        };
        if self.fields[start..].iter().all(|field| field.is_empty()) {
            self.fields.truncate(start);
            return false;
        }
        if let Some(ends) = &mut self.index.record_ends {
            ends.push(self.fields.len());
        }
        self.index.places.push(place);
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

    pub(crate) fn finish(mut self) -> (&'a Index, Vec<&'a [u8]>) {
        let index = &*self.index;
        for (number, place) in &index.copy_places {
            self.fields[*number] = &index.copies[place.clone()];
        }
        (index, self.fields)
    }
}

impl Index {
    /// The place of the row whose key has the field with this number.
    pub(crate) fn place_of_field(&self, number: usize) -> &Range<usize> {
        let ends = self.record_ends.as_ref();
        &self.places[ends.map_or(number, |ends| ends.partition_point(|&end| end <= number))]
    }
}
