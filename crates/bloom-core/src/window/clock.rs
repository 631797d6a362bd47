//! A window filter's time, in nanoseconds since the Unix epoch, and its periods of half a window.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use core::time::Duration;

use crate::Error;
use crate::error::ensure_in_range;

/// Nanoseconds fit 64 bits until the year 2554.
const MAX_SECONDS: u64 = u64::MAX / 1_000_000_000 - 1;

pub(crate) struct Clock {
    pub(crate) window: Duration,
    period_nanos: u64,
    /// The latest time that the filter has acted on. Atomic, since lookups read the clock too.
    latest: AtomicU64,
    /// Whether the caller supplies the time, rather than the system.
    pub(crate) is_supplied: bool,
}

impl Clock {
    /// A clock that has reached `latest`, and goes on with the system's.
    pub(crate) fn new(window: Duration, latest: Duration) -> Result<Self, Error> {
        let millis = u64::try_from(window.as_millis()).unwrap_or(u64::MAX);
        ensure_in_range("window in milliseconds", millis, MAX_SECONDS * 1000)?;
        Ok(Self {
            window,
            period_nanos: (window.as_nanos() as u64).div_ceil(2),
            latest: AtomicU64::new(nanos(latest)?),
            is_supplied: false,
        })
    }

    pub(super) fn supply(&mut self, time: Duration) -> Result<(), Error> {
        let latest = self.latest.get_mut();
        *latest = nanos(time)?.max(*latest);
        self.is_supplied = true;
        Ok(())
    }

    /// The time to store, which does not depend on when it is stored.
    pub(crate) fn latest(&self) -> Duration {
        Duration::from_nanos(self.latest.load(Relaxed))
    }

    pub(crate) fn latest_period(&self) -> u64 {
        self.latest.load(Relaxed) / self.period_nanos
    }

    pub(super) fn now(&self) -> Duration {
        self.latest.fetch_max(self.system_nanos(), Relaxed);
        self.latest()
    }

    /// How many periods have ended since `period` began. Threads that share the clock write to it
    /// only as one ends.
    #[inline]
    pub(super) fn periods_since(&self, period: u64) -> u64 {
        let latest = self.latest.load(Relaxed);
        let now = self.system_nanos().max(latest);
        if now - period * self.period_nanos < self.period_nanos {
            return 0;
        }
        if now / self.period_nanos > latest / self.period_nanos {
            self.latest.fetch_max(now, Relaxed);
        }
        now / self.period_nanos - period
    }

    /// The epoch if the system's clock is not to be read, or is absurd.
    #[inline]
    fn system_nanos(&self) -> u64 {
        // Bare WebAssembly has `std`, but panics when asked the time.
        #[cfg(all(feature = "std", not(target_os = "unknown")))]
        if !self.is_supplied {
            let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
            return nanos(since_epoch).unwrap_or_default();
        }
        0
    }
}

impl Clone for Clock {
    fn clone(&self) -> Self {
        Self {
            latest: AtomicU64::new(self.latest.load(Relaxed)),
            ..*self
        }
    }
}

#[inline]
fn nanos(time: Duration) -> Result<u64, Error> {
    ensure_in_range("Unix time in seconds", time.as_secs().max(1), MAX_SECONDS)?;
    Ok(time.as_nanos() as u64)
}
