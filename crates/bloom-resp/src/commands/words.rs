//! Reading a command's words, and the errors for bad ones.

use std::str::FromStr;
use std::sync::Arc;

use bloom_store::{Catalog, Denial, LiveFilter, Name};

use crate::limits::NAME_BYTES;
use crate::reply::{Error, Result};

pub(crate) type Words<'a> = &'a [&'a [u8]];

pub(super) fn unknown_subcommand(verb: &[u8], known: &str) -> Error {
    format!(
        "ERR unknown subcommand or wrong number of arguments for '{}'. {known}",
        shown(verb)
    )
    .into()
}

pub(super) fn wrong_arity(name: &str) -> Error {
    format!("ERR wrong number of arguments for '{name}' command").into()
}

pub(crate) fn is(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

pub(super) fn number<T: FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

pub(super) fn integer(word: &[u8]) -> Result<i64> {
    number(word).ok_or("ERR value is not an integer or out of range".into())
}

/// A name that a filter may be given.
pub(super) fn new_name(word: &[u8]) -> Result<Name> {
    match word.len() <= NAME_BYTES {
        true => Ok(word.into()),
        false => Err(format!("ERR the name is past the limit of {NAME_BYTES} bytes").into()),
    }
}

/// The start of a client's word, to quote in an error.
pub(super) fn shown(word: &[u8]) -> impl std::fmt::Display {
    word[..word.len().min(64)].escape_ascii()
}

pub(super) fn filter_named(catalog: &Catalog, name: &[u8]) -> Result<Arc<LiveFilter>> {
    Ok(catalog.get(name).ok_or(Denial::NotFound)?.filter)
}

pub(super) fn database(word: &[u8]) -> Result {
    match integer(word)? {
        0 => Ok(()),
        _ => Err("ERR DB index is out of range: this server has only database 0".into()),
    }
}
