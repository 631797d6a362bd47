//! What a client may ask for. A call past a limit gets a `TApplicationException` that names it,
//! and its connection is closed.

use std::time::Duration;

/// The size of one message.
pub const MESSAGE_BYTES: usize = 16 << 20;

/// The size of one key, or of one field of a `Person`.
pub const KEY_BYTES: usize = 256 << 10;

/// The keys in one batch.
pub const BATCH_KEYS: usize = 100_000;

/// The levels of structs and containers in a field that the server does not know, and skips.
pub const NESTING: i8 = 32;

/// The connections open at once, unless [`Server::max_connections`](crate::Server::max_connections)
/// says otherwise.
pub const CONNECTIONS: usize = 2048;

/// How long a client may pause inside a message, or leave a reply unread. Between calls it may be
/// idle for ever.
pub const STALL: Duration = Duration::from_secs(30);
