//! Which work is due, and the bounds on what waits in memory.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use bloom_input::{Batch, Piece, Reader};

/// For each thread, how many pieces of the first input may be on their way.
const PIECES_PER_THREAD: usize = 4;
/// For each thread, how much may be read ahead in the inputs after the first.
const BYTES_AHEAD_PER_THREAD: usize = 12 << 20;
/// Each open input takes a file descriptor and a decompressor.
const MOST_OPEN_INPUTS: usize = 64;

/// In which order a command needs its batches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    OfInputs,
    /// Any order gives the same result, so no input has to wait for an earlier one. Errors, skipped
    /// rows and the ends of inputs still come in order.
    Any,
}

pub(crate) enum Step<T> {
    /// A batch, and what was prepared from its keys.
    Rows(Box<Batch>, T),
    EndOfInput,
}

pub(super) enum Job {
    Cut(usize, Box<Reader>),
    Parse(Ticket, Box<Piece>),
    Chore,
}

/// The number of an input, and of one of its pieces.
pub(super) struct Ticket(usize, usize);

/// An open input.
struct Lane<T> {
    input: usize,
    is_stream: bool,
    /// Unless a thread is cutting, or the input has ended.
    reader: Option<Box<Reader>>,
    /// The size of each piece that has not been taken, and its step once that is ready.
    slots: VecDeque<(usize, Option<Result<Step<T>>>)>,
    taken: usize,
}

pub(super) struct Schedule<T> {
    threads: usize,
    order: Order,
    /// Inputs with consecutive numbers.
    lanes: VecDeque<Lane<T>>,
    unparsed: VecDeque<(Ticket, Box<Piece>)>,
    /// The size of the pieces in all the lanes.
    byte_count: usize,
    /// The line of a stream's row whose quote is open, and since when, until the user is told.
    held: Option<(u64, Option<Instant>)>,
    pub(super) is_over: bool,
}

impl<T> Schedule<T> {
    pub(super) fn new(threads: usize, order: Order) -> Self {
        Self {
            threads,
            order,
            lanes: VecDeque::new(),
            unparsed: VecDeque::new(),
            byte_count: 0,
            held: None,
            is_over: false,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lanes.is_empty()
    }

    /// A stream is read alone: reading ahead in one would use it up.
    pub(super) fn may_open(&self, is_stream: bool) -> bool {
        let most = (2 * self.threads - 1).min(MOST_OPEN_INPUTS);
        (self.lanes.front()).is_none_or(|f| !f.is_stream && !is_stream && self.lanes.len() < most)
    }

    pub(super) fn add_input(&mut self, input: usize, is_stream: bool) {
        self.lanes.push_back(Lane {
            input,
            is_stream,
            reader: None,
            slots: VecDeque::new(),
            taken: 0,
        });
    }

    pub(super) fn front_has_room(&self) -> bool {
        (self.lanes.front()).is_some_and(|lane| lane.slots.len() < PIECES_PER_THREAD * self.threads)
    }

    pub(super) fn cut_front(&mut self) -> Option<Job> {
        let has_room = self.front_has_room();
        self.lanes.front_mut().filter(|_| has_room)?.cut()
    }

    pub(super) fn cut_ahead(&mut self) -> Option<Job> {
        if self.byte_count >= BYTES_AHEAD_PER_THREAD.saturating_mul(self.threads) {
            return None;
        }
        self.lanes.iter_mut().skip(1).find_map(Lane::cut)
    }

    pub(super) fn parse(&mut self) -> Option<Job> {
        let (ticket, piece) = self.unparsed.pop_front()?;
        Some(Job::Parse(ticket, piece))
    }

    pub(super) fn put_reader(&mut self, input: usize, reader: Box<Reader>) {
        self.lane(input).reader = Some(reader);
    }

    /// Returns whether the input goes on.
    pub(super) fn put_piece(
        &mut self,
        input: usize,
        piece: Result<Option<Piece>, bloom_input::Error>,
    ) -> bool {
        let Ok(Some(piece)) = piece else {
            self.put_last(input, piece.map(|_| Step::EndOfInput).map_err(Into::into));
            return false;
        };
        self.byte_count += piece.byte_count();
        let lane = self.lane(input);
        let ticket = Ticket(input, lane.taken + lane.slots.len());
        lane.slots.push_back((piece.byte_count(), None));
        self.unparsed.push_back((ticket, Box::new(piece)));
        true
    }

    pub(super) fn put_last(&mut self, input: usize, step: Result<Step<T>>) {
        self.lane(input).slots.push_back((0, Some(step)));
    }

    pub(super) fn put_step(&mut self, Ticket(input, piece): Ticket, step: Result<Step<T>>) {
        let lane = self.lane(input);
        lane.slots[piece - lane.taken].1 = Some(step);
    }

    /// The next step for the command, with the number of its input.
    pub(super) fn take_step(&mut self) -> Option<(usize, Result<Step<T>>)> {
        let may_overtake = self.order == Order::Any;
        let (_, lane) =
            (self.lanes.iter_mut().enumerate()).find(|(place, lane)| match lane.slots.front() {
                Some((_, Some(_))) if *place == 0 => true,
                Some((_, Some(Ok(Step::Rows(rows, _))))) => {
                    may_overtake && rows.skipped().is_empty()
                }
                _ => false,
            })?;
        let (input, (byte_count, step)) = (lane.input, lane.slots.pop_front()?);
        lane.taken += 1;
        self.byte_count -= byte_count;
        if matches!(step, Some(Ok(Step::EndOfInput))) {
            self.lanes.pop_front();
        }
        Some((input, step?))
    }

    /// Notes the line at which a stream waits for a closing quote, if it does.
    pub(super) fn hold(&mut self, line: Option<u64>) {
        if self.held.map(|(held, _)| held) != line {
            self.held = line.map(|line| (line, Some(Instant::now())));
        }
    }

    /// Gives that line once, when it has been held for `patience`.
    pub(super) fn take_line_held_for(&mut self, patience: Duration) -> Option<u64> {
        let (line, since) = self.held.as_mut()?;
        since.take_if(|since| since.elapsed() >= patience)?;
        Some(*line)
    }

    fn lane(&mut self, input: usize) -> &mut Lane<T> {
        let first = self.lanes[0].input;
        &mut self.lanes[input - first]
    }
}

impl<T> Lane<T> {
    fn cut(&mut self) -> Option<Job> {
        Some(Job::Cut(self.input, self.reader.take()?))
    }
}
