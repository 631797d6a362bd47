//! Lookups and inserts in a served filter. Keys are hashed here, so they can be of any type.

use std::collections::HashMap;
use std::str::FromStr;

use bloom_core::file::Header;
use bloom_core::{Digest, Digester, HashStrategy, Identity, Key, KeyTypes, Stats};

use super::{BloomServer, Effect};
use crate::error::{Error, Result};
use crate::net::parse;

/// The most digests that the server takes in one command.
const MAX_DIGESTS: usize = 1 << 20;

/// A filter of a [`BloomServer`].
///
/// # Errors
///
/// Any call fails with [`Error::NotFound`] once the filter is gone, and with [`Error::Superseded`] if
/// one that hashes keys in another way has replaced it.
pub struct ServedFilter<S> {
    server: BloomServer,
    header: Header,
    /// The server's token for how the filter hashes keys, which each command must give back.
    tag: Vec<u8>,
    digester: Digester<S>,
}

impl BloomServer {
    /// Opens the filter that the address names, with the strategy that `choose` gives for its own.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`] if there is no such filter, or the error of `choose`.
    pub fn open_with<S: HashStrategy, E: From<Error>>(
        &self,
        choose: impl FnOnce(&Identity) -> std::result::Result<S, E>,
    ) -> std::result::Result<ServedFilter<S>, E> {
        let (header, tag): (Vec<u8>, _) =
            self.call(&self.about_filter("BF.HEADER"), Effect::Reads)?;
        let header =
            Header::from_bytes(&header).map_err(|error| Error::Unreadable(error.to_string()))?;
        let strategy = choose(header.identity())?;
        (header.identity().ensure_same(&Identity::of(&strategy))).map_err(Error::from)?;
        Ok(ServedFilter {
            server: self.clone(),
            digester: Digester::new(strategy, header.config().rules()),
            header,
            tag,
        })
    }
}

impl<S: HashStrategy> ServedFilter<S> {
    /// The filter's settings, as they were when it was opened.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The strategy and key rules, which turn keys into digests.
    pub fn digester(&self) -> &Digester<S> {
        &self.digester
    }

    /// Sets `answers[i]` to whether `keys[i]` may be present.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn contains_many<K: Key>(&self, keys: &[K], answers: &mut [bool]) -> Result<()> {
        self.send(keys, answers, Effect::Reads)
    }

    /// Adds every key durably, and sets `was_new[i]` to whether `keys[i]` was certainly not there.
    ///
    /// # Errors
    ///
    /// [`Error::Refused`] if the keys do not fit. Each 1,048,576 of them get in together or not at all.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(&self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        self.send(keys, was_new, Effect::Changes)
    }

    fn send<K: Key>(&self, keys: &[K], answers: &mut [bool], effect: Effect) -> Result<()> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        for (keys, answers) in keys
            .chunks(MAX_DIGESTS)
            .zip(answers.chunks_mut(MAX_DIGESTS))
        {
            let mut digests = vec![Digest::default(); keys.len()];
            self.digester.digest_many(keys, &mut digests);
            let words = Vec::from_iter(digests.iter().map(|digest| digest.to_bits().to_le_bytes()));
            let command = match effect {
                Effect::Reads => self.server.about_filter("BF.DEXISTS").arg(&self.tag).take(),
                Effect::Changes => {
                    let mut command = self.server.about_filter("BF.DADD");
                    command
                        .arg(&self.tag)
                        .arg(KeyTypes::of(keys).to_bits())
                        .take()
                }
            };
            let flags: Vec<u8> = self
                .server
                .call({ command }.arg(words.as_flattened()), effect)?;
            if flags.len() != answers.len() {
                return Err(Error::unexpected_reply());
            }
            (answers.iter_mut().zip(flags)).for_each(|(answer, flag)| *answer = flag != 0);
        }
        Ok(())
    }

    /// The filter's size and state. The server reads every bit for this.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn stats(&self) -> Result<Stats> {
        let (command, server) = (self.server.about_filter("BF.STATS"), &self.server);
        let reply =
            server.exchange(&mut server.connect_for_transfer()?, &command, Effect::Reads)?;
        stats_of(&parse(reply)?).ok_or_else(Error::unexpected_reply)
    }
}

fn stats_of(fields: &HashMap<String, Option<String>>) -> Option<Stats> {
    fn field<T: FromStr>(fields: &HashMap<String, Option<String>>, name: &str) -> Option<T> {
        fields.get(name)?.as_ref()?.parse().ok()
    }
    let mut stats = Stats::default();
    stats.bit_count = field(fields, "bit_count")?;
    stats.set_bit_count = field(fields, "set_bit_count")?;
    stats.hash_count = field(fields, "hash_count")?;
    stats.byte_count = field(fields, "byte_count")?;
    stats.capacity = field(fields, "capacity");
    stats.rate = field(fields, "rate");
    stats.item_count = field(fields, "item_count")?;
    stats.estimated_distinct = field(fields, "estimated_distinct")?;
    stats.estimated_rate = field(fields, "estimated_rate")?;
    stats.is_full = field(fields, "is_full")?;
    stats.grows = field(fields, "grows")?;
    Some(stats)
}
