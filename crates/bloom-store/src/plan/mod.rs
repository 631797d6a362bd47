//! Deciding a group of changes before any of them is durable.
//!
//! Each task is decided as if the tasks before it had been applied. That gives its outcome, what to
//! log, and steps that cannot fail, which wait until the log is synced.

mod adds;
mod group;
mod install;
mod step;
mod task;

pub(crate) use self::group::{Plan, Record};
pub(crate) use self::install::{Attachment, Install, Target};
pub(crate) use self::task::Task;
