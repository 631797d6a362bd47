//! Finds the repeats among more keys than fit in memory, by hash partitioning.
//!
//! Equal keys have equal hashes, and so land in one partition, in their order. Partitions wait in a
//! temporary file, and each is small enough to be compared by itself.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// A partition for this much input fits the CPU's cache.
const INPUT_BYTES_PER_PARTITION: u64 = 2 << 20;
/// The same for compressed input, whose size says little.
const KEYS_PER_PARTITION: u64 = 50_000;
/// With this many, the buffers take 64 MiB.
const MAX_PARTITIONS: u64 = 2048;
const BUFFER_BYTES: usize = 32 << 10;

/// Each key comes after its row's number (8 bytes), part of its hash (4) and its length (4).
const HEAD_BYTES: usize = 16;

const SPILL_FAILED: &str = "cannot use a temporary file; TMPDIR says where those go";

#[derive(Default)]
struct Partition {
    /// The places of its earlier entries in the file.
    spilled: Vec<Range<u64>>,
    buffer: Vec<u8>,
}

pub(super) struct Candidates {
    partitions: Vec<Partition>,
    /// Made when the first buffer is full.
    file: Option<File>,
    file_length: u64,
}

impl Candidates {
    pub(super) fn new(input_bytes: u64, key_count: u64) -> Self {
        let count = (input_bytes / INPUT_BYTES_PER_PARTITION).max(key_count / KEYS_PER_PARTITION);
        Self {
            partitions: (0..count.clamp(1, MAX_PARTITIONS))
                .map(|_| Partition::default())
                .collect(),
            file: None,
            file_length: 0,
        }
    }

    /// Adds the key of a later row than any before.
    #[inline]
    pub(super) fn push(&mut self, row: u64, hash: u64, key: &[u8]) -> Result<()> {
        let index = (((hash >> 32) * self.partitions.len() as u64) >> 32) as usize;
        let buffer = &self.partitions[index].buffer;
        if buffer.len() + HEAD_BYTES + key.len() > buffer.capacity() {
            self.spill(index).context(SPILL_FAILED)?;
        }
        let head = u128::from(row) | u128::from(hash as u32) << 64 | (key.len() as u128) << 96;
        let buffer = &mut self.partitions[index].buffer;
        buffer.extend_from_slice(&head.to_le_bytes());
        buffer.extend_from_slice(key);
        if buffer.len() > BUFFER_BYTES {
            self.spill(index).context(SPILL_FAILED)?;
        }
        Ok(())
    }

    /// Empties a partition's buffer into the file, and gives it its usual size.
    #[cold]
    fn spill(&mut self, index: usize) -> Result<()> {
        let Partition { spilled, buffer } = &mut self.partitions[index];
        if !buffer.is_empty() {
            let file = match &mut self.file {
                Some(file) => file,
                None => self.file.insert(tempfile::tempfile()?),
            };
            file.write_all(buffer)?;
            let start = self.file_length;
            self.file_length += buffer.len() as u64;
            spilled.push(start..self.file_length);
        }
        buffer.clear();
        buffer.shrink_to(BUFFER_BYTES);
        buffer.reserve_exact(BUFFER_BYTES);
        Ok(())
    }

    /// Gives `mark` the number of each row whose key an earlier row has.
    pub(super) fn find_repeats(self, mut mark: impl FnMut(u64)) -> Result<()> {
        let (mut seen, mut entries) = (KeySet::default(), Vec::new());
        for partition in self.partitions {
            seen.clear();
            if let Some(mut file) = self.file.as_ref() {
                for place in partition.spilled {
                    entries.resize((place.end - place.start) as usize, 0);
                    (file.seek(SeekFrom::Start(place.start)))
                        .and_then(|_| file.read_exact(&mut entries))
                        .context(SPILL_FAILED)?;
                    seen.add_entries(&entries, &mut mark);
                }
            }
            seen.add_entries(&partition.buffer, &mut mark);
        }
        Ok(())
    }
}

/// The distinct keys of one partition.
#[derive(Default)]
struct KeySet {
    /// The keys, end to end.
    bytes: Vec<u8>,
    table: HashTable<Stored>,
}

struct Stored {
    start: usize,
    length: u32,
    hash: u32,
}

impl KeySet {
    fn clear(&mut self) {
        self.bytes.clear();
        self.table.clear();
    }

    fn add_entries(&mut self, mut entries: &[u8], mark: &mut impl FnMut(u64)) {
        // The table looks at both ends of a 64-bit hash.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        while let Some((head, rest)) = entries.split_first_chunk::<HEAD_BYTES>() {
            let head = u128::from_le_bytes(*head);
            let (row, hash, length) = (head as u64, (head >> 64) as u32, (head >> 96) as u32);
            let key;
            (key, entries) = rest.split_at(length as usize);
            let is_same = |old: &Stored| self.bytes[old.start..][..old.length as usize] == *key;
            match self
                .table
                .entry(widen(hash), is_same, |old| widen(old.hash))
            {
                Entry::Occupied(_) => mark(row),
                Entry::Vacant(slot) => {
                    let start = self.bytes.len();
                    slot.insert(Stored {
                        start,
                        length,
                        hash,
                    });
                    self.bytes.extend_from_slice(key);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_one_hash_are_told_apart() {
        let mut candidates = Candidates::new(0, 0);
        let long = vec![b'x'; 2 * BUFFER_BYTES];
        let keys: [&[u8]; 7] = [b"a", b"", &long, b"b", b"a", &long, b""];
        for (row, key) in (0..).zip(keys) {
            candidates.push(row, 7, key).unwrap();
        }
        let mut repeats = Vec::new();
        candidates.find_repeats(|row| repeats.push(row)).unwrap();
        assert_eq!(repeats, [4, 5, 6]);
    }
}
