//! The forms in which one key is added and asked.

use crate::key::{Encoder, Form, Found, Key, KeyTypes, Respelling, Rules};

/// A key in the form that a [`Spelling`](crate::Spelling) chose for it.
pub(super) struct Spelled<'a, K: ?Sized> {
    key: &'a K,
    /// The conversion and the type that it gives, unless the key stays as it is.
    change: Option<(Respelling, KeyTypes)>,
}

impl<K: ?Sized> Copy for Spelled<'_, K> {}

impl<K: ?Sized> Clone for Spelled<'_, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Key + ?Sized> Key for Spelled<'_, K> {
    fn encode(&self, fields: &mut Encoder<'_>) {
        match self.change {
            Some((respelling, _)) => fields.respelled(self.key, respelling),
            None => self.key.encode(fields),
        }
    }

    #[inline]
    fn form(&self) -> Form<'_> {
        match self.change {
            Some(_) => Form::Encoded,
            None => self.key.form(),
        }
    }

    #[inline]
    fn types(&self) -> KeyTypes {
        self.change.map_or(self.key.types(), |(_, types)| types)
    }
}

pub(super) struct Forms<'a, K: ?Sized> {
    /// The form that is added. It is asked too.
    pub(super) first: Spelled<'a, K>,
    others: [Option<Respelling>; 2],
}

impl<'a, K: Key + ?Sized> Forms<'a, K> {
    /// The forms of `key` in a filter that has `rules` and holds the types `held`.
    #[inline(always)]
    pub(super) fn of(key: &'a K, rules: Rules, held: KeyTypes) -> Self {
        let mut forms = Self {
            first: Spelled { key, change: None },
            others: [None; 2],
        };
        let is_plain = match key.form() {
            _ if rules.get().canonical => true,
            Form::Digest(..) => true,
            Form::Word(_) => !(held.text | held.unknown),
            // The filter holds no integers, and a text under 36 bytes cannot spell a UUID.
            Form::Bytes(text) if !(held.integers | held.unknown) && text.len() < 36 => true,
            Form::Bytes(_) if !(held.integers | held.unknown | held.binary) => true,
            Form::Bytes(text) => rules.with_canonical().leaves(text),
            Form::Binary(_) | Form::Encoded => false,
        };
        if !is_plain {
            forms.choose(Encoder::survey(key, rules), held);
        }
        forms
    }

    fn choose(&mut self, found: Found, held: KeyTypes) {
        let to_text = found.has(Found::VALUE).then_some(Respelling::ToText);
        let to_value = found.has(Found::TEXT).then_some(Respelling::ToValue);
        if found.has(Found::RECORD) {
            // Tuples and structs are noted as the unknown type, so a filter without that type holds
            // none.
            if held.unknown {
                self.others = [to_text, to_value];
            }
            return;
        }
        let is_uuid = found.has(Found::UUID);
        let (value_type, holds_value) = match is_uuid {
            true => (KeyTypes::BINARY, held.binary),
            false => (KeyTypes::INTEGERS, held.integers),
        };
        // One key can be noted under two types. A UUID's 16 bytes count as text if they were added
        // as plain bytes, and a text of 16 digits counts as binary if it was added as `Binary`.
        let (change, holds_given, holds_other) = match to_text.or(to_value) {
            None => return,
            Some(to_text @ Respelling::ToText) => {
                let holds_given = holds_value || is_uuid && held.text;
                ((to_text, KeyTypes::TEXT), holds_given, held.text)
            }
            Some(to_value @ Respelling::ToValue) => {
                let holds_given = held.text || !is_uuid && held.binary;
                ((to_value, value_type), holds_given, holds_value)
            }
        };
        if held.unknown || holds_given && holds_other {
            self.others[0] = Some(change.0);
        } else if holds_other {
            self.first.change = Some(change);
        }
    }

    #[inline(always)]
    pub(super) fn is_only_given(&self) -> bool {
        self.first.change.is_none() && self.others == [None; 2]
    }

    /// The forms that are only asked.
    pub(super) fn others(&self) -> impl Iterator<Item = Spelled<'a, K>> + use<'a, K> {
        let key = self.first.key;
        (self.others.into_iter().flatten()).map(move |respelling| Spelled {
            key,
            change: Some((respelling, KeyTypes::UNKNOWN)),
        })
    }
}
