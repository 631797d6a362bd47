//! A progress bar that appears only on a terminal, and only once the work proves long.

use std::cell::Cell;
use std::io::Read;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);

pub(crate) struct Progress {
    bar: ProgressBar,
    is_due: Cell<bool>,
}

impl Progress {
    /// A bar over `total` bytes of input, or a counter if the total is not known.
    pub(crate) fn new(total: Option<u64>, is_wanted: bool) -> Self {
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        Self {
            bar,
            is_due: Cell::new(is_wanted),
        }
    }

    /// Counts the bytes that are read from `source`.
    pub(crate) fn watch<R: Read>(&self, source: R) -> impl Read + use<R> {
        self.bar.wrap_read(source)
    }

    /// Hides the bar while `print` writes to standard error.
    pub(crate) fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub(crate) fn show_if_slow(&self) {
        if self.is_due.get() && self.bar.elapsed() > DELAY {
            self.is_due.set(false);
            let template = match self.bar.length() {
                Some(_) => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
                None => "{spinner} {bytes} read, {bytes_per_sec}",
            };
            self.bar
                .set_style(ProgressStyle::with_template(template).expect("a valid template"));
            // This target draws nothing unless standard error is a terminal.
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
