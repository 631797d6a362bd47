//! What only Unix can tell about standard output and signals.
#![allow(unsafe_code, reason = "the standard library has no such calls")]

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileTypeExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{ptr, thread};

use libc::{STDOUT_FILENO, c_int};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, iterator::Signals, low_level};

/// The longest pause between two looks at a pipe that is not yet empty.
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

static WAS_STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);

/// Rust's start-up puts /dev/null in place of a closed standard output, so this looks before it.
// SAFETY: the loader calls the functions in this section, and this one needs nothing set up.
#[used]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn look_at_stdout() {
        // SAFETY: `F_GETFD` takes no pointer, and fails harmlessly on a closed descriptor.
        let is_closed = unsafe { libc::fcntl(STDOUT_FILENO, libc::F_GETFD) } == -1;
        WAS_STDOUT_CLOSED.store(is_closed, Ordering::Relaxed);
    }
    look_at_stdout
};

fn stdout() -> ManuallyDrop<File> {
    // SAFETY: Rust's start-up makes sure that the descriptor is open, and it is never closed.
    ManuallyDrop::new(unsafe { File::from_raw_fd(STDOUT_FILENO) })
}

/// Writes to standard output. `io::stdout` reports success if that is closed or read-only.
pub(crate) fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    if WAS_STDOUT_CLOSED.load(Ordering::Relaxed) && !bytes.is_empty() {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    stdout().write_all(bytes)
}

/// If standard output is a pipe or a socket, waits until its reader has taken all that is in it.
/// Only Linux tells a writer how much that is; elsewhere the count is zero.
pub(crate) fn wait_for_reader() -> io::Result<()> {
    let kind = stdout().metadata()?.file_type();
    // Node and ksh make their pipes of sockets.
    let is_socket = kind.is_socket() && cfg!(target_os = "linux");
    let request = match is_socket {
        true => libc::TIOCOUTQ,
        false if kind.is_fifo() => libc::FIONREAD,
        false => return Ok(()),
    };
    let mut pause = Duration::from_micros(50);
    loop {
        // Asked first, since a reader may take the last bytes and then leave.
        let has_left = mishaps() != 0;
        let mut unread: c_int = 0;
        // SAFETY: either request writes one `int` through the pointer.
        unsafe { libc::ioctl(STDOUT_FILENO, request, &raw mut unread) };
        match (unread, has_left) {
            // A socket's reader that leaves throws its unread bytes away, and that sets an error.
            (0, _) if !is_socket || mishaps() & libc::POLLERR == 0 => return Ok(()),
            (0, _) | (_, true) => return Err(ErrorKind::BrokenPipe.into()),
            (_, false) => thread::sleep(pause),
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

/// The errors and hang-ups that `poll` reports of standard output.
fn mishaps() -> libc::c_short {
    let mut request = libc::pollfd {
        fd: STDOUT_FILENO,
        events: 0,
        revents: 0,
    };
    // SAFETY: the pointer is to one `pollfd`, as the count says.
    unsafe { libc::poll(&raw mut request, 1, 0) };
    request.revents
}

/// Runs `last_act` on another thread at SIGINT, SIGTERM or SIGHUP, and then dies of the signal.
pub(crate) fn on_signal(last_act: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut caught = vec![SIGINT, SIGTERM, SIGHUP];
    caught.retain(|&signal| !is_ignored(signal));
    // The act may wait for a reader that never comes, so a second signal stops at once. A terminal
    // that closes sends SIGHUP twice, which does not count.
    let is_stopping = Arc::new(AtomicBool::new(false));
    for &signal in &caught {
        if signal != SIGHUP {
            flag::register_conditional_default(signal, Arc::clone(&is_stopping))?;
        }
        flag::register(signal, Arc::clone(&is_stopping))?;
    }
    let mut signals = Signals::new(caught)?;
    thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            last_act();
            let _ = low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Whether the parent asked for `signal` to be ignored, as `nohup` does.
pub(crate) fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call only writes the old one, and zeros are a valid action too.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}
