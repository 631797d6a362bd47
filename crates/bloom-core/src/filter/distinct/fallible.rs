//! Vectors whose memory the system may refuse. A build's memory follows its input, so a refusal must
//! be an error and not the end of the process.

use alloc::vec::Vec;

use bytemuck::Zeroable;

use crate::error::Error;

/// Makes room for exactly `more` items.
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    (items.try_reserve_exact(more)).map_err(|_| refused::<T>(items.len() + more))
}

pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    if items.len() == items.capacity() {
        reserve(items, items.len().max(4))?;
    }
    items.push(item);
    Ok(())
}

pub(crate) fn with_capacity<T>(count: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    reserve(&mut items, count).map(|()| items)
}

pub(crate) fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(count).map_err(|()| refused::<T>(count))
}

pub(crate) fn collect<T>(source: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut items = with_capacity(source.len())?;
    items.extend(source);
    Ok(items)
}

fn refused<T>(count: usize) -> Error {
    let bytes = count as u64 * size_of::<T>() as u64;
    Error::OutOfMemory { bytes }
}
