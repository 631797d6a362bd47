//! A Bloom filter served over Apache Thrift, to clients in any language.
//!
//! A [`Server`] answers the calls of [`INTERFACE`] from a [`Store`].

mod client;
mod connection;
mod inbox;
pub mod limits;
mod reply;
mod request;
mod server;
mod store;

pub use client::{Client, ClientError};
pub use server::{Server, Stopper};
pub use store::{Refusal, Store};

/// The text of `bloom.thrift`, from which Apache's compiler generates clients.
pub const INTERFACE: &str = include_str!("../bloom.thrift");
