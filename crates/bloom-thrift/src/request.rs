//! From a call's bytes to a method and its digests.

use std::io::Read;

use bloom_core::{Digested, Digester, Key, KeySource, KeyTypes, Spelling};
use bloom_strategies::AnyStrategy;
use thrift::protocol::{TBinaryInputProtocol, TCompactInputProtocol, TInputProtocol, TType};
use thrift::{ProtocolErrorKind, Result, new_protocol_error};

use crate::Store;
use crate::inbox::Inbox;
use crate::limits::{BATCH_KEYS, KEY_BYTES, NESTING};

/// A method of `bloom.thrift`.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    Keyed(Verb, KeyType, Form),
    Stats,
}

#[derive(Clone, Copy)]
pub(crate) enum Verb {
    Add,
    Contains,
}

#[derive(Clone, Copy)]
pub(crate) enum KeyType {
    Bytes,
    Integer,
    Person,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// `add` and `contain`, which declare no exceptions.
    Original,
    Single,
    Batch,
}

impl Method {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let (verb, noun) = match name {
            "stats" => return Some(Self::Stats),
            "add" => return Some(Self::Keyed(Verb::Add, KeyType::Person, Form::Original)),
            "contain" => return Some(Self::Keyed(Verb::Contains, KeyType::Person, Form::Original)),
            _ => match name.strip_prefix("contains") {
                Some(noun) => (Verb::Contains, noun),
                None => (Verb::Add, name.strip_prefix("add")?),
            },
        };
        let (key_type, form) = match noun {
            "String" | "Binary" => (KeyType::Bytes, Form::Single),
            "Strings" | "Binaries" => (KeyType::Bytes, Form::Batch),
            "Integer" => (KeyType::Integer, Form::Single),
            "Integers" => (KeyType::Integer, Form::Batch),
            "Person" => (KeyType::Person, Form::Single),
            "Persons" => (KeyType::Person, Form::Batch),
            _ => return None,
        };
        Some(Self::Keyed(verb, key_type, form))
    }
}

impl KeyType {
    /// How keys of this type count as chosen. Persons may share a filter with other keys, so their
    /// number of fields is left open.
    pub(crate) fn source(self) -> KeySource {
        match self {
            Self::Bytes | Self::Integer => KeySource::lines(),
            Self::Person => KeySource::records(0),
        }
    }

    fn on_the_wire(self) -> TType {
        match self {
            Self::Bytes => TType::String,
            Self::Integer => TType::I64,
            Self::Person => TType::Struct,
        }
    }
}

/// A protocol that can read a string's length and leave its bytes in the transport.
pub(crate) trait Protocol: TInputProtocol {
    fn read_length(&mut self) -> Result<u32>;
}

impl<R: Read> Protocol for TBinaryInputProtocol<R> {
    #[inline]
    fn read_length(&mut self) -> Result<u32> {
        Ok(self.read_i32()?.cast_unsigned())
    }
}

impl<R: Read> Protocol for TCompactInputProtocol<R> {
    /// A length is a bare varint, so this undoes the zigzag decoding of `read_i32`.
    #[inline]
    fn read_length(&mut self) -> Result<u32> {
        let decoded = self.read_i32()?;
        Ok(((decoded << 1) ^ (decoded >> 31)).cast_unsigned())
    }
}

/// Hashes each key of a call as it arrives.
struct Keys<'a> {
    digester: &'a Digester<AnyStrategy>,
    /// The types of key that the filter holds.
    held: KeyTypes,
    verb: Verb,
    digested: Digested,
}

impl Keys<'_> {
    #[inline(always)]
    fn push<K: Key + ?Sized>(&mut self, key: &K) {
        let (all, given) = (&mut self.digested, KeyTypes::of(&[key]));
        // A Thrift client chooses its key's type, and the library must find the key by that type.
        // So an add is spelled for the filter as it will be, which never converts the key.
        let held = match self.verb {
            Verb::Add => self.held.with(given),
            Verb::Contains => self.held,
        };
        let spelling = Spelling::new(self.digester.rules(), held);
        if spelling.keeps(key) {
            all.digests.push(self.digester.digest(key));
            all.types = all.types.with(given);
        } else {
            let (one, place) = (
                spelling.digest_many(self.digester, &[key]),
                all.digests.len(),
            );
            all.digests.extend(one.digests);
            all.others
                .extend(one.others.iter().map(|&(_, other)| (place, other)));
            all.types = all.types.with(one.types);
        }
    }
}

/// Reads the arguments of one call. `protocol` reads from `inbox`.
pub(crate) struct Arguments<'a, P, R> {
    protocol: P,
    inbox: &'a Inbox<R>,
    keys: Keys<'a>,
    /// The text fields of a `Person`, which may come in any order.
    texts: [Vec<u8>; 3],
}

impl<'a, P: Protocol, R: Read> Arguments<'a, P, R> {
    pub(crate) fn new(protocol: P, inbox: &'a Inbox<R>, store: &'a dyn Store) -> Self {
        let keys = Keys {
            digester: store.digester(),
            held: store.key_types(),
            verb: Verb::Contains,
            digested: Digested::default(),
        };
        Self {
            protocol,
            inbox,
            keys,
            texts: Default::default(),
        }
    }

    /// The digests of the keys that `method` takes, or `None` if the call holds no such argument.
    pub(crate) fn read(mut self, method: Option<Method>) -> Result<Option<Digested>> {
        let mut digests = None;
        self.read_struct(|this, id, found| {
            let (1, Some(Method::Keyed(verb, key_type, form))) = (id, method) else {
                return this.skip(found);
            };
            this.keys.verb = verb;
            if form == Form::Batch {
                expect_type("the argument", TType::List, found)?;
                this.read_batch(key_type)?;
            } else {
                expect_type("the argument", key_type.on_the_wire(), found)?;
                this.read_key(key_type)?;
            }
            digests = Some(std::mem::take(&mut this.keys.digested));
            Ok(())
        })?;
        self.protocol.read_message_end()?;
        Ok(digests)
    }

    fn read_batch(&mut self, key_type: KeyType) -> Result<()> {
        let list = self.protocol.read_list_begin()?;
        let count = list.size as usize;
        if count > BATCH_KEYS {
            return Err(new_protocol_error(
                ProtocolErrorKind::SizeLimit,
                format!("a batch of {count} keys is past the limit of {BATCH_KEYS}"),
            ));
        }
        if count > 0 {
            expect_type("each key", key_type.on_the_wire(), list.element_type)?;
        }
        self.keys.digested.digests.reserve(count);
        for _ in 0..count {
            self.read_key(key_type)?;
        }
        self.protocol.read_list_end()
    }

    #[inline(always)]
    fn read_key(&mut self, key_type: KeyType) -> Result<()> {
        match key_type {
            KeyType::Bytes => {
                let length = self.read_key_length()?;
                self.inbox.lend(length, |key| self.keys.push(key))?;
            }
            KeyType::Integer => self.keys.push(&self.protocol.read_i64()?),
            KeyType::Person => self.read_person()?,
        }
        Ok(())
    }

    fn read_person(&mut self) -> Result<()> {
        let mut age = 0;
        self.texts.iter_mut().for_each(Vec::clear);
        self.read_struct(|this, id, found| match id {
            1 => this.read_text("firstName", 0, found),
            2 => this.read_text("lastName", 1, found),
            3 => {
                expect_type("age", TType::I32, found)?;
                age = this.protocol.read_i32()?;
                Ok(())
            }
            4 => this.read_text("email", 2, found),
            _ => this.skip(found),
        })?;
        let [first_name, last_name, email] = &self.texts;
        self.keys.push(&(first_name, last_name, age, email));
        Ok(())
    }

    fn read_text(&mut self, name: &str, slot: usize, found: TType) -> Result<()> {
        expect_type(name, TType::String, found)?;
        let length = self.read_key_length()?;
        let text = &mut self.texts[slot];
        Ok(self.inbox.lend(length, |bytes| bytes.clone_into(text))?)
    }

    #[inline(always)]
    fn read_key_length(&mut self) -> Result<usize> {
        match self.protocol.read_length()? as usize {
            length @ ..=KEY_BYTES => Ok(length),
            length => Err(new_protocol_error(
                ProtocolErrorKind::SizeLimit,
                format!("a key of {length} bytes is past the limit of {KEY_BYTES}"),
            )),
        }
    }

    /// Has `read_field` read the value of each field, given its id and type.
    fn read_struct(
        &mut self,
        mut read_field: impl FnMut(&mut Self, i16, TType) -> Result<()>,
    ) -> Result<()> {
        self.protocol.read_struct_begin()?;
        loop {
            let field = self.protocol.read_field_begin()?;
            if field.field_type == TType::Stop {
                return self.protocol.read_struct_end();
            }
            read_field(self, field.id.unwrap_or_default(), field.field_type)?;
            self.protocol.read_field_end()?;
        }
    }

    fn skip(&mut self, found: TType) -> Result<()> {
        match self.protocol.skip_till_depth(found, NESTING) {
            Err(thrift::Error::Protocol(error)) if error.kind == ProtocolErrorKind::DepthLimit => {
                let cause = format!("a field's nesting is past the limit of {NESTING} levels");
                Err(new_protocol_error(error.kind, cause))
            }
            result => result,
        }
    }
}

/// Thrift's habit is to skip a field of another type. In a key, that would make different keys equal.
fn expect_type(what: &str, expected: TType, found: TType) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let cause = format!("{what} must be of type {expected}, not {found}");
    Err(new_protocol_error(ProtocolErrorKind::InvalidData, cause))
}
