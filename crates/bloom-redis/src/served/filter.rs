//! Lookups and inserts in a served filter. Keys are hashed here, so they can be of any type.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Mutex;

use bloom_core::file::Header;
use bloom_core::{Digest, Digester, HashStrategy, Identity, Key, KeySource, KeyTypes, Stats};

use super::{BloomServer, Effect};
use crate::error::{Error, Result};
use crate::filter::ensure_same_digests;
use crate::net::parse;

/// A filter of a [`BloomServer`].
///
/// # Errors
///
/// Any call fails with [`Error::NotFound`] once the filter is gone. It fails with
/// [`Error::Superseded`] if another client has since changed how keys must be given to the filter.
pub struct ServedFilter<S> {
    server: BloomServer,
    header: Header,
    digester: Digester<S>,
    known: Mutex<Known>,
}

/// What this client knows of the filter's keys.
struct Known {
    /// The server's token for the filter's hash, key rules and types of key. Each command gives it back.
    tag: Vec<u8>,
    /// The types that the filter had when it was opened, and those that this client has added.
    types: KeyTypes,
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
        let (header, tag) = self.header()?;
        let strategy = choose(header.identity())?;
        (header.identity().ensure_same(&Identity::of(&strategy))).map_err(Error::from)?;
        let types = header.key_types();
        Ok(ServedFilter {
            server: self.clone(),
            digester: Digester::new(strategy, header.config().rules()),
            header,
            known: Mutex::new(Known { tag, types }),
        })
    }

    fn header(&self) -> Result<(Header, Vec<u8>)> {
        let (bytes, tag): (Vec<u8>, _) =
            self.call(&self.about_filter("BF.HEADER"), Effect::Reads)?;
        let header = Header::from_bytes(&bytes);
        Ok((
            header.map_err(|error| Error::Unreadable(error.to_string()))?,
            tag,
        ))
    }
}

impl<S: HashStrategy> ServedFilter<S> {
    /// The most keys that the server takes in one command.
    pub const MAX_BATCH: usize = 1 << 20;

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
    /// [`Error::Refused`] if the keys do not fit. Up to [`MAX_BATCH`](Self::MAX_BATCH) of them get in
    /// together or not at all.
    ///
    /// # Panics
    ///
    /// If the slices differ in length.
    pub fn insert_many_new<K: Key>(&self, keys: &[K], was_new: &mut [bool]) -> Result<()> {
        self.send(keys, was_new, Effect::Changes)
    }

    /// Records how the keys are chosen, if the filter is still empty.
    ///
    /// # Errors
    ///
    /// [`Error::Filter`] if another client has meanwhile added keys that were chosen in another way.
    pub fn set_source(&mut self, source: KeySource) -> Result<()> {
        let mut command = self.server.about_filter("BF.SOURCE");
        command.arg(source.to_bytes());
        let mut connection = self.server.connect_for_transfer()?;
        (self.server).exchange(&mut connection, &command, Effect::Changes)?;
        let (header, tag) = self.server.header()?;
        ensure_same_digests(&self.digester, source, &header)?;
        let types = header.key_types();
        (self.header, self.known) = (header, Mutex::new(Known { tag, types }));
        Ok(())
    }

    fn send<K: Key>(&self, keys: &[K], answers: &mut [bool], effect: Effect) -> Result<()> {
        assert_eq!(keys.len(), answers.len(), "one answer for each key");
        for (keys, answers) in keys
            .chunks(Self::MAX_BATCH)
            .zip(answers.chunks_mut(Self::MAX_BATCH))
        {
            let mut digests = vec![Digest::default(); keys.len()];
            self.digester.digest_many(keys, &mut digests);
            let words = Vec::from_iter(digests.iter().map(|digest| digest.to_bits().to_le_bytes()));
            let added = (effect == Effect::Changes).then(|| KeyTypes::of(keys));
            let flags = match self.send_once(words.as_flattened(), added) {
                Err(Error::Superseded(_)) if self.renew_tag()? => {
                    self.send_once(words.as_flattened(), added)
                }
                outcome => outcome,
            }?;
            if flags.len() != answers.len() {
                return Err(Error::unexpected_reply());
            }
            (answers.iter_mut().zip(flags)).for_each(|(answer, flag)| *answer = flag != 0);
        }
        Ok(())
    }

    /// Adds the digests if their types are given, and otherwise looks them up.
    fn send_once(&self, digests: &[u8], added: Option<KeyTypes>) -> Result<Vec<u8>> {
        let (name, effect) = match added {
            Some(_) => ("BF.DADD", Effect::Changes),
            None => ("BF.DEXISTS", Effect::Reads),
        };
        let mut command = self.server.about_filter(name);
        {
            let mut known = self.known.lock().unwrap();
            known.types = known.types.with(added.unwrap_or_default());
            command.arg(&known.tag).arg(added.map(KeyTypes::to_bits));
        }
        self.server.call(command.arg(digests), effect)
    }

    /// Takes the filter's new tag, if only this client's own keys have changed it.
    fn renew_tag(&self) -> Result<bool> {
        let (now, tag) = self.server.header()?;
        let (old, new) = (self.header.config(), now.config());
        let mut known = self.known.lock().unwrap();
        let is_same = (now.identity(), new.rules(), new.source())
            == (self.header.identity(), old.rules(), old.source())
            && known.types.with(now.key_types()) == known.types;
        if is_same {
            known.tag = tag;
        }
        Ok(is_same)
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
