//! Batches that are too short to pay for starting the pipeline.

/// Calls `call` on each key until it fails, and puts its answers in as much of `answers` as there is.
#[inline(always)]
pub(crate) fn key_by_key<K, E>(
    keys: &[K],
    answers: &mut [bool],
    mut call: impl FnMut(&K) -> Result<bool, E>,
) -> Result<(), E> {
    for (index, key) in keys.iter().enumerate() {
        let answer = call(key)?;
        if let Some(slot) = answers.get_mut(index) {
            *slot = answer;
        }
    }
    Ok(())
}
