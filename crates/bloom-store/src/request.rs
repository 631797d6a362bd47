//! What can be asked of a folder of filters, and what comes of it.

use bloom_core::{Digest, KeyTypes};

use crate::{Catalog, Denial, LiveFilter, Name, Recipe};

/// One step of a [commit](crate::FolderStore::commit).
pub enum Request {
    /// Makes a filter, unless the name is taken. Gives [`Outcome::Done`].
    Create {
        /// The filter's name.
        name: Name,
        /// Its settings.
        recipe: Recipe,
    },
    /// Adds items in order, up to the first new one that has no room. Gives [`Outcome::Added`].
    Add {
        /// The filter's name.
        name: Name,
        /// The keys.
        items: Items,
        /// How to make the filter if there is none.
        if_missing: Option<Recipe>,
    },
    /// Does what one [`Add`](Self::Add) for each item would, far faster. Gives [`Outcome::AddedEach`].
    AddEach {
        /// The filter's name.
        name: Name,
        /// The keys.
        items: Items,
        /// How to make the filter if there is none.
        if_missing: Option<Recipe>,
    },
    /// Adds keys that a client has hashed: all of them, or none. Gives [`Outcome::Added`].
    AddDigests {
        /// The filter's name.
        name: Name,
        /// The keys' digests. Repeats count as items.
        digests: Vec<Digest>,
        /// The types of the keys.
        types: KeyTypes,
        /// Says whether the digests suit the filter. If not, the denial is [`Denial::Changed`].
        only_if: Box<dyn FnOnce(&LiveFilter) -> bool + Send>,
    },
    /// Deletes filters. Gives the [`Outcome::Count`] of those that were there.
    Delete(Vec<Name>),
    /// Deletes every filter. Gives [`Outcome::Done`].
    Clear,
    /// Gives a filter and its deadline another name, replacing any filter there. Gives [`Outcome::Done`].
    Rename {
        /// The present name.
        from: Name,
        /// The new name.
        to: Name,
    },
    /// Renames a filter unless the new name is taken. Gives an [`Outcome::Count`] of 1 if it did.
    RenameIfFree {
        /// The present name.
        from: Name,
        /// The new name.
        to: Name,
    },
    /// Sets or clears the time at which a filter is deleted. Gives an [`Outcome::Count`] of 1 if it did.
    Expire {
        /// The filter's name.
        name: Name,
        /// In [Unix milliseconds](crate::unix_millis).
        deadline: Option<u64>,
        /// Says from the present deadline whether to go ahead.
        only_if: Box<dyn FnOnce(Option<u64>) -> bool + Send>,
    },
    /// Reads the filters as the requests before it leave them. Gives [`Outcome::Read`].
    Read(Query),
}

/// Reads the filters on the writer's thread, so it holds up all changes while it runs.
pub type Query = Box<dyn FnOnce(&Catalog) -> Vec<u8> + Send>;

/// What came of a [`Request`].
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// It was done.
    Done,
    /// The number of filters that it changed.
    Count(u64),
    /// Items were added.
    Added {
        /// For each item that was taken, whether it was certainly new.
        was_new: Vec<bool>,
        /// Why the others were not taken, if there are others.
        stopped_by: Option<Denial>,
    },
    /// Items were added one by one.
    AddedEach {
        /// For each item, whether it was certainly new, or `None` if it was refused.
        was_new: Vec<Option<bool>>,
        /// Why items were refused, if any were.
        denial: Option<Denial>,
    },
    /// What the [`Query`] returned.
    Read(Vec<u8>),
}

/// Byte strings, packed into one buffer.
#[derive(Clone, Debug, Default)]
pub struct Items {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Items {
    /// Copies the strings, with one allocation for their bytes.
    pub fn new(items: &[&[u8]]) -> Self {
        let bytes = items.concat();
        let mut end = 0;
        let ends = items.iter().map(|item| {
            end += item.len();
            end
        });
        Self {
            bytes,
            ends: ends.collect(),
        }
    }

    /// Appends a string.
    pub fn push(&mut self, item: &[u8]) {
        self.bytes.extend_from_slice(item);
        self.ends.push(self.bytes.len());
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The memory that the strings take.
    pub fn byte_count(&self) -> usize {
        self.bytes.len() + size_of_val(&self.ends[..])
    }

    /// The strings, in order.
    pub fn to_vec(&self) -> Vec<&[u8]> {
        let mut start = 0;
        let item = |&end: &usize| &self.bytes[std::mem::replace(&mut start, end)..end];
        self.ends.iter().map(item).collect()
    }
}
