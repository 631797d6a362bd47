//! The commands for a client that hashes keys itself, as the `bloom` command does for records.
//!
//! `BF.HEADER` says how to hash, and gives a tag that stands for that. The commands that take digests
//! take the tag too, so digests never reach a filter that hashes differently. Unlike RedisBloom's
//! commands, all of these fail on a missing name.

use bloom_core::{Digest, Identity, KeySource, KeyTypes};
use bloom_store::{Catalog, Denial, LiveFilter, Request};

use super::words::{Words, filter_named, number};
use crate::client::Client;
use crate::limits::ARGUMENTS;
use crate::reply::{Replies, Result};

pub(super) fn header(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let filter = filter_named(client.service.store()?.catalog(), words[0])?;
    let header = filter.header();
    client.replies.array(2);
    client.replies.bulk(header.to_bytes());
    let tag = [&[header.key_types().to_bits()], hashing(&filter).as_bytes()].concat();
    client.replies.bulk(tag);
    Ok(())
}

pub(super) fn stats(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let stats = filter_named(client.service.store()?.catalog(), words[0])?.stats();
    let text = |value: &dyn ToString| Some(value.to_string());
    let fields = [
        ("bit_count", text(&stats.bit_count)),
        ("set_bit_count", text(&stats.set_bit_count)),
        ("hash_count", text(&stats.hash_count)),
        ("byte_count", text(&stats.byte_count)),
        (
            "capacity",
            stats.capacity.and_then(|capacity| text(&capacity)),
        ),
        ("rate", stats.rate.and_then(|rate| text(&rate))),
        ("item_count", text(&stats.item_count)),
        ("estimated_distinct", text(&stats.estimated_distinct)),
        ("estimated_rate", text(&stats.estimated_rate)),
        ("is_full", text(&stats.is_full)),
        ("grows", text(&stats.grows)),
    ];
    let replies = &mut client.replies;
    replies.map(fields.len());
    for (name, value) in fields {
        replies.bulk(name);
        match value {
            Some(value) => replies.bulk(value),
            None => replies.null(),
        }
    }
    Ok(())
}

pub(super) fn exists(catalog: &Catalog, words: Words<'_>, replies: &mut Replies) -> Result {
    let filter = filter_named(catalog, words[0])?;
    let told = told_types(&filter, words[1]).ok_or(Denial::Changed)?;
    // A client asks for a key only in the forms that it was told of. Text is what it starts from.
    let mut asked = told;
    asked.text = true;
    if !filter.digester().rules().canonical && asked.with(filter.key_types()) != asked {
        return Err(Denial::Changed.into());
    }
    replies.flags(&filter.contains_each(&digests(words[2])?));
    Ok(())
}

pub(super) fn add(words: Words<'_>) -> Result<Request> {
    let tag = words[1].to_vec();
    Ok(Request::AddDigests {
        name: words[0].into(),
        types: KeyTypes::from_bits(number(words[2]).ok_or("ERR bad key types")?),
        digests: digests(words[3])?,
        only_if: Box::new(move |filter| told_types(filter, &tag).is_some()),
    })
}

pub(super) fn set_source(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let source = KeySource::from_bytes(words[1]).ok_or("ERR bad key source")?;
    (client.service.store()?).set_source(words[0].into(), source)?;
    client.replies.ok();
    Ok(())
}

/// The settings that decide which digests a client makes of its keys. The size is not one of them.
fn hashing(filter: &LiveFilter) -> String {
    let digester = filter.digester();
    let (identity, rules) = (Identity::of(digester.strategy()), digester.rules());
    format!("{identity:?} {rules:?} {:?}", digester.source())
}

/// The types of key that the filter held when `tag` was given out, unless the tag is another filter's.
fn told_types(filter: &LiveFilter, tag: &[u8]) -> Option<KeyTypes> {
    let (&bits, settings) = tag.split_first()?;
    let (told, held) = (KeyTypes::from_bits(bits), filter.key_types());
    // Types decide how keys are spelled only without the canonical rule. A filter never loses one.
    let is_spelled_alike = filter.digester().rules().canonical || held.with(told) == held;
    (is_spelled_alike && settings == hashing(filter).as_bytes()).then_some(told)
}

fn digests(word: &[u8]) -> Result<Vec<Digest>> {
    match word.as_chunks() {
        (words, []) if words.len() <= ARGUMENTS => {
            let digest = |&word| Digest::from_bits(u64::from_le_bytes(word));
            Ok(words.iter().map(digest).collect())
        }
        _ => Err(format!("ERR expected at most {ARGUMENTS} digests, of 8 bytes each").into()),
    }
}
