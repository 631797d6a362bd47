//! The changes that a log records, as `docs/log-format.md` specifies them.

use std::borrow::Cow;
use std::time::Duration;

use bloom_core::{Digest, KeyTypes};

use crate::recipe::Edition;
use crate::words::{Fields, PutWords, Word};
use crate::{Form, Recipe};

const UNTYPED_ADD: u64 = 1;
const CREATE_2: u64 = 2;
const PUT: u64 = 3;
const DELETE: u64 = 4;
const RENAME: u64 = 5;
const EXPIRE: u64 = 6;
const ADD: u64 = 7;
const CREATE_3: u64 = 8;
const ATTACH: u64 = 9;

const FIXED: u64 = 0;
const GROWING: u64 = 1;
const WINDOW: u64 = 2;

/// A change to the filter `name`. Only admitted changes are logged, so replay refuses none.
pub(crate) struct Change<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) action: Action<'a>,
}

pub(crate) enum Action<'a> {
    Add {
        /// When, in Unix milliseconds.
        time: u64,
        types: KeyTypes,
        digests: Cow<'a, [Digest]>,
        /// Keys that seemed present and were not inserted. Some may have been false positives, and
        /// another release may size a new filter differently. So replay inserts any that are absent.
        repeats: Cow<'a, [Digest]>,
    },
    Create {
        recipe: Recipe,
        edition: Edition,
        strategy: &'a str,
        seed: u64,
    },
    /// Makes or replaces the filter from the bytes of its file, and clears its deadline. It comes
    /// only from logs of version 2.
    Put(&'a [u8]),
    /// Like `Put`, from the attachment with this id.
    Attach(u64),
    Delete,
    Rename {
        to: &'a [u8],
    },
    Expire {
        deadline: Option<u64>,
    },
}

impl<'a> Change<'a> {
    /// The names that the change affects.
    pub(crate) fn names(&self) -> [&'a [u8]; 2] {
        match self.action {
            Action::Rename { to: other } => [self.name, other],
            _ => [self.name; 2],
        }
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        out.put_bytes(self.name);
        match &self.action {
            Action::Add {
                time,
                types,
                digests,
                repeats,
            } => {
                out.put(ADD);
                out.put(types.to_bits().into());
                out.put(*time);
                out.put_digests(digests);
                out.put_digests(repeats);
            }
            Action::Create {
                recipe,
                edition,
                strategy,
                seed,
            } => {
                let (form, parameter) = match recipe.form {
                    Form::Fixed => (FIXED, 0),
                    Form::Growing(factor) => (GROWING, factor.into()),
                    Form::Window(window) => (WINDOW, window.as_nanos() as u64),
                };
                for word in [
                    match edition {
                        Edition::Log2 => CREATE_2,
                        Edition::Log3 => CREATE_3,
                    },
                    recipe.capacity,
                    recipe.rate.to_bits(),
                    form,
                    parameter,
                    *seed,
                ] {
                    out.put(word);
                }
                out.put_bytes(strategy.as_bytes());
            }
            Action::Put(file) => {
                out.put(PUT);
                out.put_bytes(file);
            }
            Action::Attach(id) => {
                out.put(ATTACH);
                out.put(*id);
            }
            Action::Delete => out.put(DELETE),
            Action::Rename { to } => {
                out.put(RENAME);
                out.put_bytes(to);
            }
            Action::Expire { deadline } => {
                out.put(EXPIRE);
                out.put(deadline.unwrap_or(0));
            }
        }
    }

    /// The changes in a record's body, or `None` if it is malformed.
    pub(crate) fn decode_all(body: &'a [Word]) -> Option<Vec<Self>> {
        let (mut fields, mut changes) = (Fields(body), Vec::new());
        while !fields.is_empty() {
            let name = fields.bytes()?;
            changes.push(Self {
                name,
                action: Action::decode(&mut fields)?,
            });
        }
        Some(changes)
    }
}

impl<'a> Action<'a> {
    fn decode(fields: &mut Fields<'a>) -> Option<Self> {
        Some(match fields.number()? {
            action @ (UNTYPED_ADD | ADD) => Self::Add {
                types: match action {
                    ADD => KeyTypes::from_bits(fields.number()?.try_into().ok()?),
                    _ => KeyTypes::UNKNOWN,
                },
                time: fields.number()?,
                digests: fields.digests()?.into(),
                repeats: fields.digests()?.into(),
            },
            action @ (CREATE_2 | CREATE_3) => Self::Create {
                edition: match action {
                    CREATE_2 => Edition::Log2,
                    _ => Edition::Log3,
                },
                recipe: Recipe {
                    capacity: fields.number()?,
                    rate: f64::from_bits(fields.number()?),
                    form: match (fields.number()?, fields.number()?) {
                        (FIXED, 0) => Form::Fixed,
                        (GROWING, factor) => Form::Growing(factor.try_into().ok()?),
                        (WINDOW, nanos) => Form::Window(Duration::from_nanos(nanos)),
                        _ => return None,
                    },
                },
                seed: fields.number()?,
                strategy: fields.text()?,
            },
            PUT => Self::Put(fields.bytes()?),
            ATTACH => Self::Attach(fields.number()?),
            DELETE => Self::Delete,
            RENAME => Self::Rename {
                to: fields.bytes()?,
            },
            EXPIRE => Self::Expire {
                deadline: fields.optional()?,
            },
            _ => return None,
        })
    }
}
