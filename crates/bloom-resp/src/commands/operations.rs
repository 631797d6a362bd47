//! The commands with which operators save and look round.

use std::sync::atomic::Ordering::Relaxed;

use bloom_store::{Catalog, Denial, FolderStore};

use super::greetings::REDIS_VERSION;
use super::words::{Words, is};
use crate::client::Client;
use crate::reply::{Replies, Result, SYNTAX};

pub(super) fn save(client: &mut Client<'_>, _: Words<'_>) -> Result {
    client.service.store()?.save()?;
    client.replies.ok();
    Ok(())
}

pub(super) fn start_save(client: &mut Client<'_>, words: Words<'_>) -> Result {
    // A save always waits for the one under way, which is what SCHEDULE asks for.
    if !words.iter().all(|word| is(word, "schedule")) {
        return Err(SYNTAX.into());
    }
    let store = client.service.store()?;
    if let Some(failure) = store.catalog().failure() {
        return Err(Denial::Unavailable(failure).into());
    }
    store.start_save();
    client.replies.simple("Background saving started");
    Ok(())
}

pub(super) fn last_save(catalog: &Catalog, _: Words<'_>, replies: &mut Replies) -> Result {
    replies.integer(last_save_seconds(catalog));
    Ok(())
}

fn last_save_seconds(catalog: &Catalog) -> u64 {
    catalog.activity().last_save.unwrap_or(0) / 1000
}

pub(super) fn info(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let service = client.service;
    let catalog = service.store().ok().map(FolderStore::catalog);
    let of_filters = |lines: fn(&Catalog) -> Vec<String>| catalog.map(lines).unwrap_or_default();
    let sections = [
        (
            "Server",
            vec![
                format!("redis_version:{REDIS_VERSION}"),
                format!("bloom_version:{}", env!("CARGO_PKG_VERSION")),
                "redis_mode:standalone".into(),
                format!("arch_bits:{}", usize::BITS),
                format!("process_id:{}", std::process::id()),
                format!("tcp_port:{}", client.port),
                format!("uptime_in_seconds:{}", service.started.elapsed().as_secs()),
            ],
        ),
        (
            "Clients",
            vec![
                format!(
                    "connected_clients:{}",
                    service.connections_open.load(Relaxed)
                ),
                format!("mem_clients_normal:{}", service.budget.used()),
                format!("maxmemory_clients:{}", service.budget.limit()),
            ],
        ),
        ("Memory", of_filters(memory)),
        (
            "Persistence",
            catalog.map_or(vec!["loading:1".into()], persistence),
        ),
        (
            "Stats",
            vec![
                format!(
                    "total_connections_received:{}",
                    service.connections_made.load(Relaxed)
                ),
                format!("total_commands_processed:{}", service.metrics.call_count()),
            ],
        ),
        (
            "Replication",
            vec!["role:master".into(), "connected_slaves:0".into()],
        ),
        ("Cluster", vec!["cluster_enabled:0".into()]),
        ("Keyspace", of_filters(keyspace)),
    ];
    let is_wanted = |title| {
        let names = [title, "all", "default", "everything"];
        words.is_empty()
            || words
                .iter()
                .any(|word| names.iter().any(|name| is(word, name)))
    };
    let wanted = sections.into_iter().filter(|(title, _)| is_wanted(*title));
    let texts = wanted.map(|(title, lines)| {
        lines
            .iter()
            .fold(format!("# {title}\r\n"), |text, line| text + line + "\r\n")
    });
    client.replies.bulk(Vec::from_iter(texts).join("\r\n"));
    Ok(())
}

fn memory(catalog: &Catalog) -> Vec<String> {
    vec![
        format!("used_memory:{}", catalog.memory().used()),
        format!("maxmemory:{}", catalog.memory().limit()),
        "maxmemory_policy:noeviction".into(),
    ]
}

fn persistence(catalog: &Catalog) -> Vec<String> {
    let activity = catalog.activity();
    vec![
        "loading:0".into(),
        format!("rdb_bgsave_in_progress:{}", u8::from(activity.is_saving)),
        format!("rdb_last_save_time:{}", last_save_seconds(catalog)),
        "aof_enabled:1".into(),
        format!("aof_current_size:{}", activity.log_bytes),
        format!(
            "aof_last_write_status:{}",
            catalog.failure().map_or("ok", |_| "err")
        ),
    ]
}

fn keyspace(catalog: &Catalog) -> Vec<String> {
    let (count, expiring) = (catalog.count(), catalog.expiring_count());
    let line = format!("db0:keys={count},expires={expiring},avg_ttl=0");
    Vec::from_iter((count > 0).then_some(line))
}
