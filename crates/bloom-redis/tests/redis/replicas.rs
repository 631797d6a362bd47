//! Replacements that must outlast a failover.

use std::sync::Arc;

use bloom_redis::Error;

use crate::proxy::{Fault, Proxy};
use crate::*;

/// Replaces a filter while the replica falls silent at the request that holds `text`.
fn replace_until(text: &'static str) -> (Server, Arc<Server>, Result<Shared, Error>) {
    let primary = Server::start(&["--repl-diskless-sync-delay", "0"]);
    let port = primary.port().to_string();
    let replica = Arc::new(Server::start(&["--replicaof", "127.0.0.1", &port]));
    create(&address_with(&primary, "replicas=1&timeout=60"), small());
    let proxy = Proxy::to(&primary);
    proxy.on(text, Fault::Freeze(replica.clone()));
    let address = proxy.address_with("replicas=1&timeout=6");
    let outcome = Shared::replace(&address, &local(small(), 0..100));
    (primary, replica, outcome)
}

/// A failover would bring that shard back, and a client of the old filter would insert into it.
#[test]
#[ignore = "needs redis-server"]
fn nobody_uses_a_new_filter_while_a_replica_may_have_an_old_shard() {
    let (primary, replica, outcome) = replace_until("UNLINK");
    assert_fails!(outcome, Error::Published { .. });
    assert_fails!(
        Shared::open(&address_with(&primary, "timeout=4"), Xxh3::default()),
        Error::Unfinished { cause, .. } if matches!(*cause, Error::Unreplicated { .. })
    );

    replica.set_frozen(false);
    assert_eq!(hits(&open(&address(&primary)), 0..100), 100);
    assert_eq!(shards(&replica).len(), 1);
}

#[test]
#[ignore = "needs redis-server"]
fn a_commit_that_no_replica_confirms_says_that_the_filter_changed() {
    let (primary, replica, outcome) = replace_until("\r\ncommit");
    assert_fails!(
        outcome,
        Error::Published { cause, .. } if matches!(*cause, Error::Unreplicated { .. })
    );
    replica.set_frozen(false);
    assert_eq!(hits(&open(&address(&primary)), 0..100), 100);
}
