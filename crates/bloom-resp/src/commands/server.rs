//! The commands with which clients connect, and operators look round.

use std::sync::atomic::Ordering::Relaxed;

use bloom_store::Catalog;
use subtle::ConstantTimeEq;

use super::{COMMANDS, Command, Handler, Words, integer, is, named, number, shown, wrong_arity};
use crate::reply::{Error, Replies, Result, SYNTAX};
use crate::session::Session;

/// The Redis whose replies these are. Clients read it to learn what they may send.
const REDIS_VERSION: &str = "8.0.0";

pub(super) fn ping(_: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    match words {
        [] => replies.simple("PONG"),
        [message] => replies.bulk(message),
        _ => return Err(wrong_arity("ping")),
    }
    Ok(())
}

pub(super) fn select(_: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    if integer(words[0])? != 0 {
        return Err("ERR DB index is out of range: this server has only database 0".into());
    }
    replies.ok();
    Ok(())
}

pub(super) fn quit(session: &mut Session<'_>, _: Words<'_>) -> Result {
    session.is_ending = true;
    session.replies.ok();
    Ok(())
}

pub(super) fn save(session: &mut Session<'_>, _: Words<'_>) -> Result {
    session.service.store.save()?;
    session.replies.ok();
    Ok(())
}

pub(super) fn auth(session: &mut Session<'_>, words: Words<'_>) -> Result {
    match words {
        [_] if session.service.password.is_none() => {
            return Err(
                "ERR AUTH <password> called without any password configured for the default user"
                    .into(),
            );
        }
        [password] => authenticate(session, b"default", password)?,
        [user, password] => authenticate(session, user, password)?,
        _ => return Err(SYNTAX.into()),
    }
    session.replies.ok();
    Ok(())
}

fn authenticate(session: &mut Session<'_>, user: &[u8], password: &[u8]) -> Result {
    let is_right = |expected: &Vec<u8>| expected.ct_eq(password).into();
    if !(session.service.password.as_ref().is_none_or(is_right) && user == b"default") {
        return Err("WRONGPASS invalid username-password pair or user is disabled.".into());
    }
    session.is_authenticated = true;
    Ok(())
}

pub(super) fn hello(session: &mut Session<'_>, mut words: Words<'_>) -> Result {
    let is_resp3 = match words
        .split_off_first()
        .map(|version| number::<i64>(version))
    {
        None => session.replies.is_resp3,
        Some(Some(version @ 2..=3)) => version == 3,
        Some(Some(_)) => return Err("NOPROTO unsupported protocol version".into()),
        Some(None) => return Err("ERR Protocol version is not an integer or out of range".into()),
    };
    loop {
        words = match words {
            [] => break,
            [option, user, password, rest @ ..] if is(option, "auth") => {
                authenticate(session, user, password)?;
                rest
            }
            [option, name, rest @ ..] if is(option, "setname") => {
                session.name = Some(name.to_vec());
                rest
            }
            _ => return Err(SYNTAX.into()),
        };
    }
    if !session.is_authenticated {
        return Err(
            "NOAUTH HELLO must be called with the client already authenticated, or with AUTH"
                .into(),
        );
    }

    let replies = &mut session.replies;
    replies.is_resp3 = is_resp3;
    replies.map(7);
    for text in ["server", "redis", "version", REDIS_VERSION, "proto"] {
        replies.bulk(text);
    }
    replies.integer(2 + i64::from(is_resp3));
    replies.bulk("id");
    replies.integer(session.id);
    for text in ["mode", "standalone", "role", "master", "modules"] {
        replies.bulk(text);
    }
    replies.array(0);
    Ok(())
}

pub(super) fn client(session: &mut Session<'_>, words: Words<'_>) -> Result {
    let replies = &mut session.replies;
    match words {
        [verb] if is(verb, "id") => replies.integer(session.id),
        [verb] if is(verb, "getname") => match &session.name {
            Some(name) => replies.bulk(name),
            None => replies.null(),
        },
        [verb, name] if is(verb, "setname") => {
            session.name = (!name.is_empty()).then(|| name.to_vec());
            replies.ok();
        }
        [verb, _, _] if is(verb, "setinfo") => replies.ok(),
        _ => {
            return Err(unknown_subcommand(
                words[0],
                "CLIENT has ID, GETNAME, SETNAME and SETINFO",
            ));
        }
    }
    Ok(())
}

pub(super) fn command(session: &mut Session<'_>, words: Words<'_>) -> Result {
    let replies = &mut session.replies;
    let described = match words {
        [verb] if is(verb, "count") => {
            replies.integer(COMMANDS.len());
            return Ok(());
        }
        [verb] if is(verb, "list") => {
            replies.array(COMMANDS.len());
            COMMANDS
                .iter()
                .for_each(|command| replies.bulk(command.name));
            return Ok(());
        }
        // `redis-cli` asks for these as it starts, to give hints.
        [verb, ..] if is(verb, "docs") => {
            replies.map(0);
            return Ok(());
        }
        [verb, ..] if !is(verb, "info") => {
            return Err(unknown_subcommand(
                verb,
                "COMMAND has COUNT, DOCS, INFO and LIST",
            ));
        }
        [_, _, ..] => Vec::from_iter(words[1..].iter().map(|name| named(name))),
        _ => Vec::from_iter(COMMANDS.iter().map(Some)),
    };
    replies.array(described.len());
    for command in described {
        match command {
            Some(command) => describe(command, replies),
            None => replies.null(),
        }
    }
    Ok(())
}

fn describe(command: &Command, replies: &mut Replies) {
    let has_names = command.last_name != 0;
    let writes = matches!(command.handler, Handler::Write(..))
        || matches!(command.name, "bf.merge" | "bf.loadchunk");
    replies.array(10);
    replies.bulk(command.name);
    replies.integer(command.arity);
    replies.array(1);
    replies.simple(if writes { "write" } else { "readonly" });
    for first_last_and_step in [has_names.into(), command.last_name, has_names.into()] {
        replies.integer(first_last_and_step);
    }
    // There are no categories, tips, key specifications or subcommands to report.
    (0..4).for_each(|_| replies.array(0));
}

fn unknown_subcommand(verb: &[u8], known: &str) -> Error {
    format!(
        "ERR unknown subcommand or wrong number of arguments for '{}'. {known}",
        shown(verb)
    )
    .into()
}

pub(super) fn info(session: &mut Session<'_>, words: Words<'_>) -> Result {
    let (service, catalog) = (session.service, session.service.store.catalog());
    let (memory, count) = (catalog.memory(), catalog.count());
    let keyspace = format!(
        "db0:keys={count},expires={},avg_ttl=0",
        catalog.expiring_count()
    );
    let sections = [
        (
            "Server",
            vec![
                format!("redis_version:{REDIS_VERSION}"),
                format!("bloom_version:{}", env!("CARGO_PKG_VERSION")),
                "redis_mode:standalone".into(),
                format!("arch_bits:{}", usize::BITS),
                format!("process_id:{}", std::process::id()),
                format!("tcp_port:{}", session.port),
                format!("uptime_in_seconds:{}", service.started.elapsed().as_secs()),
            ],
        ),
        (
            "Clients",
            vec![format!(
                "connected_clients:{}",
                service.connections_open.load(Relaxed)
            )],
        ),
        (
            "Memory",
            vec![
                format!("used_memory:{}", memory.used()),
                format!("maxmemory:{}", memory.limit()),
                "maxmemory_policy:noeviction".into(),
            ],
        ),
        (
            "Persistence",
            vec![
                "loading:0".into(),
                "aof_enabled:1".into(),
                format!(
                    "aof_last_write_status:{}",
                    catalog.failure().map_or("ok", |_| "err")
                ),
            ],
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
        ("Keyspace", Vec::from_iter((count > 0).then_some(keyspace))),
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
    session.replies.bulk(Vec::from_iter(texts).join("\r\n"));
    Ok(())
}
