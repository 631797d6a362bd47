//! From sockets to sessions: a few event loops serve every connection.

mod connection;
mod conversation;
mod event_loop;
mod group;
mod inbox;

use std::sync::mpsc::{self, Receiver, RecvTimeoutError::Timeout};
use std::time::{Duration, Instant};
use std::{io, thread};

use bloom_store::net::Listener;

use self::event_loop::EventLoop;
use crate::service::Service;

/// More loops would split the clients' changes into groups too small to share the cost of a sync.
const MAX_LOOPS: usize = 8;

/// How often abandoned dumps and loads are looked for.
const SWEEP: Duration = Duration::from_secs(10);

impl Service<'_> {
    /// Serves the clients of `listener` until it is [stopped](bloom_store::net::Stopper::stop), and the
    /// commands under way have been answered.
    ///
    /// # Errors
    ///
    /// If the system refuses a thread or an event queue.
    pub fn run(&self, listener: Listener) -> io::Result<()> {
        // The other cores are for the log's writer, checkpoints and slow commands.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let (count, port) = ((cores / 2).clamp(1, MAX_LOOPS), listener.address().port());
        thread::scope(|scope| {
            let (_serving, stopped) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, move || self.sweep_until(&stopped))?;
            let loops = (0..count).map(|_| EventLoop::start(scope, self, port));
            let (loops, mut turn) = (loops.collect::<io::Result<Vec<_>>>()?, 0);
            listener.accept(|arrival| {
                turn = (turn + 1) % count;
                loops[turn].admit(arrival);
                Ok(())
            });
            Ok(())
        })
    }

    /// Removing a large file takes a while, so this has a thread of its own.
    fn sweep_until(&self, stopped: &Receiver<()>) {
        while stopped.recv_timeout(SWEEP) == Err(Timeout) {
            self.dumps.end_abandoned(Instant::now());
            self.loads.end_abandoned(Instant::now());
        }
    }
}
