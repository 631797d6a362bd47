//! Batches in which some keys have several forms.
//!
//! `first` has one form of each key. `others` has the further forms, each with the index of its key.

use alloc::vec::Vec;

use crate::filter::{Contains, Insert};
use crate::key::Key;

/// The indices of the keys that `filter` holds in one of their further forms.
fn found_otherwise<F: Contains>(
    filter: &F,
    others: &[(usize, impl Key + Copy)],
) -> Result<Vec<usize>, F::Error> {
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let (mut indices, forms): (Vec<_>, Vec<_>) = others.iter().copied().unzip();
    let mut answers = filter.contains_each(&forms)?.into_iter();
    indices.retain(|_| answers.next() == Some(true));
    Ok(indices)
}

pub(super) fn contains_any<F: Contains>(
    filter: &F,
    first: &[impl Key],
    others: &[(usize, impl Key + Copy)],
    answers: &mut [bool],
) -> Result<(), F::Error> {
    filter.contains_many(first, answers)?;
    for index in found_otherwise(filter, others)? {
        answers[index] = true;
    }
    Ok(())
}

pub(super) fn insert_first<F>(
    filter: &mut F,
    first: &[impl Key],
    others: &[(usize, impl Key + Copy)],
    was_new: &mut [bool],
) -> Result<(), <F as Insert>::Error>
where
    F: Contains + Insert<Error: From<<F as Contains>::Error>>,
{
    let known = found_otherwise(filter, others)?;
    let outcome = filter.insert_many_new(first, was_new);
    known.into_iter().for_each(|index| was_new[index] = false);
    outcome
}
