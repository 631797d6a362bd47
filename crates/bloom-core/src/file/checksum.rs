//! The checksums that end a file: one for each part of each table, then a seal over them.

use std::format;
use std::vec::Vec;

use twox_hash::XxHash3_64;

use super::{Cause, Header};

/// What a mapped filter reads to answer for one line. Smaller parts would lengthen the list of
/// checksums, which it reads whole: that is 128 KiB for each GiB.
pub(super) const PART_BYTES: usize = 64 << 10;

/// The parts that are read or written together: few system calls, and still within the L2 cache.
pub(super) const RUN_BYTES: usize = 8 * PART_BYTES;

pub(super) type Checksum = [u8; 8];

pub(super) fn checksum(bytes: &[u8]) -> Checksum {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}

/// Appends the checksum of each part of `run`.
pub(super) fn add_parts(list: &mut Vec<Checksum>, run: &[u8]) {
    list.extend(run.chunks(PART_BYTES).map(checksum));
}

/// Ties the list to its order and its header, so that no part of another file passes.
pub(super) fn seal(header: &[u8], list: &[Checksum]) -> Checksum {
    let seed = XxHash3_64::oneshot(header);
    XxHash3_64::oneshot_with_seed(seed, list.as_flattened()).to_le_bytes()
}

/// Checks the list and seal that follow the tables, and returns the list.
pub(super) fn unseal<'a>(header: &Header, trailer: &'a [u8]) -> Result<&'a [Checksum], Cause> {
    match trailer.as_chunks().0.split_last() {
        Some((&stored, list)) if stored == seal(&header.encode(), list) => Ok(list),
        _ => Err(Cause::damaged("its list of checksums is wrong")),
    }
}

pub(super) fn bad_part(index: usize) -> Cause {
    Cause::damaged(format!("part {index} of its bits fails its checksum"))
}
