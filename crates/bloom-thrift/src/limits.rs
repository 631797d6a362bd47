//! What a client may ask for. A call past a limit gets a `TApplicationException` that names it,
//! and its connection is closed.

pub use bloom_store::net::{CONNECTIONS, STALL};

/// The size of one message.
pub const MESSAGE_BYTES: usize = 16 << 20;

/// The size of one key, or of one field of a `Person`.
pub const KEY_BYTES: usize = 256 << 10;

/// The keys in one batch.
pub const BATCH_KEYS: usize = 100_000;

/// The levels of structs and containers in a field that the server does not know, and skips.
pub const NESTING: i8 = 32;
