//! The stores on a real disk. Dropping one leaves what a kill would.

mod file;
mod folder;
mod golden;
