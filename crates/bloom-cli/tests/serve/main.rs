//! `bloom serve`, as a process of its own on loopback.
#![cfg(unix)]

mod address;
mod apache;
mod clients;
mod folder;
mod kills;
mod lifecycle;
mod operations;
mod process;
mod redis;
mod released;
