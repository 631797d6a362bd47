//! A window filter's time, in nanoseconds since the Unix epoch, and its periods of half a window.

use core::time::Duration;

use crate::error::{Error, ensure_in_range};

/// Nanoseconds fit 64 bits until the year 2554.
const MAX_SECONDS: u64 = u64::MAX / 1_000_000_000 - 1;

/// How far two readings of the system's time may disagree, in nanoseconds, and not be a jump.
#[cfg(feature = "std")]
const JITTER: u64 = 1_000_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    window_nanos: u64,
    period_nanos: u64,
    /// The time of the latest insert, or the one that the caller supplied.
    latest: u64,
    /// The period of the newest table. The time may be past it, as only inserts empty old tables.
    period: u64,
    /// Whether the caller supplies the time, rather than the system.
    is_supplied: bool,
    /// Unix time minus the steady clock, or `None` if no clock is to be read. The system's time is
    /// read only to set this, so a later jump in that time expires no key.
    offset: Option<u64>,
}

impl Clock {
    /// A clock that follows the system's.
    pub(super) fn new(window: Duration) -> Result<Self, Error> {
        let millis = u64::try_from(window.as_millis()).unwrap_or(u64::MAX);
        ensure_in_range("window in milliseconds", millis, MAX_SECONDS * 1000)?;
        let window_nanos = window.as_nanos() as u64;
        Ok(Self {
            window_nanos,
            period_nanos: window_nanos.div_ceil(2),
            latest: 0,
            period: 0,
            is_supplied: false,
            offset: system::offset(),
        })
    }

    /// The clock that [`to_words`](Self::to_words) stored, or `None` if the words are invalid.
    pub(crate) fn from_words([window, time, period, source]: [u64; 4]) -> Option<Self> {
        let mut clock = Self::new(Duration::from_nanos(window)).ok()?;
        clock.supply(Duration::from_nanos(time), true).ok()?;
        clock.period = Some(period).filter(|&period| period <= clock.period && source <= 1)?;
        if source == 0 {
            clock.follow_system();
        }
        Some(clock)
    }

    #[cfg(feature = "std")]
    pub(crate) fn to_words(self) -> [u64; 4] {
        // The system's time may have been set forward since this clock was made, as on a machine that
        // boots without the date. The stored time moves forward too, or a load would expire keys early.
        let offsets = self.offset.zip(system::offset());
        let jump = offsets.map_or(0, |(then, now)| {
            (now.wrapping_sub(then) as i64).max(0) as u64
        });
        let periods = jump.saturating_sub(JITTER).div_ceil(self.period_nanos);
        let time = self.latest.saturating_add(periods * self.period_nanos);
        [
            self.window_nanos,
            time,
            self.period + periods,
            self.is_supplied.into(),
        ]
    }

    pub(super) fn window(&self) -> Duration {
        Duration::from_nanos(self.window_nanos)
    }

    /// Stops the clock at `time`. Unless it `may_go_back`, it stays at least as late as it was.
    pub(super) fn supply(&mut self, time: Duration, may_go_back: bool) -> Result<(), Error> {
        ensure_in_range("Unix time in seconds", time.as_secs().max(1), MAX_SECONDS)?;
        let time = time.as_nanos() as u64;
        if may_go_back {
            (self.latest, self.period) = (time, time / self.period_nanos);
        } else {
            self.latest = time.max(self.latest);
        }
        (self.is_supplied, self.offset) = (true, None);
        Ok(())
    }

    /// Switches to the system's time. If this clock is ahead of that time, it is set back by whole
    /// periods. The keys keep their ages, so none expires early.
    pub(super) fn follow_system(&mut self) {
        (self.is_supplied, self.offset) = (false, system::offset());
        if let Some(now) = self.system_time() {
            let periods = self.latest.saturating_sub(now) / self.period_nanos;
            self.latest -= periods * self.period_nanos;
            self.period = self.period.saturating_sub(periods);
        }
    }

    /// Restarts the clock from the system's time, unless the caller supplies the time.
    pub(super) fn reset(&mut self) {
        if !self.is_supplied {
            (self.latest, self.period, self.offset) = (0, 0, system::offset());
        }
    }

    #[inline]
    pub(super) fn now(&self) -> u64 {
        self.system_time().unwrap_or(0).max(self.latest)
    }

    /// How many whole periods lie between the start of the newest table's period and `time`.
    #[inline]
    pub(super) fn periods_ended(&self, time: u64) -> u64 {
        match time - self.period * self.period_nanos {
            elapsed if elapsed < self.period_nanos => 0,
            elapsed => elapsed / self.period_nanos,
        }
    }

    /// Moves on to the present for an insert, and returns the periods that this ends.
    #[inline]
    pub(super) fn advance(&mut self) -> u64 {
        self.latest = self.now();
        let ended = self.periods_ended(self.latest);
        self.period += ended;
        ended
    }

    #[inline]
    fn system_time(&self) -> Option<u64> {
        (self.offset).map(|offset| system::steady().wrapping_add(offset))
    }
}

#[cfg(all(feature = "std", not(target_os = "unknown")))]
mod system {
    pub(super) fn offset() -> Option<u64> {
        let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        Some((since_epoch.as_nanos() as u64).wrapping_sub(steady()))
    }

    #[cfg(unix)]
    pub(super) use crate::os::steady_nanos as steady;

    #[cfg(not(unix))]
    pub(super) fn steady() -> u64 {
        use std::{sync::LazyLock, time::Instant};

        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as u64
    }
}

/// Bare WebAssembly has `std`, but panics when it is asked the time.
#[cfg(not(all(feature = "std", not(target_os = "unknown"))))]
mod system {
    pub(super) fn offset() -> Option<u64> {
        None
    }

    pub(super) fn steady() -> u64 {
        0
    }
}

#[cfg(all(test, feature = "std", not(target_os = "unknown")))]
mod tests {
    use super::*;

    /// A clock whose offset was taken while the system's time was a year off acts as one that has
    /// seen it jump by a year.
    #[test]
    fn a_jump_in_the_system_time_expires_nothing_before_or_after_a_save() {
        let year = 365 * 86_400 * 1_000_000_000i64;
        for jump in [year, -year, year / 800] {
            let mut clock = Clock::new(Duration::from_secs(86_400)).unwrap();
            clock.offset = clock.offset.map(|offset| offset.wrapping_add_signed(-jump));
            clock.advance();
            assert!(clock.periods_ended(clock.now()) <= 1);

            let loaded = Clock::from_words(clock.to_words()).unwrap();
            assert!(loaded.periods_ended(loaded.now()) <= 1);
            assert!(loaded.now() <= loaded.system_time().unwrap() + clock.period_nanos);
        }
    }
}
