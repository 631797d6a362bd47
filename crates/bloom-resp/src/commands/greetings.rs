//! The commands with which clients connect.

use bloom_store::Catalog;
use bloom_store::net::Fault;

use super::words::{Words, database, is, number, unknown_subcommand, wrong_arity};
use crate::client::Client;
use crate::reply::{Error, Replies, Result, SYNTAX};

/// The Redis whose replies these are. Clients read it to learn what they may send.
pub(super) const REDIS_VERSION: &str = "8.0.0";

pub(super) fn ping(_: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    match words {
        [] => replies.simple("PONG"),
        [message] => replies.bulk(message),
        _ => return Err(wrong_arity("ping")),
    }
    Ok(())
}

/// Pools send it whenever they lend a connection. There is no `WATCH`, so it has nothing to undo.
pub(super) fn unwatch(_: &Catalog, _: Words<'_>, replies: &mut Replies) -> Result {
    replies.ok();
    Ok(())
}

pub(super) fn select(client: &mut Client<'_>, words: Words<'_>) -> Result {
    database(words[0])?;
    client.replies.ok();
    Ok(())
}

pub(super) fn auth(client: &mut Client<'_>, words: Words<'_>) -> Result {
    match words {
        [_] if !client.service.has_password() => {
            return Err(
                "ERR AUTH <password> called without any password configured for the default user. \
                 Are you sure your configuration is correct?"
                    .into(),
            );
        }
        [password] => authenticate(client, b"default", password)?,
        [user, password] => authenticate(client, user, password)?,
        _ => return Err(SYNTAX.into()),
    }
    client.replies.ok();
    Ok(())
}

fn authenticate(client: &mut Client<'_>, user: &[u8], password: &[u8]) -> Result {
    const WRONG: &str = "WRONGPASS invalid username-password pair or user is disabled.";
    let access = client
        .service
        .access_for(password)
        .filter(|_| user == b"default");
    client.access = access.ok_or(Error::new(Fault::Denied, WRONG))?;
    Ok(())
}

pub(super) fn hello(client: &mut Client<'_>, mut words: Words<'_>) -> Result {
    let is_resp3 = match words
        .split_off_first()
        .map(|version| number::<i64>(version))
    {
        None => client.replies.is_resp3,
        Some(Some(version @ 2..=3)) => version == 3,
        Some(Some(_)) => return Err("NOPROTO unsupported protocol version".into()),
        Some(None) => return Err("ERR Protocol version is not an integer or out of range".into()),
    };
    loop {
        words = match words {
            [] => break,
            [option, user, password, rest @ ..] if is(option, "auth") => {
                authenticate(client, user, password)?;
                rest
            }
            [option, name, rest @ ..] if is(option, "setname") => {
                client.name = Some(name.to_vec());
                rest
            }
            _ => return Err(SYNTAX.into()),
        };
    }
    if !client.is_authenticated() {
        return Err(Error::new(
            Fault::Denied,
            "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO \
             AUTH <user> <pass> option can be used to authenticate the client and select the RESP \
             protocol version at the same time",
        ));
    }

    let replies = &mut client.replies;
    replies.is_resp3 = is_resp3;
    replies.map(7);
    for text in ["server", "redis", "version", REDIS_VERSION, "proto"] {
        replies.bulk(text);
    }
    replies.integer(2 + i64::from(is_resp3));
    replies.bulk("id");
    replies.integer(client.id);
    for text in ["mode", "standalone", "role", "master", "modules"] {
        replies.bulk(text);
    }
    replies.array(0);
    Ok(())
}

pub(super) fn describe_client(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let replies = &mut client.replies;
    match words {
        [verb] if is(verb, "id") => replies.integer(client.id),
        [verb] if is(verb, "getname") => match &client.name {
            Some(name) => replies.bulk(name),
            None => replies.null(),
        },
        [verb, name] if is(verb, "setname") => {
            client.name = (!name.is_empty()).then(|| name.to_vec());
            replies.ok();
        }
        [verb, _, _] if is(verb, "setinfo") => replies.ok(),
        [verb, state] if is(verb, "tracking") && is(state, "off") => replies.ok(),
        // A client that was told OK would go on answering "absent" from its cache after an add.
        [verb, ..] if is(verb, "tracking") => {
            return Err(
                "ERR this server has no CLIENT TRACKING; turn off the client's cache, as with \
                 DisableCache in rueidis"
                    .into(),
            );
        }
        _ => {
            return Err(unknown_subcommand(
                words[0],
                "CLIENT has ID, GETNAME, SETNAME and SETINFO",
            ));
        }
    }
    Ok(())
}
