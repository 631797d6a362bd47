//! Redis's commands on keys, which here are the names of filters.

use bloom_store::{Catalog, Denial, Name, Request, unix_millis};

use super::words::{Words, database, integer, is, new_name, number, shown, unknown_subcommand};
use crate::client::Client;
use crate::glob;
use crate::reply::{Replies, Result, SYNTAX};

/// What RedisBloom's filters are to `TYPE`.
const TYPE: &str = "MBbloom--";

/// The units of times, in milliseconds.
pub(super) const SECONDS: u32 = 1000;
pub(super) const MILLIS: u32 = 1;

pub(super) fn delete(words: Words<'_>) -> Result<Request> {
    Ok(Request::Delete(
        words.iter().map(|&name| name.into()).collect(),
    ))
}

pub(super) fn flush(words: Words<'_>) -> Result<Request> {
    match words {
        [] => Ok(Request::Clear),
        [mode] if is(mode, "sync") || is(mode, "async") => Ok(Request::Clear),
        _ => Err(SYNTAX.into()),
    }
}

pub(super) fn rename(words: Words<'_>) -> Result<Request> {
    Ok(Request::Rename {
        from: words[0].into(),
        to: new_name(words[1])?,
    })
}

pub(super) fn rename_if_free(words: Words<'_>) -> Result<Request> {
    Ok(Request::RenameIfFree {
        from: words[0].into(),
        to: new_name(words[1])?,
    })
}

pub(super) fn copy(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let (mut replace, mut options) = (false, &words[2..]);
    loop {
        options = match options {
            [] => break,
            [option, rest @ ..] if is(option, "replace") => {
                replace = true;
                rest
            }
            [option, number, rest @ ..] if is(option, "db") => database(number).map(|()| rest)?,
            _ => return Err(SYNTAX.into()),
        };
    }
    if words[0] == words[1] {
        return Err("ERR source and destination objects are the same".into());
    }
    let is_copied =
        match client
            .service
            .store()?
            .copy(words[0].into(), new_name(words[1])?, replace)
        {
            Err(Denial::NotFound | Denial::Exists) => false,
            copied => copied.map(|()| true)?,
        };
    client.replies.integer(is_copied);
    Ok(())
}

pub(super) fn expire_in<const UNIT: u32>(words: Words<'_>) -> Result<Request> {
    expire(words, UNIT, unix_millis())
}

pub(super) fn expire_at<const UNIT: u32>(words: Words<'_>) -> Result<Request> {
    expire(words, UNIT, 0)
}

/// The time among `words` is in `unit`s after `origin`.
fn expire(words: Words<'_>, unit: u32, origin: u64) -> Result<Request> {
    let millis = integer(words[1])?.checked_mul(unit.into());
    let deadline = millis.and_then(|millis| millis.checked_add_unsigned(origin));
    let deadline = deadline
        .ok_or("ERR invalid expire time")?
        .max(0)
        .unsigned_abs();

    const CONDITIONS: [&str; 4] = ["nx", "xx", "gt", "lt"];
    let options = &words[2..];
    if let Some(other) = options
        .iter()
        .find(|word| !CONDITIONS.iter().any(|known| is(word, known)))
    {
        return Err(format!("ERR Unsupported option {}", shown(other)).into());
    }
    let [nx, xx, gt, lt] =
        CONDITIONS.map(|condition| options.iter().any(|word| is(word, condition)));
    if (nx && (xx || gt || lt)) || (gt && lt) {
        return Err("ERR these options at the same time are not compatible".into());
    }
    let only_if = move |old: Option<u64>| match old {
        None => !(xx || gt),
        Some(old) => !(nx || (gt && deadline <= old) || (lt && deadline >= old)),
    };
    Ok(Request::Expire {
        name: words[0].into(),
        deadline: Some(deadline),
        only_if: Box::new(only_if),
    })
}

pub(super) fn persist(words: Words<'_>) -> Result<Request> {
    Ok(Request::Expire {
        name: words[0].into(),
        deadline: None,
        only_if: Box::new(|old| old.is_some()),
    })
}

pub(super) fn ttl<const UNIT: u32>(
    catalog: &Catalog,
    words: Words<'_>,
    replies: &mut Replies,
) -> Result {
    match catalog.get(words[0]).map(|named| named.deadline) {
        Some(Some(deadline)) => {
            let unit = u64::from(UNIT);
            replies.integer((deadline.saturating_sub(unix_millis()) + unit / 2) / unit);
        }
        Some(None) => replies.integer(-1),
        None => replies.integer(-2),
    }
    Ok(())
}

pub(super) fn exists(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    replies.integer(words.iter().filter_map(|name| catalog.get(name)).count());
    Ok(())
}

pub(super) fn type_of(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    replies.simple(catalog.get(words[0]).map_or("none", |_| TYPE));
    Ok(())
}

pub(super) fn memory(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    match words {
        // The count is exact, so the option to take samples changes nothing.
        [verb, name] | [verb, name, _, _] if is(verb, "usage") => {
            replies.integer_or_null(catalog.get(name).map(|named| named.filter.memory_bytes()));
            Ok(())
        }
        _ => Err(unknown_subcommand(words[0], "MEMORY has USAGE")),
    }
}

pub(super) fn dbsize(catalog: &Catalog, _: Words<'_>, replies: &mut Replies) -> Result {
    replies.integer(catalog.count());
    Ok(())
}

pub(super) fn keys(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    list(catalog.scan(0).map(|(_, name, _)| name), words[0], replies);
    Ok(())
}

pub(super) fn scan(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    let cursor = number(words[0]).ok_or("ERR invalid cursor")?;
    let (mut pattern, mut count, mut wants_filters) = (&b"*"[..], 10, true);
    for option in words[1..].chunks(2) {
        match option {
            [name, value] if is(name, "match") => pattern = value,
            [name, value] if is(name, "count") && integer(value)? > 0 => {
                count = number(value).unwrap_or(usize::MAX);
            }
            [name, value] if is(name, "type") => wants_filters = is(value, TYPE),
            _ => return Err(SYNTAX.into()),
        }
    }
    let mut filters = catalog.scan(cursor).take_while(|_| wants_filters);
    let page = Vec::from_iter(filters.by_ref().take(count).map(|(_, name, _)| name));
    replies.array(2);
    replies.bulk(filters.next().map_or(0, |(place, ..)| place).to_string());
    list(page, pattern, replies);
    Ok(())
}

fn list(names: impl IntoIterator<Item = Name>, pattern: &[u8], replies: &mut Replies) {
    let names = Vec::from_iter(
        names
            .into_iter()
            .filter(|name| glob::matches(pattern, name)),
    );
    replies.array(names.len());
    names.iter().for_each(|name| replies.bulk(name));
}
