//! What a client may ask for. A command past a limit on its size gets an error that names the limit,
//! and its connection is closed.

use std::time::Duration;

pub use bloom_store::net::{CONNECTIONS, STALL};

/// The size of one command.
pub const COMMAND_BYTES: usize = 64 << 20;

/// The size of one command, or of several, from a client that has yet to give the password.
pub const UNAUTHENTICATED_BYTES: usize = 16 << 10;

/// The size of a command that is typed as one line, and is not an array.
pub const INLINE_BYTES: usize = 64 << 10;

/// The words in one command.
pub const ARGUMENTS: usize = 1 << 20;

/// The size of a filter's name.
pub const NAME_BYTES: usize = 64 << 10;

/// The size of a transaction, and of the commands that a client may send before it reads a reply.
pub const QUEUED_BYTES: usize = 256 << 20;

/// What a command adds to the size of a transaction beside its words: its place there, and a short reply.
pub const QUEUED_COMMAND_BYTES: usize = 256;

/// Once a transaction's reply has this size, `KEYS`, `SCAN`, `COMMAND`, `CLIENT` and `INFO` give errors.
pub const REPLY_BYTES: usize = 64 << 20;

/// What the buffers of all connections may take together, unless
/// [`Service::max_buffers`](crate::Service::max_buffers) says otherwise. They hold unanswered commands,
/// transactions and unread replies. If they run out, the connection that holds the most is closed.
pub const BUFFER_BYTES: usize = 512 << 20;

/// What each connection may hold beside [`BUFFER_BYTES`], so that ordinary calls never wait for room.
pub const OWN_BUFFER_BYTES: usize = 32 << 10;

/// The size of each chunk of a filter's file but the last.
pub const CHUNK_BYTES: u64 = 4 << 20;

/// How long a dump, a load or a backup may pause between two chunks.
pub const TRANSFER_PAUSE: Duration = Duration::from_secs(600);

/// The dumps and backups that may be under way at once, and as many loads. A further one ends the dump
/// or load that was least recently used, or is refused if none is between two commands.
pub const TRANSFERS: usize = 16;
