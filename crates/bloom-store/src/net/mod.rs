//! What every protocol needs of the network: an accept loop, TLS and metrics.

mod listener;
mod metrics;
mod monitor;
mod stream;
mod threads;
mod tls;

pub use listener::{Arrival, CONNECTIONS, FAREWELL, GRACE, Listener, STALL, Seat, Stopper};
pub use metrics::{Fault, Metrics};
pub use monitor::Monitor;
pub use stream::Stream;
pub use threads::Protocol;
pub use tls::{Tls, Transport};
