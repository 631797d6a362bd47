//! A client's input that has yet to be answered.

use std::io;

const FIRST_BYTES: usize = 4 << 10;

/// The most that the buffer grows at once. Up to this size it doubles whenever a client fills it, since
/// that client has more to send, and longer rounds share a sync among more commands.
const STEP_BYTES: usize = 1 << 20;

/// Input in one piece, in a buffer that grows only as bytes arrive.
pub(super) struct Inbox {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Inbox {
    pub(super) fn new() -> Self {
        Self {
            buffer: vec![0; FIRST_BYTES],
            start: 0,
            end: 0,
        }
    }

    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub(super) fn held_bytes(&self) -> usize {
        self.buffer.len()
    }

    pub(super) fn consume(&mut self, count: usize) {
        self.start += count;
        if self.start == self.end {
            (self.start, self.end) = (0, 0);
        }
        if self.buffer.len() > 2 * STEP_BYTES {
            self.shrink();
        }
    }

    /// Says whether there is room for more input, after making some if it can.
    pub(super) fn make_room(&mut self, may_grow: bool) -> bool {
        let length = self.buffer.len();
        if self.end == length {
            // Moving the input for a smaller gain could take quadratic time.
            if self.start >= length / 4 {
                self.move_to_front();
            }
            if may_grow && (self.end == length || length < STEP_BYTES) {
                self.buffer.resize(length + length.min(STEP_BYTES), 0);
            }
        }
        self.end < self.buffer.len()
    }

    /// Lets `read` put bytes in the room that there is. Returns their number, and whether they filled it.
    pub(super) fn fill(
        &mut self,
        read: impl FnOnce(&mut [u8]) -> io::Result<usize>,
    ) -> io::Result<(usize, bool)> {
        let count = read(&mut self.buffer[self.end..])?;
        self.end += count;
        Ok((count, self.end == self.buffer.len()))
    }

    /// Gives back the buffer's memory, if little of it is in use.
    pub(super) fn shrink(&mut self) {
        let needed = FIRST_BYTES.max(2 * self.unread().len());
        if needed <= self.buffer.len() / 2 {
            self.move_to_front();
            self.buffer.truncate(needed);
            self.buffer.shrink_to_fit();
        }
    }

    fn move_to_front(&mut self) {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
    }
}
