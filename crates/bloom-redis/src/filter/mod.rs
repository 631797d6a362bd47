//! The shared filter, and the calls that work on its current generation.

mod opening;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bloom_core::file::Header;
use bloom_core::{
    BloomFilter, Config, Contains, Digest, Digester, HashStrategy, Identity, Key, KeySource,
    KeyTypes, Shape, Stats,
};

pub use opening::exists;

use crate::error::{Error, Result};
use crate::head::{Current, Head};
use crate::layout::Generation;
use crate::net::Router;
use crate::room::Room;
use crate::{Address, contents, durability, insert, lookup};

/// How often a busy client reads the head. The reads keep an LRU policy from evicting the head, and
/// soon stop a client whose head is gone, since another client could then create the name afresh.
const HEAD_INTERVAL: Duration = Duration::from_secs(1);
/// A call starts again if the filter is replaced meanwhile, at most this many times.
const MAX_RESTARTS: u32 = 100;

/// A Bloom filter whose bits are in Redis or Valkey, shared by every client that opens its name.
///
/// Many threads can use one `RedisFilter` at once; it opens connections as they need them. It
/// follows a [replacement](Self::replace) by itself, provided that the strategy, the key rules and
/// the [choice of keys](bloom_core::KeySource) stay.
///
/// # Errors
///
/// Any call fails with [`Error::Unreachable`] or [`Error::Refused`] if a server is away or refuses,
/// and works again once that is over. Lost data gives [`Error::ShardLost`], [`Error::RolledBack`],
/// [`Error::NotFound`] or [`Error::Recreated`].
pub struct RedisFilter<S> {
    router: Router,
    digester: Digester<S>,
    lineage: u64,
    /// The current generation, and when the head last confirmed that it is current.
    view: Mutex<(Arc<View>, Option<Instant>)>,
}

struct View {
    generation: Generation,
    revision: u64,
    room: Room,
}

impl View {
    fn of(address: &Address, current: Current) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            generation: Generation::new(address, current.id, current.settings)?,
            revision: current.revision,
            room: Room::default(),
        }))
    }
}

impl<S: HashStrategy> RedisFilter<S> {
    /// Adds `key`, and returns `true` if it was certainly not there. Of all the clients that insert
    /// a key, at most one hears `true`.
    ///
    /// # Errors
    ///
    /// [`Error::Full`] if the key does not fit, or [any call's errors](Self#errors).
    pub fn insert<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        let mut was_new = [false];
        self.insert_digests(&[self.digester.digest(key)], Some(&mut was_new))?;
        Ok(was_new[0])
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn contains<K: Key + ?Sized>(&self, key: &K) -> Result<bool> {
        let mut answer = [false];
        self.contains_many(&[self.digester.digest(key)], &mut answer)?;
        Ok(answer[0])
    }

    /// Adds every key, in one round trip to each node. A batch of over a thousandth of the capacity
    /// takes three more, to reserve its room.
    ///
    /// # Errors
    ///
    /// After [`Error::Full`] no key has been added. After [other errors](Self#errors), any of them
    /// may have been.
    pub fn insert_many<K: Key>(&self, keys: &[K]) -> Result<()> {
        self.insert_digests(&self.digests(keys), None)
    }

    /// Like [`insert_many`](Self::insert_many), and sets `was_new[i]` to what a loop of
    /// [`insert`](Self::insert) would have returned for `keys[i]`.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    ///
    /// # Errors
    ///
    /// As `insert_many`.
    pub fn insert_many_new<K: Key>(&self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        assert_eq!(keys.len(), was_new.len(), "one answer for each key");
        self.insert_digests(&self.digests(keys), Some(was_new))
    }

    /// Sets `answers[i]` to [`contains(&keys[i])`](Self::contains), in one round trip to each node.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<()> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        let digests = self.digests(keys);
        self.on_one_generation(|view| {
            lookup::contains(&self.router, &view.generation, &digests, answers)
        })
    }

    /// The answers of [`contains_many`](Self::contains_many), in a new vector.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn contains_each<K: Key>(&self, keys: &[K]) -> Result<Vec<bool>> {
        Contains::contains_each(self, keys)
    }

    /// The filter's size and state. This fetches every bit, a few shards at a time.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn stats(&self) -> Result<Stats> {
        self.on_one_generation(|view| contents::stats(&self.router, &view.generation, &[]))
    }

    /// [`Stats::item_count`], without fetching the bits. It fails if any shard is lost, so it also
    /// serves as a health check.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn item_count(&self) -> Result<u64> {
        self.on_one_generation(|view| self.item_count_of(&view.generation))
    }

    /// Says what a crash would lose, if any primary keeps no append-only file. Show this to whoever
    /// makes a filter.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if this user may not run `INFO`.
    pub fn durability_warning(&self) -> Result<Option<String>> {
        durability::warning(&self.router)
    }

    /// Has the whole filter expire after `time`, or with `None` never.
    ///
    /// # Errors
    ///
    /// After [an error](Self#errors), some shards may keep the earlier expiry until a call succeeds.
    pub fn expire(&self, time: Option<Duration>) -> Result<()> {
        let head = Head::of(&self.router);
        self.on_one_generation(|view| {
            let moment = head.expire_shards(&view.generation, time)?;
            head.step("expire", view.generation.id, moment).map(drop)
        })
    }

    /// Removes the filter from Redis, with any leftovers of an upload that was cut short.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn delete(self) -> Result<()> {
        let head = Head::of(&self.router);
        head.settle()?;
        head.step("delete", 0, self.router.address.replicas)?;
        head.settle()?;
        head.sweep()
    }

    /// The filter's size and layout, as last seen.
    pub fn shape(&self) -> Shape {
        self.last_view().generation.shape
    }

    /// The types that were uploaded, and always [unknown](KeyTypes::unknown) ones, since Redis keeps
    /// no record of what clients insert.
    pub fn key_types(&self) -> KeyTypes {
        self.last_view().generation.settings.key_types()
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    fn digests<K: Key>(&self, keys: &[K]) -> Vec<Digest> {
        let mut digests = vec![Digest::default(); keys.len()];
        self.digester.digest_many(keys, &mut digests);
        digests
    }

    fn insert_digests(&self, digests: &[Digest], mut was_new: Option<&mut [bool]>) -> Result<()> {
        self.on_one_generation(
            |View {
                 generation, room, ..
             }| {
                let _admission = room.admit(&self.router, generation, digests)?;
                let (was_new, observe) =
                    (was_new.as_deref_mut(), |i, count| room.observe(i, count));
                insert::insert(&self.router, generation, digests, was_new, observe)
            },
        )
    }

    fn item_count_of(&self, generation: &Generation) -> Result<u64> {
        let counts = contents::item_counts(&self.router, generation)?;
        Ok(contents::total(&counts))
    }

    /// Does all of `work` on one generation: if that is replaced, again on the next.
    fn on_one_generation<T>(&self, mut work: impl FnMut(&View) -> Result<T>) -> Result<T> {
        let (mut view, confirmed_at) = self.view.lock().unwrap().clone();
        if confirmed_at.is_none_or(|at| at.elapsed() > HEAD_INTERVAL) {
            view = self.reload()?;
        }
        for _ in 0..MAX_RESTARTS {
            let is_whole = view.generation.watermarks.ensure_whole();
            match is_whole.and_then(|()| work(&view)) {
                Err(
                    error @ (Error::ShardLost(_)
                    | Error::RolledBack(_)
                    | Error::Superseded(_)
                    | Error::Full { .. }),
                ) => {
                    let tried = std::mem::replace(&mut view, self.reload()?);
                    if view.generation.id == tried.generation.id {
                        return Err(error);
                    }
                }
                outcome => return outcome,
            }
        }
        Err(Error::Superseded(self.router.address.name.clone()))
    }

    fn reload(&self) -> Result<Arc<View>> {
        let (address, known) = (&self.router.address, self.last_view().revision);
        let current = Head::of(&self.router).current();
        let (view, confirmed_at) = &mut *self.view.lock().unwrap();
        *confirmed_at = None;
        let current = current?;
        if current.lineage != self.lineage {
            return Err(Error::Recreated(address.name.clone()));
        }
        if current.revision < known {
            return Err(Error::RolledBack(address.name.clone()));
        }
        // Another thread may have seen a later replacement while this one read the head.
        if current.id != view.generation.id && current.revision >= view.revision {
            ensure_same_digests(&self.digester, self.digester.source(), &current.settings)?;
            *view = View::of(address, current)?;
        }
        *confirmed_at = Some(Instant::now());
        Ok(view.clone())
    }

    fn last_view(&self) -> Arc<View> {
        self.view.lock().unwrap().0.clone()
    }
}

impl<S: HashStrategy + Clone> RedisFilter<S> {
    /// Records how the keys are chosen, if the filter is still empty.
    ///
    /// # Errors
    ///
    /// [`Error::Filter`] if another client has meanwhile added keys that were chosen in another way.
    pub fn set_source(&mut self, source: KeySource) -> Result<()> {
        let head = Head::of(&self.router);
        self.on_one_generation(|View { generation, .. }| {
            if self.item_count_of(generation)? == 0 {
                let (old, strategy) = (&generation.settings, self.digester.strategy());
                let config = old.config().with_source(source);
                let settings = Header::holding(&config, strategy, old.key_types())?;
                head.step("describe", generation.id, settings.to_bytes())?;
            }
            Ok(())
        })?;
        let current = head.current()?;
        ensure_same_digests(&self.digester, source, &current.settings)?;
        self.digester = self.digester.clone().with_source(source);
        self.view = Mutex::new((View::of(&self.router.address, current)?, None));
        Ok(())
    }

    /// A local copy, bit for bit. It has every key that was inserted before this call.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn download(&self) -> Result<BloomFilter<S>> {
        self.on_one_generation(|View { generation, .. }| {
            let mut local = BloomFilter::from_bits(
                generation.settings.config(),
                self.digester.strategy().clone(),
                self.item_count_of(generation)?,
                |bits| contents::download(&self.router, generation, bits),
            )?;
            local.set_key_types(generation.settings.key_types());
            Ok(local)
        })
    }
}

/// Fails unless keys that are chosen as `source` and hashed by `digester` can match the `stored` ones.
pub(crate) fn ensure_same_digests(
    digester: &Digester<impl HashStrategy>,
    source: KeySource,
    stored: &Header,
) -> Result<()> {
    Identity::of(digester.strategy()).ensure_same(stored.identity())?;
    digester.rules().ensure_same(stored.config().rules())?;
    let accepted = stored.config().source().ensure_accepts(&source);
    Ok(accepted.map_err(bloom_core::Error::from)?)
}

impl<S: HashStrategy> From<&RedisFilter<S>> for Config {
    fn from(filter: &RedisFilter<S>) -> Self {
        filter.last_view().generation.settings.config()
    }
}

impl<S: HashStrategy> fmt::Debug for RedisFilter<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisFilter")
            .field("address", &format_args!("{}", self.router.address))
            .field("strategy", &self.digester.strategy().name())
            .field("shape", &format_args!("{}", self.shape()))
            .finish_non_exhaustive()
    }
}
