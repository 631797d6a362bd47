//! Timing calls.

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use bench_kit::Samples;

/// The timings of one kind of call, over all its turns.
#[derive(Default)]
pub(crate) struct Timings {
    latencies: Vec<Duration>,
    /// One figure for each turn.
    calls_per_second: Samples,
}

impl Timings {
    /// Has each caller repeat `call` on a thread of its own for `length`.
    pub(crate) fn take_turn<C: Send>(
        &mut self,
        callers: &mut [C],
        length: Duration,
        call: impl Fn(&mut C) -> Result<()> + Sync,
    ) -> Result<()> {
        let ready = Barrier::new(callers.len());
        let repeat = |caller: &mut C| -> Result<Vec<Instant>> {
            ready.wait();
            let mut times = vec![Instant::now()];
            while times[times.len() - 1] - times[0] < length {
                call(caller)?;
                times.push(Instant::now());
            }
            Ok(times)
        };
        let runs = thread::scope(|scope| {
            let threads = callers
                .iter_mut()
                .map(|caller| scope.spawn(|| repeat(caller)));
            let runs = Vec::from_iter(threads)
                .into_iter()
                .map(|thread| thread.join());
            runs.map(|run| run.expect("callers do not panic"))
                .collect::<Result<Vec<_>>>()
        })?;

        let calls = runs.iter().flat_map(|times| times.windows(2));
        let latencies = Vec::from_iter(calls.map(|pair| pair[1] - pair[0]));
        let times = || runs.iter().flatten();
        let (first, last) = times().min().zip(times().max()).expect("there is a caller");
        let rate = latencies.len() as f64 / (*last - *first).as_secs_f64();
        self.calls_per_second.0.push(rate);
        self.latencies.extend(latencies);
        Ok(())
    }

    /// That of the median turn.
    pub(crate) fn calls_per_second(&self) -> f64 {
        self.calls_per_second.median()
    }

    /// The microseconds that `percent` of the calls stayed within.
    pub(crate) fn percentile(&mut self, percent: f64) -> f64 {
        let rank = ((self.latencies.len() - 1) as f64 * percent / 100.0) as usize;
        self.latencies.select_nth_unstable(rank).1.as_secs_f64() * 1e6
    }
}
