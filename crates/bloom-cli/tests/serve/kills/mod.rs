//! Servers that are killed while clients change their filters.

mod folder;
#[cfg(target_os = "linux")]
mod limits;
mod thrift;
