//! RedisBloom's commands, with its defaults and its words for errors.

use std::time::Duration;

use bloom_core::file::Kind;
use bloom_store::{Catalog, Denial, Form, Items, Name, Recipe, Request};

use super::words::{Words, filter_named, is, new_name, number, shown, wrong_arity};
use crate::client::Client;
use crate::reply::{Replies, Result};

const DEFAULT: Recipe = Recipe::growing(100, 0.01);
const MAX_EXPANSION: u32 = 32768;

/// A missing filter holds nothing.
pub(crate) fn look_up(catalog: &Catalog, name: &[u8], items: Words<'_>) -> Result<Vec<bool>> {
    let Some(named) = catalog.get(name) else {
        return Ok(vec![false; items.len()]);
    };
    named.filter.ensure_takes_values()?;
    Ok(named.filter.contains_each(items))
}

pub(super) fn exists(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    replies.booleans(&look_up(catalog, words[0], &words[1..])?);
    Ok(())
}

pub(super) fn mexists(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    let answers = look_up(catalog, words[0], &words[1..])?;
    replies.array(answers.len());
    replies.booleans(&answers);
    Ok(())
}

/// What a `BF.ADD` of each item asks for.
pub(crate) fn add_each(name: Name, items: Words<'_>) -> Request {
    Request::AddEach {
        name,
        items: Items::new(items),
        if_missing: Some(DEFAULT),
    }
}

pub(super) fn add(words: Words<'_>) -> Result<Request> {
    Ok(add_each(new_name(words[0])?, &words[1..]))
}

pub(super) fn madd(words: Words<'_>) -> Result<Request> {
    Ok(Request::Add {
        name: new_name(words[0])?,
        items: Items::new(&words[1..]),
        if_missing: Some(DEFAULT),
    })
}

pub(super) fn reserve(words: Words<'_>) -> Result<Request> {
    let (rate, capacity) = (rate(words[1])?, capacity(words[2])?);
    let (mut form, mut rest) = (FormOptions::default(), &words[3..]);
    while !rest.is_empty() {
        rest = form.read(rest)?;
    }
    Ok(Request::Create {
        name: new_name(words[0])?,
        recipe: Recipe {
            capacity,
            rate,
            form: form.settle()?,
        },
    })
}

pub(super) fn insert(words: Words<'_>) -> Result<Request> {
    let (mut recipe, mut form, mut may_create) = (DEFAULT, FormOptions::default(), true);
    let mut rest = &words[1..];
    let items = loop {
        rest = match rest {
            [] => return Err(wrong_arity("bf.insert")),
            [option] if is(option, "items") => return Err(wrong_arity("bf.insert")),
            [option, items @ ..] if is(option, "items") => break Items::new(items),
            [option, rest @ ..] if is(option, "nocreate") => {
                may_create = false;
                rest
            }
            [option, value, rest @ ..] if is(option, "capacity") => {
                recipe.capacity = capacity(value)?;
                rest
            }
            [option, value, rest @ ..] if is(option, "error") => {
                recipe.rate = rate(value)?;
                rest
            }
            _ => form.read(rest)?,
        };
    };
    // Here, unlike in `BF.RESERVE`, RedisBloom lets NONSCALING override an expansion.
    form.expansion = form.expansion.filter(|_| !form.is_nonscaling);
    recipe.form = form.settle()?;
    Ok(Request::Add {
        name: new_name(words[0])?,
        items,
        if_missing: may_create.then_some(recipe),
    })
}

pub(super) fn card(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    replies.integer(
        catalog
            .get(words[0])
            .map_or(0, |named| named.filter.summary().item_count),
    );
    Ok(())
}

/// go-redis fails on a field that it does not know, so there are only RedisBloom's.
pub(super) fn info(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    if words.len() > 2 {
        return Err(wrong_arity("bf.info"));
    }
    let filter = filter_named(catalog, words[0])?.summary();
    let expansion =
        (filter.kind == Kind::Scalable).then(|| filter.config.growth_factor().map_or(2, u64::from));
    let mut fields = vec![
        ("capacity", "Capacity", Some(filter.capacity.unwrap_or(0))),
        ("size", "Size", Some(filter.byte_count)),
        (
            "filters",
            "Number of filters",
            Some(filter.table_count as u64),
        ),
        ("items", "Number of items inserted", Some(filter.item_count)),
        ("expansion", "Expansion rate", expansion),
    ];
    if let Some(wanted) = words.get(1) {
        fields.retain(|(option, ..)| is(wanted, option));
    }
    let has_titles = replies.is_resp3 || words.len() == 1;
    match (fields.len(), has_titles) {
        (0, _) => return Err("Invalid information value".into()),
        (count, true) => replies.map(count),
        (count, false) => replies.array(count),
    }
    for (_, title, value) in fields {
        if has_titles {
            replies.simple(title);
        }
        replies.integer_or_null(value);
    }
    Ok(())
}

/// RedisBloom gives a line for each stage. Here one line describes them all together.
pub(super) fn debug(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let stats = filter_named(client.service.store()?.catalog(), words[0])?.stats();
    client.replies.array(2);
    client.replies.bulk(format!("size:{}", stats.item_count));
    client.replies.bulk(format!(
        "bytes:{} bits:{} hashes:{} hashwidth:64 capacity:{} size:{} ratio:{}",
        stats.byte_count,
        stats.bit_count,
        stats.hash_count,
        stats.capacity.unwrap_or(0),
        stats.item_count,
        stats.rate.unwrap_or(stats.estimated_rate),
    ));
    Ok(())
}

pub(super) fn merge(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let sources = words[1..].iter().map(|&source| source.into()).collect();
    match client.service.store()?.merge(new_name(words[0])?, sources) {
        Err(denial @ Denial::Filter(_)) => {
            return Err(format!(
                "ERR {denial}; filters merge if they have the same rate, capacity and options, and room for all the keys"
            )
            .into());
        }
        merged => merged?,
    }
    client.replies.ok();
    Ok(())
}

fn rate(word: &[u8]) -> Result<f64> {
    match number::<f64>(word)
        .filter(|rate| !rate.is_nan())
        .ok_or("ERR bad error rate")?
    {
        rate if 0.0 < rate && rate < 1.0 => Ok(rate),
        _ => Err("ERR error rate must be in the range (0.000000, 1.000000)".into()),
    }
}

fn capacity(word: &[u8]) -> Result<u64> {
    match number::<i64>(word).ok_or("ERR bad capacity")? {
        capacity @ 1.. => Ok(capacity.unsigned_abs()),
        _ => Err(format!("ERR capacity must be in the range [1, {}]", i64::MAX).into()),
    }
}

/// The options that decide a filter's [`Form`].
#[derive(Default)]
struct FormOptions {
    is_nonscaling: bool,
    expansion: Option<u32>,
    window: Option<Duration>,
}

impl FormOptions {
    /// Reads the first option of `words`, and returns the words after it.
    fn read<'a>(&mut self, words: Words<'a>) -> Result<Words<'a>> {
        match words {
            [option, rest @ ..] if is(option, "nonscaling") => {
                self.is_nonscaling = true;
                Ok(rest)
            }
            [option, rest @ ..] if is(option, "expansion") => {
                let factor: i64 =
                    number(rest.first().ok_or("ERR no expansion")?).ok_or("ERR bad expansion")?;
                let factor = u32::try_from(factor)
                    .ok()
                    .filter(|&factor| factor <= MAX_EXPANSION);
                let out_of_range =
                    || format!("ERR expansion must be in the range [0, {MAX_EXPANSION}]");
                self.expansion = Some(factor.ok_or_else(out_of_range)?);
                Ok(&rest[1..])
            }
            [option, rest @ ..] if is(option, "window") => {
                let seconds = rest
                    .first()
                    .and_then(|word| number(word))
                    .filter(|&seconds| seconds > 0.0);
                let window = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                self.window = Some(window.ok_or("ERR WINDOW needs a number of seconds above 0")?);
                Ok(&rest[1..])
            }
            _ => Err(format!("ERR unknown or incomplete option '{}'", shown(words[0])).into()),
        }
    }

    fn settle(self) -> Result<Form> {
        match (self.window, self.expansion, self.is_nonscaling) {
            (Some(_), Some(1..), _) => Err("ERR a filter with a WINDOW cannot expand".into()),
            (Some(window), ..) => Ok(Form::Window(window)),
            (None, Some(1..), true) => Err("Nonscaling filters cannot expand".into()),
            (None, Some(0), _) | (None, None, true) => Ok(Form::Fixed),
            (None, factor, false) => Ok(factor.map_or(DEFAULT.form, Form::Growing)),
        }
    }
}
