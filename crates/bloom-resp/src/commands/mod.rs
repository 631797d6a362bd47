//! The table of commands. Their handlers are in the files below.

mod digests;
mod filters;
mod greetings;
mod names;
mod operations;
mod transfers;
mod words;

use bloom_store::{Catalog, Request};

use self::Handler::{Alone, Control, List, Local, Read, Slow, Write};
pub(crate) use self::filters::{add_each, look_up};
use self::names::{MILLIS, SECONDS};
pub(crate) use self::words::{Words, is};
use self::words::{shown, unknown_subcommand, wrong_arity};
use crate::client::Client;
use crate::reply::{Render, Replies, Result};
use crate::service::Access::{self, Change, Greet, Look};

pub(crate) const ADD: &str = "bf.add";
pub(crate) const EXISTS: &str = "bf.exists";

pub(crate) struct Command {
    pub(crate) name: &'static str,
    /// The number of words with the name, or minus the least number, as `COMMAND` reports it.
    arity: i8,
    /// The place of the last word that names a filter, counting from the end if negative, or 0.
    last_name: i8,
    pub(crate) access: Access,
    pub(crate) handler: Handler,
}

/// A handler is given the words after the command's name, of which there are as many as its arity says.
#[derive(Clone, Copy)]
pub(crate) enum Handler {
    /// Reads the filters, on whichever thread keeps it in order. Its time and its reply must be in
    /// proportion to its words.
    Read(fn(&Catalog, Words<'_>, &mut Replies) -> Result),
    /// Goes through all the names. That may take long, so it runs on a thread of its own.
    List(fn(&Catalog, Words<'_>, &mut Replies) -> Result),
    /// Asks for a change, which joins the batch.
    Write(fn(Words<'_>) -> Result<Request>, Render),
    /// Concerns the connection or the server.
    Local(fn(&mut Client<'_>, Words<'_>) -> Result),
    /// Changes how later commands are taken, so it cannot be part of a transaction.
    Alone(fn(&mut Client<'_>, Words<'_>) -> Result),
    /// Works on whole filters or waits for the disk. It runs on a thread of its own, and outside any
    /// batch or transaction.
    Slow(fn(&mut Client<'_>, Words<'_>) -> Result),
    /// Runs at once, even inside a transaction.
    Control(Step),
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Multi,
    Exec,
    Discard,
    Quit,
}

const fn command(
    name: &'static str,
    arity: i8,
    last_name: i8,
    access: Access,
    handler: Handler,
) -> Command {
    Command {
        name,
        arity,
        last_name,
        access,
        handler,
    }
}

/// The most frequent come first.
#[rustfmt::skip]
static COMMANDS: &[Command] = &[
    command("bf.mexists",   -3,  1, Look,   Read(filters::mexists)),
    command(ADD,             3,  1, Change, Write(filters::add, Render::Each(1))),
    command("bf.madd",      -3,  1, Change, Write(filters::madd, Render::Plain)),
    command(EXISTS,          3,  1, Look,   Read(filters::exists)),
    command("bf.insert",    -4,  1, Change, Write(filters::insert, Render::Plain)),
    command("bf.reserve",   -4,  1, Change, Write(filters::reserve, Render::Plain)),
    command("bf.card",       2,  1, Look,   Read(filters::card)),
    command("bf.info",      -2,  1, Look,   Read(filters::info)),
    command("bf.dexists",    4,  1, Look,   Read(digests::exists)),
    command("bf.dadd",       5,  1, Change, Write(digests::add, Render::Flags)),
    command("bf.header",     2,  1, Look,   Local(digests::header)),
    command("bf.source",     3,  1, Change, Slow(digests::set_source)),
    command("bf.stats",      2,  1, Look,   Slow(digests::stats)),
    command("bf.debug",      2,  1, Look,   Slow(filters::debug)),
    command("bf.merge",     -3, -1, Change, Slow(filters::merge)),
    command("bf.scandump",   3,  1, Look,   Slow(transfers::scandump)),
    command("bf.loadchunk", -4,  1, Change, Slow(transfers::loadchunk)),
    command("bf.backup",     2,  0, Look,   Slow(transfers::backup)),
    command("multi",         1,  0, Look,   Control(Step::Multi)),
    command("exec",          1,  0, Look,   Control(Step::Exec)),
    command("discard",       1,  0, Look,   Control(Step::Discard)),
    command("unwatch",       1,  0, Look,   Read(greetings::unwatch)),
    command("del",          -2, -1, Change, Write(names::delete, Render::Plain)),
    command("unlink",       -2, -1, Change, Write(names::delete, Render::Plain)),
    command("exists",       -2, -1, Look,   Read(names::exists)),
    command("type",          2,  1, Look,   Read(names::type_of)),
    command("rename",        3,  2, Change, Write(names::rename, Render::Rename)),
    command("renamenx",      3,  2, Change, Write(names::rename_if_free, Render::Rename)),
    command("copy",         -3,  2, Change, Slow(names::copy)),
    command("expire",       -3,  1, Change, Write(names::expire_in::<SECONDS>, Render::Plain)),
    command("pexpire",      -3,  1, Change, Write(names::expire_in::<MILLIS>, Render::Plain)),
    command("expireat",     -3,  1, Change, Write(names::expire_at::<SECONDS>, Render::Plain)),
    command("pexpireat",    -3,  1, Change, Write(names::expire_at::<MILLIS>, Render::Plain)),
    command("ttl",           2,  1, Look,   Read(names::ttl::<SECONDS>)),
    command("pttl",          2,  1, Look,   Read(names::ttl::<MILLIS>)),
    command("persist",       2,  1, Change, Write(names::persist, Render::Plain)),
    command("scan",         -2,  0, Look,   List(names::scan)),
    command("keys",          2,  0, Look,   List(names::keys)),
    command("dbsize",        1,  0, Look,   Read(names::dbsize)),
    command("memory",       -2,  0, Look,   Read(names::memory)),
    command("flushdb",      -1,  0, Change, Write(names::flush, Render::Plain)),
    command("flushall",     -1,  0, Change, Write(names::flush, Render::Plain)),
    command("ping",         -1,  0, Look,   Read(greetings::ping)),
    command("echo",          2,  0, Look,   Read(greetings::ping)),
    command("select",        2,  0, Look,   Local(greetings::select)),
    command("command",      -1,  0, Look,   Local(list_commands)),
    command("client",       -2,  0, Look,   Local(greetings::describe_client)),
    command("hello",        -1,  0, Greet,  Alone(greetings::hello)),
    command("auth",         -2,  0, Greet,  Alone(greetings::auth)),
    command("quit",         -1,  0, Greet,  Control(Step::Quit)),
    command("info",         -1,  0, Look,   Local(operations::info)),
    command("save",          1,  0, Change, Slow(operations::save)),
    command("bgsave",       -1,  0, Change, Local(operations::start_save)),
    command("lastsave",      1,  0, Look,   Read(operations::last_save)),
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

fn list_commands(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let replies = &mut client.replies;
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
    let writes = command.access == Change;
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
