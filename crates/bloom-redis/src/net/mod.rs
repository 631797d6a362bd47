//! Gets commands to the nodes that own their keys.
//!
//! The `redis` crate's own cluster client does not fit: it sends a command again when the reply is
//! lost, which would turn "new" into "not new" unnoticed, and its pipelines refuse `WAIT`.

mod gate;
mod node;
mod request;
mod router;
mod tls;
mod topology;

pub(crate) use gate::{Gate, Pass};
pub(crate) use node::{Node, is_crowded};
pub(crate) use request::{Packer, Request, parse, slot_of};
pub(crate) use router::{Delivery, LONGEST_PAUSE, Router};
