//! What every protocol needs of the network: an accept loop, TLS and metrics.

mod listener;
mod metrics;
mod stream;

pub use listener::{CONNECTIONS, Listener, Protocol, Stopper};
pub use metrics::{Metrics, Monitor};
pub use stream::{STALL, Stream, Tls};
