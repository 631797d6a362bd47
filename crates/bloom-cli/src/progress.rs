//! A progress bar that appears only on a terminal, and only once the work proves long.

use std::io::Read;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const DELAY: Duration = Duration::from_millis(500);

pub(crate) struct Progress {
    bar: ProgressBar,
    is_due: bool,
}

impl Progress {
    /// A bar over `total` bytes of input, or a counter if the total is not known.
    pub(crate) fn new(total: Option<u64>, is_wanted: bool) -> Self {
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
        Self {
            bar,
            is_due: is_wanted,
        }
    }

    /// Counts the bytes that are read from `source`.
    pub(crate) fn watch<R: Read>(&self, source: R) -> impl Read + use<R> {
        self.bar.wrap_read(source)
    }

    pub(crate) fn show_if_slow(&mut self) {
        if self.is_due && self.bar.elapsed() > DELAY {
            self.is_due = false;
            let template = match self.bar.length() {
                Some(_) => "{wide_bar} {bytes} of {total_bytes}, {eta} left",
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
