//! Opening a shared filter, making one, and putting one in the place of another.

use std::sync::Mutex;
use std::time::Instant;

use bloom_core::file::Header;
use bloom_core::{BloomFilter, Config, Digester, HashStrategy, Identity};

use super::{RedisFilter, View, ensure_same_digests};
use crate::Address;
use crate::error::{Error, Result};
use crate::head::{Current, Head};
use crate::net::Router;
use crate::publish::publish;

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
    /// layout, even if this release would choose another. A filter that has the
    /// [canonical rule](Config::canonical) keeps that too, whether or not `config` asks for it.
    ///
    /// # Errors
    ///
    /// [`Error::Filter`] if the settings are invalid, or if the filter has another size, strategy,
    /// key rules or [choice of keys](bloom_core::KeySource).
    pub fn create(address: &Address, config: Config, strategy: S) -> Result<Self> {
        let settings = Header::plain(&config, &strategy)?;
        let router = Router::connect(address)?;
        let current = match publish(&router, settings, None, false) {
            Err(Error::Exists(_)) => Head::of(&router).current()?,
            published => published?,
        };
        ensure_same_size(config, &strategy, &current.settings)?;
        let (stored, mut rules) = (current.settings.config(), config.rules());
        // The command turns this rule on unasked, and a program may share the command's filter.
        rules.canonical |= stored.rules().canonical;
        let source = stored.source().ensure_accepts(&config.source());
        source.map_err(bloom_core::Error::from)?;
        Self::new(router, Digester::new(strategy, rules), current)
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
        let digester = digester.with_source(current.settings.config().source());
        ensure_same_digests(&digester, digester.source(), &current.settings)?;
        Ok(Self {
            lineage: current.lineage,
            view: Mutex::new((View::of(&router.address, current)?, Some(Instant::now()))),
            router,
            digester,
        })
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
        let (config, strategy) = (Config::like(local), local.digester().strategy());
        let settings = Header::holding(&config, strategy, local.key_types())?;
        let (router, source) = (
            Router::connect(address)?,
            (local.bits(), local.item_count()),
        );
        let current = publish(&router, settings, Some(source), may_replace)?;
        Self::new(router, local.digester().clone(), current)
    }
}

fn ensure_same_size(config: Config, strategy: &impl HashStrategy, stored: &Header) -> Result<()> {
    let stored = stored.config().shape()?;
    let leaves_the_layout_open =
        (config.capacity().zip(config.rate())).is_some_and(|(capacity, rate)| {
            let plain = Config::new(capacity, rate).with_rules(config.rules());
            config == plain.with_source(config.source())
        });
    let mut wanted = config.for_strategy(strategy).shape()?;
    // Naming a layout can change the shape even if `config` would choose that layout by itself.
    if leaves_the_layout_open && wanted != stored {
        wanted = (config.layout(stored.layout()).for_strategy(strategy)).shape()?;
    }
    Ok(wanted.ensure_same(&stored)?)
}
