//! The table of commands, and what their handlers share.

mod filters;
mod names;
mod server;
mod transfers;

use std::str::FromStr;

use bloom_store::{Catalog, Denial, Name, Outcome, Request};

use self::Handler::{Alone, Control, List, Local, Read, Write};
pub(crate) use self::filters::look_up;
pub(crate) use self::transfers::Transfers;
use crate::limits::NAME_BYTES;
use crate::reply::{Error, Replies, Result};
use crate::session::Session;

pub(crate) type Words<'a> = &'a [&'a [u8]];

pub(crate) const EXISTS: &str = "bf.exists";

pub(crate) struct Command {
    pub(crate) name: &'static str,
    /// The number of words with the name, or minus the least number, as `COMMAND` reports it.
    arity: i8,
    /// The place of the last word that names a filter, counting from the end if negative, or 0.
    last_name: i8,
    pub(crate) handler: Handler,
}

/// A handler is given the words after the command's name, of which there are as many as its arity says.
#[derive(Clone, Copy)]
pub(crate) enum Handler {
    /// Reads the filters, on whichever thread keeps it in order. Its time and its reply must be in
    /// proportion to its words.
    Read(fn(&Catalog, Words<'_>, &mut Replies) -> Result),
    /// Goes through all the names. That may take long, so it never runs on the writer's thread.
    List(fn(&Catalog, Words<'_>, &mut Replies) -> Result),
    /// Asks for a change, which joins the batch.
    Write(fn(Words<'_>) -> Result<Request>, Render),
    /// Concerns the connection or the server.
    Local(fn(&mut Session<'_>, Words<'_>) -> Result),
    /// Cannot be part of a batch, and so not of a transaction.
    Alone(fn(&mut Session<'_>, Words<'_>) -> Result),
    /// Runs at once, even inside a transaction.
    Control(fn(&mut Session<'_>, Words<'_>) -> Result),
}

const fn command(name: &'static str, arity: i8, last_name: i8, handler: Handler) -> Command {
    Command {
        name,
        arity,
        last_name,
        handler,
    }
}

/// The most frequent come first.
#[rustfmt::skip]
static COMMANDS: &[Command] = &[
    command("bf.mexists",   -3,  1, Read(filters::mexists)),
    command("bf.add",        3,  1, Write(filters::add, Render::One)),
    command("bf.madd",      -3,  1, Write(filters::add, Render::Plain)),
    command(EXISTS,          3,  1, Read(filters::exists)),
    command("bf.insert",    -4,  1, Write(filters::insert, Render::Plain)),
    command("bf.reserve",   -4,  1, Write(filters::reserve, Render::Plain)),
    command("bf.card",       2,  1, Read(filters::card)),
    command("bf.info",      -2,  1, Read(filters::info)),
    command("bf.merge",     -3, -1, Alone(filters::merge)),
    command("bf.scandump",   3,  1, Alone(transfers::scandump)),
    command("bf.loadchunk",  4,  1, Alone(transfers::loadchunk)),
    command("multi",         1,  0, Control(|session, _| session.multi())),
    command("exec",          1,  0, Control(|session, _| session.exec())),
    command("discard",       1,  0, Control(|session, _| session.discard())),
    command("del",          -2, -1, Write(names::delete, Render::Plain)),
    command("unlink",       -2, -1, Write(names::delete, Render::Plain)),
    command("exists",       -2, -1, Read(names::exists)),
    command("type",          2,  1, Read(names::type_of)),
    command("rename",        3,  2, Write(names::rename, Render::Rename)),
    command("expire",       -3,  1, Write(names::expire, Render::Plain)),
    command("ttl",           2,  1, Read(names::ttl)),
    command("persist",       2,  1, Write(names::persist, Render::Plain)),
    command("scan",         -2,  0, List(names::scan)),
    command("keys",          2,  0, List(names::keys)),
    command("dbsize",        1,  0, Read(names::dbsize)),
    command("flushdb",      -1,  0, Write(names::flush, Render::Plain)),
    command("flushall",     -1,  0, Write(names::flush, Render::Plain)),
    command("ping",         -1,  0, Read(server::ping)),
    command("echo",          2,  0, Read(server::ping)),
    command("select",        2,  0, Read(server::select)),
    command("command",      -1,  0, Local(server::command)),
    command("client",       -2,  0, Local(server::client)),
    command("info",         -1,  0, Local(server::info)),
    command("hello",        -1,  0, Alone(server::hello)),
    command("auth",         -2,  0, Alone(server::auth)),
    command("save",          1,  0, Alone(server::save)),
    command("quit",         -1,  0, Control(server::quit)),
];

/// The command that `words` start with, if they are the right number for it.
pub(crate) fn find(words: Words<'_>) -> Result<&'static Command> {
    let Some(command) = named(words[0]) else {
        return Err(format!(
            "ERR unknown command '{}': this server holds only Bloom filters",
            shown(words[0])
        )
        .into());
    };
    let least = usize::from(command.arity.unsigned_abs());
    match words.len() == least || (command.arity < 0 && words.len() > least) {
        true => Ok(command),
        false => Err(wrong_arity(command.name)),
    }
}

fn named(name: &[u8]) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| is(name, command.name))
}

/// How to reply with a request's outcome.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Render {
    Plain,
    /// The answer for one item stands alone, not in an array.
    One,
    /// Redis has other words than RedisBloom for a missing name.
    Rename,
}

impl Render {
    pub(crate) fn write(
        self,
        outcome: std::result::Result<Outcome, Denial>,
        replies: &mut Replies,
    ) {
        match outcome {
            Ok(Outcome::Done) => replies.ok(),
            Ok(Outcome::Count(count)) => replies.integer(count),
            Ok(Outcome::Read(reply)) => replies.bytes.extend(reply),
            Ok(Outcome::Added {
                was_new,
                stopped_by,
            }) => {
                if self != Self::One {
                    replies.array(was_new.len() + usize::from(stopped_by.is_some()));
                }
                replies.booleans(&was_new);
                stopped_by
                    .into_iter()
                    .for_each(|denial| replies.error(denial));
            }
            Err(Denial::NotFound) if self == Self::Rename => replies.error("ERR no such key"),
            Err(denial) => replies.error(denial),
        }
    }
}

fn wrong_arity(name: &str) -> Error {
    format!("ERR wrong number of arguments for '{name}' command").into()
}

fn is(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

fn number<T: FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

fn integer(word: &[u8]) -> Result<i64> {
    number(word).ok_or("ERR value is not an integer or out of range".into())
}

/// A name that a filter may be given.
fn new_name(word: &[u8]) -> Result<Name> {
    match word.len() <= NAME_BYTES {
        true => Ok(word.into()),
        false => Err(format!("ERR the name is past the limit of {NAME_BYTES} bytes").into()),
    }
}

/// The start of a client's word, to quote in an error.
fn shown(word: &[u8]) -> impl std::fmt::Display {
    word[..word.len().min(64)].escape_ascii()
}
