//! Servers that are killed while clients change their filters.

mod folder;
mod thrift;
