//! Deciding which keys are new, and which of them a filter takes.

use std::sync::Arc;

use bloom_core::file::Kind;
use bloom_core::{Digest, KeyTypes, Spelling};

use super::group::Plan;
use super::step::Step;
use crate::live::Additions;
use crate::log::change::Action;
use crate::{Denial, Items, LiveFilter, Name, Outcome, Recipe};

/// For each key that was taken, whether it was new; and why the other keys were not taken.
type Taken = (Vec<bool>, Option<Denial>);

impl Plan<'_> {
    pub(super) fn add(
        &mut self,
        name: &Name,
        items: &Items,
        if_missing: Option<Recipe>,
    ) -> Result<Outcome, Denial> {
        let filter = self.find_or_create(name, if_missing)?;
        filter.ensure_takes_values()?;
        let (was_new, stopped_by) = self.add_leading(name, &filter, &items.to_vec());
        Ok(Outcome::Added {
            was_new,
            stopped_by,
        })
    }

    pub(super) fn add_each(
        &mut self,
        name: &Name,
        items: &Items,
        if_missing: Option<Recipe>,
    ) -> Result<Outcome, Denial> {
        let (filter, items) = (self.find_or_create(name, if_missing)?, items.to_vec());
        filter.ensure_takes_values()?;
        let (taken, _) = self.add_leading(name, &filter, &items);
        let (mut was_new, mut denial) = (Vec::from_iter(taken.into_iter().map(Some)), None);
        // `add_leading` stops at the first refusal, but some of the later items may be repeats or may
        // still fit. So those are tried one at a time.
        for item in &items[was_new.len()..] {
            let (taken, stopped_by) = self.add_leading(name, &filter, &[item]);
            was_new.push(taken.first().copied());
            denial = denial.or(stopped_by);
        }
        Ok(Outcome::AddedEach { was_new, denial })
    }

    pub(super) fn add_digests(
        &mut self,
        name: &Name,
        filter: &Arc<LiveFilter>,
        digests: Vec<Digest>,
        types: KeyTypes,
    ) -> Result<Outcome, Denial> {
        let (mut additions, was_new) = self.admit_all(filter, digests, types)?;
        if filter.kind() == Kind::Plain && additions.new_count == 0 && !filter.lacks(types) {
            // Repeats only raise the item count, so they are not logged, which saves a sync. A frozen
            // filter does not even count them: only the limit on the log keeps its backlog small.
            if filter.is_frozen() {
                additions.repeats = std::mem::take(&mut additions.digests);
            }
            (self.steps).push(Step::Insert(name.clone(), Arc::clone(filter), additions));
        } else {
            self.insert(name, filter, additions);
        }
        Ok(Outcome::Added {
            was_new,
            stopped_by: None,
        })
    }

    /// Admits all the digests or none, and says of each whether it is new.
    pub(super) fn admit_all(
        &mut self,
        filter: &Arc<LiveFilter>,
        digests: Vec<Digest>,
        types: KeyTypes,
    ) -> Result<(Additions, Vec<bool>), Denial> {
        let (was_new, new_count, pending) = self.tell_new(filter, &digests);
        let admitted = filter.admit(new_count, pending);
        admitted.inspect_err(|_| self.withdraw(filter, &digests, &was_new))?;
        let additions = Additions {
            digests,
            new_count,
            repeats: Vec::new(),
            types,
        };
        Ok((additions, was_new))
    }

    /// Logs admitted keys, and adds the step that will insert them.
    pub(super) fn insert(&mut self, name: &Name, filter: &Arc<LiveFilter>, additions: Additions) {
        if !(additions.digests.is_empty() && additions.repeats.is_empty()) {
            let action = Action::Add {
                time: self.now,
                types: additions.types,
                digests: additions.digests[..].into(),
                repeats: additions.repeats[..].into(),
            };
            self.log(name, action);
            (self.steps).push(Step::Insert(name.clone(), Arc::clone(filter), additions));
        }
    }

    /// Adds items in order, up to the first new one that has no room.
    fn add_leading(&mut self, name: &Name, filter: &Arc<LiveFilter>, items: &[&[u8]]) -> Taken {
        let spelling = Spelling::new(filter.digester().rules(), filter.key_types());
        let keys = spelling.digest_many(filter.digester(), items);
        let mut digests = keys.digests;
        let (mut was_new, wanted, pending) = self.tell_new(filter, &digests);
        let (new_count, stopped_by) = filter.admit_some(wanted, pending);
        if stopped_by.is_some() {
            let mut new_places = (0..was_new.len()).filter(|&place| was_new[place]);
            let taken = new_places.nth(new_count as usize).unwrap_or(0);
            self.withdraw(filter, &digests[taken..], &was_new[taken..]);
            digests.truncate(taken);
            was_new.truncate(taken);
        }
        let additions = Additions {
            digests,
            new_count,
            repeats: Vec::new(),
            types: keys.types,
        };
        self.insert(name, filter, additions.without_repeats(filter, &was_new));
        // A key is not new if the filter holds it in another spelling.
        for (place, other) in keys.others {
            if let Some(was_new) = was_new.get_mut(place) {
                *was_new &= !filter.contains_each(&[other])[0];
            }
        }
        (was_new, stopped_by)
    }

    /// Says of each digest whether it is new to both the filter and the group, and notes the new ones
    /// as admitted. Also gives the count of new digests, and the group's count before this call.
    fn tell_new(&mut self, filter: &Arc<LiveFilter>, digests: &[Digest]) -> (Vec<bool>, u64, u64) {
        let admitted = self.admitted.entry(Arc::as_ptr(filter)).or_default();
        let pending = admitted.len();
        admitted.reserve(digests.len());
        let mut answers = filter.contains_each(digests);
        for (answer, digest) in answers.iter_mut().zip(digests) {
            *answer = !*answer && admitted.insert(digest.to_bits());
        }
        (answers, (admitted.len() - pending) as u64, pending as u64)
    }

    /// Undoes [`tell_new`](Self::tell_new) for digests that were refused.
    fn withdraw(&mut self, filter: &Arc<LiveFilter>, digests: &[Digest], was_new: &[bool]) {
        let admitted = self.admitted.entry(Arc::as_ptr(filter)).or_default();
        for (digest, _) in digests.iter().zip(was_new).filter(|&(_, &is_new)| is_new) {
            admitted.remove(&digest.to_bits());
        }
    }
}

impl Additions {
    /// Sets the repeats aside, unless the filter needs them: a repeat renews a key in a window, and
    /// raises the key's counters in a counting filter.
    pub(super) fn without_repeats(mut self, filter: &LiveFilter, was_new: &[bool]) -> Self {
        if matches!(filter.kind(), Kind::Plain | Kind::Scalable) {
            let mut was_new = was_new.iter();
            let repeats = (self.digests).extract_if(.., |_| was_new.next() == Some(&false));
            self.repeats = repeats.collect();
        }
        self
    }
}
