//! Batches in which some keys have several forms.
//!
//! `first` has one form of each key. `others` has the further forms, each with the index of its key,
//! in rising order.

use alloc::vec::Vec;

use crate::filter::{Contains, Insert, Remove};
use crate::key::Key;

/// The indices of the keys that `filter` holds in one of their further forms.
pub(super) fn found_otherwise<F: Contains>(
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

/// Runs `insert`, and then clears `was_new` for each key that the filter already held in a further
/// form.
pub(super) fn insert_new<F>(
    filter: &mut F,
    others: &[(usize, impl Key + Copy)],
    was_new: &mut [bool],
    insert: impl FnOnce(&mut F, &mut [bool]) -> Result<(), <F as Insert>::Error>,
) -> Result<(), <F as Insert>::Error>
where
    F: Contains + Insert<Error: From<<F as Contains>::Error>>,
{
    let known = found_otherwise(filter, others)?;
    let outcome = insert(filter, was_new);
    known.into_iter().for_each(|index| was_new[index] = false);
    outcome
}

/// Removes the form of each key that is present, unless several of its forms are.
pub(super) fn remove_present<F, K: Key + Copy>(
    filter: &mut F,
    first: &[K],
    others: &[(usize, K)],
    was_there: &mut [bool],
) -> Result<(), <F as Remove>::Error>
where
    F: Contains + Remove<Error: From<<F as Contains>::Error>>,
{
    if others.is_empty() {
        return filter.remove_many(first, was_there);
    }
    assert_eq!(first.len(), was_there.len(), "one answer for each key");
    let mut others = others.iter().peekable();
    for (index, (&first, was_there)) in first.iter().zip(was_there).enumerate() {
        let (mut present, mut count) = (first, u32::from(filter.contains(&first)?));
        while let Some(&(_, form)) = others.next_if(|(owner, _)| *owner == index) {
            if filter.contains(&form)? {
                (present, count) = (form, count + 1);
            }
        }
        *was_there = count > 1 || filter.remove(&present)?;
    }
    Ok(())
}
