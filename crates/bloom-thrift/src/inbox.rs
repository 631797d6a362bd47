//! Buffered input with a budget for each message.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Read};

const BUFFER_BYTES: usize = 32 << 10;

/// Buffers a stream, lends its bytes out in place, and stops a message that overruns its budget.
///
/// Reading takes `&self`, so that a protocol can own one reference while keys are borrowed through
/// another: the protocols' own `read_bytes` allocates for each.
pub(crate) struct Inbox<R>(RefCell<State<R>>);

struct State<R> {
    source: R,
    buffer: Vec<u8>,
    /// The unread part of `buffer`.
    start: usize,
    end: usize,
    budget: usize,
    /// What to say of a message that overruns the budget.
    overrun: &'static str,
}

impl<R: Read> Inbox<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(RefCell::new(State {
            source,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            budget: 0,
            overrun: "",
        }))
    }

    /// Allows `bytes` more to be read. Going past them fails with the text `overrun`.
    pub(crate) fn allow(&self, bytes: usize, overrun: &'static str) {
        let mut state = self.0.borrow_mut();
        (state.budget, state.overrun) = (bytes, overrun);
    }

    /// What is left of the budget.
    pub(crate) fn allowed(&self) -> usize {
        self.0.borrow().budget
    }

    /// Waits for the next `N` bytes, and leaves them unread.
    pub(crate) fn peek<const N: usize>(&self) -> io::Result<[u8; N]> {
        let mut state = self.0.borrow_mut();
        state.fill(N)?;
        Ok(std::array::from_fn(|i| state.buffer[state.start + i]))
    }

    /// Reads the next `count` bytes and lends them to `borrower`. The buffer grows to hold them.
    #[inline(always)]
    pub(crate) fn lend<T>(&self, count: usize, borrower: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let state = &mut *self.0.borrow_mut();
        if count > state.budget {
            return Err(io::Error::new(ErrorKind::InvalidData, state.overrun));
        }
        if count > state.end - state.start {
            state.fill(count)?;
        }
        state.budget -= count;
        state.start += count;
        Ok(borrower(&state.buffer[state.start - count..state.start]))
    }
}

impl<R: Read> State<R> {
    /// Reads until `count` bytes are unread.
    #[cold]
    fn fill(&mut self, count: usize) -> io::Result<()> {
        if self.end - self.start >= count {
            return Ok(());
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.buffer.len() < count {
            self.buffer.resize(count, 0);
        }
        while self.end < count {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => {
                    let cause = "the connection was closed";
                    return Err(io::Error::new(ErrorKind::UnexpectedEof, cause));
                }
                Ok(read) => self.end += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                // Unix reports a socket's time-out as "resource temporarily unavailable".
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let cause = "the time limit passed while waiting for the rest of a message";
                    return Err(io::Error::new(ErrorKind::TimedOut, cause));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl<R: Read> Read for &Inbox<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.read_exact(out).map(|()| out.len())
    }

    #[inline(always)]
    fn read_exact(&mut self, out: &mut [u8]) -> io::Result<()> {
        self.lend(out.len(), |bytes| out.copy_from_slice(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives one byte at a time, with a time-out before each.
    struct Halting(u8);

    impl Read for Halting {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            self.0 += 1;
            out[0] = self.0;
            match self.0 % 2 {
                0 => Ok(1),
                _ => Err(ErrorKind::WouldBlock.into()),
            }
        }
    }

    #[test]
    fn a_time_out_says_so_and_loses_no_byte() {
        let inbox = Inbox::new(Halting(0));
        for _ in 0..2 {
            let error = inbox.peek::<2>().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::TimedOut);
            assert!(error.to_string().contains("time limit"));
        }
        assert_eq!(inbox.peek().unwrap(), [2, 4]);
    }
}
