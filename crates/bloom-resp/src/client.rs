//! What commands know of the client that sent them, and may change.

use std::sync::atomic::Ordering::Relaxed;

use crate::budget::Share;
use crate::reply::Replies;
use crate::service::{Access, Service};
use crate::transfers::Backup;

pub(crate) struct Client<'a> {
    pub(crate) service: &'a Service<'a>,
    pub(crate) id: u64,
    /// The server's port.
    pub(crate) port: u16,
    pub(crate) name: Option<Vec<u8>>,
    pub(crate) access: Access,
    pub(crate) replies: Replies,
    pub(crate) backup: Backup,
    pub(crate) share: Share<'a>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(service: &'a Service<'a>, port: u16) -> Self {
        service.connections_open.fetch_add(1, Relaxed);
        let id = service.connections_made.fetch_add(1, Relaxed) + 1;
        Self {
            service,
            id,
            port,
            name: None,
            access: if service.has_password() {
                Access::Greet
            } else {
                Access::Change
            },
            replies: Replies::new(service.metrics.clone()),
            backup: Backup::None,
            share: service.budget.share(id),
        }
    }

    pub(crate) fn is_authenticated(&self) -> bool {
        self.access > Access::Greet
    }

    pub(crate) fn is_backing_up(&self) -> bool {
        matches!(self.backup, Backup::Running(_))
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.service.connections_open.fetch_sub(1, Relaxed);
    }
}
