//! The checksums that end a file: one for each part of each section, then a seal over them.

use alloc::format;
use alloc::vec::Vec;

use twox_hash::XxHash3_64;

use super::Cause;

/// The bytes that one checksum covers, and so the least that a lookup reads of a file. The list of
/// checksums is read whole, and at this size takes 128 KiB for each GiB.
pub(crate) const PART_BYTES: usize = 64 << 10;

/// The bytes that are read or written together: enough to need few system calls, and few enough to
/// stay in the L2 cache.
#[cfg(feature = "std")]
pub(crate) const RUN_BYTES: usize = 8 * PART_BYTES;

pub(super) type Checksum = [u8; 8];

pub(crate) fn checksum(bytes: &[u8]) -> Checksum {
    XxHash3_64::oneshot(bytes).to_le_bytes()
}

/// The checksum of each part, in the order of the file.
#[derive(Default)]
pub(crate) struct Checksums(Vec<Checksum>);

impl Checksums {
    /// The list in `trailer`, if it is sealed for this `header`.
    pub(crate) fn unseal(header: &[u8], trailer: &[u8]) -> Result<Self, Cause> {
        match trailer.as_chunks().0.split_last() {
            Some((&stored, list)) if stored == seal(header, list) => Ok(Self(list.into())),
            _ => Err(Cause::damaged("its list of checksums is wrong")),
        }
    }

    /// The bytes that end a file.
    #[cfg(feature = "std")]
    pub(super) fn into_trailer(mut self, header: &[u8]) -> Vec<u8> {
        self.0.push(seal(header, &self.0));
        self.0.into_flattened()
    }

    /// Appends the checksum of each part of `run`.
    pub(crate) fn add(&mut self, run: &[u8]) {
        self.0.extend(run.chunks(PART_BYTES).map(checksum));
    }

    #[cfg(all(feature = "std", any(unix, windows)))]
    pub(crate) fn check_part(&self, index: usize, part: &[u8]) -> Result<(), Cause> {
        (self.0[index] == checksum(part))
            .then_some(())
            .ok_or_else(|| bad_part(index))
    }

    pub(crate) fn check_all(&self, found: &Self) -> Result<(), Cause> {
        let mut pairs = self.0.iter().zip(&found.0);
        let first_bad = pairs.position(|(stored, found)| stored != found);
        first_bad.map_or(Ok(()), |index| Err(bad_part(index)))
    }
}

/// A checksum of the list and the header together, so that swapped parts, or parts of another file,
/// are noticed.
fn seal(header: &[u8], list: &[Checksum]) -> Checksum {
    let seed = XxHash3_64::oneshot(header);
    XxHash3_64::oneshot_with_seed(seed, list.as_flattened()).to_le_bytes()
}

fn bad_part(index: usize) -> Cause {
    Cause::damaged(format!("part {index} of its bits fails its checksum"))
}
