//! The one place where a FILTER argument is opened and saved.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bloom_core::file::{self, Cause, Header, Kind, Lock, Reader};
use bloom_redis::Address;
use bloom_strategies::{AnyFilter, AnyStrategy};
use same_file::Handle;

use crate::remote::Server;
use crate::units::show_rate;
use crate::{output, secrets};

/// Writers that take turns wait this long as a matter of course, so only a longer wait is mentioned.
const SILENT_WAIT: Duration = Duration::from_millis(500);

/// Where a filter is kept.
#[derive(Clone)]
pub(crate) enum Location {
    File(PathBuf),
    /// A bad address fails on first use, since clap would quote it, password and all.
    Redis(Box<Result<Address, bloom_redis::Error>>),
}

impl From<OsString> for Location {
    fn from(argument: OsString) -> Self {
        match argument.to_string_lossy() {
            text if Address::has_scheme(&text) || secrets::names_a_filter(&text) => {
                Self::Redis(Box::new(text.parse()))
            }
            _ => Self::File(argument.into()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Redis(address) => match &**address {
                Ok(address) => address.fmt(f),
                Err(_) => f.pad("a filter in Redis"),
            },
        }
    }
}

impl Location {
    /// The path, if there is a regular file.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.path().ok().filter(|path| path.is_file())
    }

    /// The path, for work that Redis cannot do.
    pub(crate) fn path(&self) -> Result<&Path> {
        match self {
            Self::File(path) => {
                let is_output =
                    |stdout| path.is_file() && Handle::from_path(path).ok() == Some(stdout);
                ensure!(
                    !output::file().is_some_and(is_output),
                    "{self}: this filter is also the output, which would damage it; print to another file"
                );
                Ok(path)
            }
            Self::Redis(_) => {
                bail!("{self}: this needs a file; `bloom copy` moves filters to and from Redis")
            }
        }
    }

    /// The server, if the filter is on one. This connects to it.
    pub(crate) fn server(&self) -> Result<Option<Server>> {
        match self {
            Self::File(_) => Ok(None),
            Self::Redis(address) => {
                Server::detect((**address).as_ref().map_err(Clone::clone)?).map(Some)
            }
        }
    }

    /// The filter's settings, without its bits.
    pub(crate) fn settings(&self) -> Result<(Header, AnyStrategy)> {
        if let Some(server) = self.server()? {
            let filter = server.open()?;
            return Ok((
                filter.header().clone(),
                filter.digester().strategy().clone(),
            ));
        }
        let reader = Reader::open(self.path()?)?;
        Ok((reader.header().clone(), AnyStrategy::of_file(&reader)?))
    }

    pub(crate) fn load(&self) -> Result<AnyFilter> {
        Ok(match self.server()? {
            Some(server) => server.load()?,
            None => AnyFilter::load(self.path()?)?,
        })
    }

    pub(crate) fn verify(&self) -> Result<Header> {
        Ok(file::verify(self.path()?)?)
    }

    /// Waits for the file's other writers, to change it.
    pub(crate) fn update(&self) -> Result<Writer> {
        Ok(self.writer(Target::File(self.lock()?), true))
    }

    /// Waits for the filter's other writers, to make a new one.
    pub(crate) fn create(&self, force: bool) -> Result<Writer> {
        let (exists, target) = match self.server()? {
            Some(server) => (server.exists()?, Target::Server(Box::new(server))),
            None => self
                .lock()
                .map(|lock| (lock.exists(), Target::File(lock)))?,
        };
        ensure!(
            force || !exists,
            "{self} exists already; --force replaces it"
        );
        self.file().map_or(Ok(()), ensure_replaceable)?;
        Ok(self.writer(target, force))
    }

    fn writer(&self, target: Target, may_replace: bool) -> Writer {
        Writer {
            location: self.clone(),
            target,
            may_replace,
        }
    }

    fn lock(&self) -> Result<Lock> {
        let path = self.path()?;
        ensure!(
            path != Path::new("-"),
            "a filter must be a file, not standard output"
        );
        let start = Instant::now();
        while start.elapsed() < SILENT_WAIT {
            match Lock::try_acquire(path)? {
                Some(lock) => return Ok(lock),
                None => thread::sleep(Duration::from_millis(5)),
            }
        }
        output::note(format_args!(
            "waiting for the lock on {self}, which another writer holds. If that is `bloom serve`, \
             stop it or add keys through it"
        ));
        Ok(Lock::acquire(path)?)
    }
}

/// Whether the file at `path` is a filter, whole or not.
pub(crate) fn holds_filter(path: &Path) -> bool {
    match Reader::open(path) {
        Ok(_) => true,
        Err(error) => !matches!(error.cause(), Cause::NotAFilter | Cause::Io(_)),
    }
}

/// Keeps `--force` from destroying a list whose name stands where the filter's was meant to.
fn ensure_replaceable(path: &Path) -> Result<()> {
    ensure!(
        path.metadata()?.len() == 0 || holds_filter(path),
        "{} is not a filter, so even --force does not replace it. The filter to make comes before \
         its inputs; if this file is to go, remove it first",
        path.display()
    );
    Ok(())
}

/// The right to save to a location. Load a file after taking it, and no other writer's keys are lost.
pub(crate) struct Writer {
    location: Location,
    target: Target,
    may_replace: bool,
}

enum Target {
    File(Lock),
    /// Its writers take turns as they save.
    Server(Box<Server>),
}

impl Writer {
    /// Whether there is a file already.
    pub(crate) fn exists(&self) -> bool {
        matches!(&self.target, Target::File(lock) if lock.exists())
    }

    pub(crate) fn server(&self) -> Option<&Server> {
        match &self.target {
            Target::File(_) => None,
            Target::Server(server) => Some(server),
        }
    }

    /// Saves `filter`, unless it is full.
    pub(crate) fn save(&self, filter: &AnyFilter) -> Result<()> {
        if filter.is_full() {
            let stats = filter.stats();
            let may_grow = filter.time().is_none()
                && self
                    .server()
                    .is_none_or(|server| server.holds(Kind::Scalable));
            bail!(
                "{}: the filter would be full, so nothing was saved. With these keys its rate \
                 would be {}, not {}: it has a capacity of {}. Build it with --capacity {} or more{}",
                self.location,
                show_rate(stats.estimated_rate),
                show_rate(stats.rate.unwrap_or_default()),
                stats.capacity.unwrap_or_default(),
                stats.needed_capacity(),
                if may_grow { ", or with --grow" } else { "" },
            );
        }
        self.save_as_it_is(filter)
    }

    pub(crate) fn save_as_it_is(&self, filter: &AnyFilter) -> Result<()> {
        match &self.target {
            Target::File(lock) if self.may_replace => Ok(lock.save(filter)?),
            Target::File(lock) => Ok(lock.save_new(filter)?),
            Target::Server(server) => server.save(filter, self.may_replace),
        }
    }
}
