//! A filter over bytes that it borrows.

use alloc::vec::Vec;
use core::ops::Range;

use super::header::Header;
use super::parse::{Use, parse};
use super::view::View;
use crate::error::{Error, ensure_same};
use crate::filter::{Filter, Plain};
use crate::format::{Cause, Checksums, FileError};
use crate::hash::{Digester, HashStrategy};
use crate::key::KeyTypes;
use crate::sizing::Shape;
use crate::storage::Table;

/// A read-only filter of any kind over borrowed bytes, at any alignment and with no copy.
///
/// | Method | Does |
/// |---|---|
/// | [`new(bytes, strategy)`](#method.new) | Borrows the bytes of a file, and checks them |
/// | [`from_bits(bits, shape, digester)`](#method.from_bits) | Borrows bare bits, unchecked |
/// | [`contains(&key)`](#method.contains), [`contains_each(&keys)`](#method.contains_each) | Ask for keys |
/// | [`stats()`](#method.stats) | Gives its size and state |
///
/// Lookups are as fast as an owned filter's if the bytes start at a multiple of 64.
///
/// ```
/// use bloom_core::{BloomFilter, FilterView};
/// use bloom_xxhash::Xxh3;
///
/// let mut seen = BloomFilter::new(1_000, 0.01, Xxh3::default())?;
/// seen.insert("alice");
/// let bytes = seen.to_bytes()?;
/// assert!(FilterView::new(&bytes, Xxh3::default())?.contains("alice"));
///
/// let bare = FilterView::from_bits(seen.bits(), seen.shape(), seen.digester().clone())?;
/// assert!(bare.contains("alice"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type FilterView<'a, S> = Filter<S, View<&'a [u8]>>;

impl<'a, S: HashStrategy> FilterView<'a, S> {
    /// Borrows the bytes of a filter's file, and checks every one.
    ///
    /// # Errors
    ///
    /// If they are not exactly one undamaged filter that was made with `strategy`.
    pub fn new(bytes: &'a [u8], strategy: S) -> Result<Self, FileError> {
        let header = Header::from_prefix(bytes)?;
        if header.log_id().is_some() {
            return Err(Cause::Logged.into());
        }
        Ok(header.filter(strategy, || checked(&header, bytes))?)
    }

    /// Borrows the bare [`bits`](Filter::bits) of a plain filter whose settings are kept elsewhere.
    /// Nothing checks them for damage, and the item count is 0.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if they are not as many as `shape` has.
    pub fn from_bits(bits: &'a [u8], shape: Shape, digester: Digester<S>) -> Result<Self, Error> {
        ensure_same("length in bytes", shape.byte_count(), bits.len() as u64)?;
        let table = Table {
            shape,
            goal: None,
            item_count: 0,
            cells: bits,
        };
        Ok(Self {
            digester,
            key_types: KeyTypes::UNKNOWN,
            backend: View::Plain(Plain::new(table)),
        })
    }
}

#[inline]
fn checked<'a>(header: &Header, bytes: &'a [u8]) -> Result<View<&'a [u8]>, Cause> {
    header.ensure_length(bytes.len() as u64)?;
    let at = |range: Range<u64>| &bytes[range.start as usize..range.end as usize];
    let (sections, mut found): (Vec<_>, _) =
        (header.sections().map(at).collect(), Checksums::default());
    sections.iter().for_each(|section| found.add(section));
    Checksums::unseal(&header.bytes, at(header.trailer()))?.check_all(&found)?;
    for (index, section) in sections.iter().enumerate() {
        header.outline.check_run(index, 0, section)?;
    }
    parse(&header.envelope, sections, Use::Lookups)
}
