//! Finds the values at some paths. `serde_json` checks the line, and skips what is not wanted.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Cause;

/// Sets each of `values` to the JSON text at its path.
pub(super) fn find<'a>(
    paths: &[String],
    line: &'a str,
    values: &mut [Option<&'a str>],
) -> Result<(), Cause> {
    values.fill(None);
    let search = Search {
        paths,
        prefix: "",
        values,
    };
    let mut parser = serde_json::Deserializer::from_str(line);
    let parsed = search.deserialize(&mut parser).and_then(|()| parser.end());
    parsed.map_err(|error| Cause::BadJson(error.column()))
}

/// Looks for the paths that start with `prefix`, in the value that `prefix` leads to.
struct Search<'s, 'a> {
    paths: &'s [String],
    prefix: &'s str,
    values: &'s mut [Option<&'a str>],
}

/// What to do with one member of an object or array.
#[derive(Clone, Copy)]
enum Step<'s> {
    Skip,
    /// It is the value of this path.
    Take(&'s str),
    /// Paths with this prefix go on inside it.
    Enter(&'s str),
}

impl<'s, 'a> Search<'s, 'a> {
    fn names(&self) -> Names<'s> {
        Names {
            paths: self.paths,
            prefix: self.prefix,
        }
    }

    fn member<'m>(&'m mut self, step: Step<'s>) -> Member<'m, 's, 'a> {
        Member { search: self, step }
    }
}

/// Turns a member's name into the step to take.
#[derive(Clone, Copy)]
struct Names<'s> {
    paths: &'s [String],
    prefix: &'s str,
}

impl<'s> Names<'s> {
    #[inline]
    fn step(self, name: &[u8]) -> Step<'s> {
        let (mut step, end) = (Step::Skip, self.prefix.len() + name.len());
        for path in self.paths {
            // The byte after the name rules out most members, without a comparison of strings.
            let is_whole = path.len() == end;
            if (is_whole || path.as_bytes().get(end) == Some(&b'.'))
                && path.as_bytes()[..end].strip_suffix(name) == Some(self.prefix.as_bytes())
            {
                if is_whole {
                    return Step::Take(path);
                }
                step = Step::Enter(&path[..=end]);
            }
        }
        step
    }
}

impl<'s, 'a> DeserializeSeed<'a> for Names<'s> {
    type Value = Step<'s>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Step<'s>, D::Error> {
        // As bytes, a name may hold half of a surrogate pair.
        parser.deserialize_bytes(self)
    }
}

impl<'s> Visitor<'_> for Names<'s> {
    type Value = Step<'s>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_bytes<E: de::Error>(self, name: &[u8]) -> Result<Step<'s>, E> {
        Ok(self.step(name))
    }
}

/// Takes a step on a member's value.
struct Member<'m, 's, 'a> {
    search: &'m mut Search<'s, 'a>,
    step: Step<'s>,
}

impl<'a> DeserializeSeed<'a> for Member<'_, '_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        let (paths, values) = (self.search.paths, &mut *self.search.values);
        match self.step {
            Step::Skip => parser.deserialize_ignored_any(IgnoredAny).map(drop),
            Step::Enter(prefix) => parser.deserialize_any(Search {
                paths,
                prefix,
                values,
            }),
            Step::Take(taken) => {
                let json: &RawValue = de::Deserialize::deserialize(parser)?;
                for (_, value) in paths.iter().zip(values).filter(|(path, _)| *path == taken) {
                    *value = Some(json.get());
                }
                Ok(())
            }
        }
    }
}

impl<'a> DeserializeSeed<'a> for Search<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

/// A path that runs into anything but an object or an array finds nothing.
impl<'a> Visitor<'a> for Search<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some(step) = members.next_key_seed(self.names())? {
            members.next_value_seed(self.member(step))?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        for number in 0u64.. {
            let step = self.names().step(number.to_string().as_bytes());
            if items.next_element_seed(self.member(step))?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_str<E>(self, _: &str) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
