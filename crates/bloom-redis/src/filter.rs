//! The shared filter.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bloom_core::file::Header;
use bloom_core::{
    BloomFilter, Config, Contains, Digest, Digester, HashStrategy, Identity, Key, KeyTypes, Shape,
    Stats,
};

use crate::error::{Error, Result};
use crate::head::{Current, Head};
use crate::layout::Generation;
use crate::net::Router;
use crate::publish::publish;
use crate::room::Room;
use crate::{Address, contents, durability, insert, lookup};

/// How often a busy client reads the head. That keeps an LRU policy from evicting it first, and
/// stops the client soon if it is gone, since another could then create the name afresh.
const HEAD_INTERVAL: Duration = Duration::from_secs(1);
/// A call that the filter is replaced under starts again, but not for ever.
const MAX_RESTARTS: u32 = 100;

/// A Bloom filter whose bits are in Redis or Valkey, shared by every client that opens its name.
///
/// Many threads can use one `RedisFilter` at once; it opens connections as they need them. It
/// follows a [replacement](Self::replace) by itself, provided that the strategy and key rules stay.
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
    /// With the time at which the head last confirmed it.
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

/// Whether there is a filter at `address`.
///
/// # Errors
///
/// If the server is away or refuses, or if the name's key holds something other than a filter.
pub fn exists(address: &Address) -> Result<bool> {
    Head::of(&Router::connect(address)?).exists()
}

impl<S: HashStrategy> RedisFilter<S> {
    /// Opens the filter at `address`, first making an empty one if there is none. Clients that do
    /// this at once all end up on one filter. With [`Config::new`], a filter that is there keeps its
    /// layout, even if this release would choose another.
    ///
    /// # Errors
    ///
    /// [`Error::Filter`] if the settings are invalid, or if the filter has another size, strategy or
    /// key rules.
    pub fn create(address: &Address, config: Config, strategy: S) -> Result<Self> {
        let settings = Header::plain(&config, &strategy)?;
        let router = Router::connect(address)?;
        let current = match publish(&router, settings, None, false) {
            Err(Error::Exists(_)) => Head::of(&router).current()?,
            published => published?,
        };
        ensure_same_size(config, &strategy, &current.settings)?;
        Self::new(router, Digester::new(strategy, config.rules()), current)
    }

    /// Opens the filter at `address`.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is none, and [`Error::Filter`] if it has another strategy.
    pub fn open(address: &Address, strategy: S) -> Result<Self> {
        Self::open_with(address, |_| Ok(strategy))
    }

    /// Like [`open`](Self::open), with the strategy that `choose` gives for the filter's own.
    ///
    /// # Errors
    ///
    /// As `open`, or the error of `choose`.
    pub fn open_with<E: From<Error>>(
        address: &Address,
        choose: impl FnOnce(&Identity) -> std::result::Result<S, E>,
    ) -> std::result::Result<Self, E> {
        let router = Router::connect(address)?;
        let current = Head::of(&router).current()?;
        let strategy = choose(current.settings.identity())?;
        let digester = Digester::new(strategy, current.settings.config().rules());
        Ok(Self::new(router, digester, current)?)
    }

    /// Puts an empty filter at `address`, in the place of any that is there, as
    /// [`replace`](Self::replace) does. It takes no memory in this process.
    ///
    /// # Errors
    ///
    /// As `replace`.
    pub fn reset(address: &Address, config: Config, strategy: S) -> Result<Self> {
        let settings = Header::plain(&config, &strategy)?;
        let router = Router::connect(address)?;
        let current = publish(&router, settings, None, true)?;
        Self::new(router, Digester::new(strategy, config.rules()), current)
    }

    fn new(router: Router, digester: Digester<S>, current: Current) -> Result<Self> {
        ensure_same_digests(&digester, &current.settings)?;
        Ok(Self {
            lineage: current.lineage,
            view: Mutex::new((View::of(&router.address, current)?, Some(Instant::now()))),
            router,
            digester,
        })
    }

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

    /// Always [unknown](KeyTypes::unknown), since Redis keeps no record of what clients insert.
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
            ensure_same_digests(&self.digester, &current.settings)?;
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
    /// Copies `local` to `address`, bit for bit.
    ///
    /// # Errors
    ///
    /// [`Error::Exists`] if a filter is there, and otherwise as [`replace`](Self::replace).
    pub fn upload(address: &Address, local: &BloomFilter<S>) -> Result<Self> {
        Self::publish(address, local, false)
    }

    /// Like [`upload`](Self::upload), but takes the place of any filter at `address`, expiry
    /// included.
    ///
    /// The old filter works until the upload is whole. Then all clients change over at one instant:
    /// each call of theirs works wholly on the old filter before it, or wholly on the new one.
    ///
    /// # Errors
    ///
    /// If the server is away or has no room, or if the filter cannot be split into shards. After any
    /// error but [`Error::Published`] and [`Error::MaybePublished`], the old filter stays.
    pub fn replace(address: &Address, local: &BloomFilter<S>) -> Result<Self> {
        Self::publish(address, local, true)
    }

    fn publish(address: &Address, local: &BloomFilter<S>, may_replace: bool) -> Result<Self> {
        let settings = Header::plain(&Config::like(local), local.digester().strategy())?;
        let (router, source) = (
            Router::connect(address)?,
            (local.bits(), local.item_count()),
        );
        let current = publish(&router, settings, Some(source), may_replace)?;
        Self::new(router, local.digester().clone(), current)
    }

    /// A local copy, bit for bit. It has every key that was inserted before this call.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn download(&self) -> Result<BloomFilter<S>> {
        self.on_one_generation(|View { generation, .. }| {
            BloomFilter::from_bits(
                generation.settings.config(),
                self.digester.strategy().clone(),
                self.item_count_of(generation)?,
                |bits| contents::download(&self.router, generation, bits),
            )
        })
    }
}

fn ensure_same_size(config: Config, strategy: &impl HashStrategy, stored: &Header) -> Result<()> {
    let stored = stored.config().shape()?;
    let leaves_the_layout_open =
        (config.capacity().zip(config.rate())).is_some_and(|(capacity, rate)| {
            config == Config::new(capacity, rate).with_rules(config.rules())
        });
    let wanted = match leaves_the_layout_open {
        true => config.layout(stored.layout()),
        false => config,
    };
    Ok(wanted
        .for_strategy(strategy)
        .shape()?
        .ensure_same(&stored)?)
}

fn ensure_same_digests(digester: &Digester<impl HashStrategy>, stored: &Header) -> Result<()> {
    Identity::of(digester.strategy()).ensure_same(stored.identity())?;
    Ok(digester.rules().ensure_same(stored.config().rules())?)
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
