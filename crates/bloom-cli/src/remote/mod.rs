//! The server behind a `redis://` address, which is a stock Redis or `bloom serve --dir`.

mod filter;

use anyhow::{Context, Result, bail, ensure};
use bloom_core::file::Kind;
use bloom_core::{Config, Identity};
use bloom_redis::{Address, BloomServer, Error, RedisFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::output;
pub(crate) use crate::remote::filter::Remote;

#[derive(Clone)]
pub(crate) struct Server {
    address: Address,
    /// `None` stands for a stock Redis.
    ours: Option<BloomServer>,
}

impl Server {
    /// Asks the server at `address` which of the two it is.
    pub(crate) fn detect(address: &Address) -> Result<Self> {
        Ok(Self {
            address: address.clone(),
            ours: BloomServer::detect(address)?,
        })
    }

    pub(crate) fn holds(&self, kind: Kind) -> bool {
        self.ours.is_some() || kind == Kind::Plain
    }

    pub(crate) fn ensure_holds(&self, kind: Kind) -> Result<()> {
        ensure!(
            self.holds(kind),
            "Redis holds only plain filters, which cannot grow, and not a {kind} one. \
             `bloom serve --dir` holds every kind"
        );
        Ok(())
    }

    pub(crate) fn exists(&self) -> Result<bool> {
        Ok(match &self.ours {
            Some(server) => server.exists()?,
            None => bloom_redis::exists(&self.address)?,
        })
    }

    pub(crate) fn open(&self) -> Result<Remote> {
        Ok(match &self.ours {
            Some(server) => Remote::served(server.open_with(strategy_of)?),
            None => Remote::stock(self.open_stock()?)?,
        })
    }

    pub(crate) fn open_stock(&self) -> Result<RedisFilter<AnyStrategy>> {
        ensure!(
            self.ours.is_none(),
            "{}: this needs a stock Redis, and that server is `bloom serve --dir`",
            self.address
        );
        RedisFilter::open_with(&self.address, strategy_of)
    }

    pub(crate) fn load(&self) -> Result<AnyFilter> {
        Ok(match &self.ours {
            Some(server) => AnyFilter::read_from(server.download()?)
                .with_context(|| format!("cannot download {}", self.address))?,
            None => self.open_stock()?.download()?.into(),
        })
    }

    pub(crate) fn save(&self, filter: &AnyFilter, may_replace: bool) -> Result<()> {
        self.ensure_holds(filter.kind())?;
        match (&self.ours, filter) {
            (Some(server), _) => server.upload(filter, may_replace)?,
            (None, AnyFilter::Plain(filter)) => warn_of_durability(&match may_replace {
                true => RedisFilter::replace(&self.address, filter)?,
                false => RedisFilter::upload(&self.address, filter)?,
            }),
            (None, _) => bail!("Redis holds only plain filters"),
        }
        Ok(())
    }

    /// Makes a filter with no keys. In a stock Redis it may be larger than this machine's memory.
    pub(crate) fn save_empty(
        &self,
        kind: Kind,
        config: Config,
        strategy: AnyStrategy,
        may_replace: bool,
    ) -> Result<()> {
        self.ensure_holds(kind)?;
        if self.ours.is_some() {
            return self.save(&AnyFilter::new(kind, config, strategy)?, may_replace);
        }
        warn_of_durability(&match may_replace {
            true => RedisFilter::reset(&self.address, config, strategy)?,
            false => RedisFilter::create(&self.address, config, strategy)?,
        });
        Ok(())
    }

    /// Opens the filter, after making an empty one if there is none.
    pub(crate) fn open_or_make(&self, kind: Kind, config: Config) -> Result<Remote> {
        if !self.exists()? {
            match self.save_empty(kind, config, AnyStrategy::default(), false) {
                // Another run was quicker.
                Err(error) if matches!(error.downcast_ref(), Some(Error::Exists(_))) => {}
                made => made?,
            }
        }
        self.open()
    }
}

fn strategy_of(identity: &Identity) -> Result<AnyStrategy> {
    Ok(AnyStrategy::new(&identity.name, identity.seed)?)
}

/// A server that does not say how it persists its data is no reason to fail.
fn warn_of_durability(made: &RedisFilter<AnyStrategy>) {
    if let Ok(Some(warning)) = made.durability_warning() {
        output::note(format_args!("warning: {warning}"));
    }
}
