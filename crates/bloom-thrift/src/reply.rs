//! From an outcome to a reply's bytes.

use bloom_core::Stats;
use thrift::protocol::{
    TFieldIdentifier, TListIdentifier, TMessageIdentifier, TMessageType, TOutputProtocol,
    TStructIdentifier, TType,
};
use thrift::{ApplicationError, ApplicationErrorKind, Result};

use crate::Refusal;

/// The ids of the fields of every method's result.
pub(crate) const SUCCESS: i16 = 0;
pub(crate) const FULL: i16 = 1;
pub(crate) const UNAVAILABLE: i16 = 2;

/// The outcome of a call.
pub(crate) enum Reply<'a> {
    Void,
    Answer(bool),
    Answers(Vec<bool>),
    Stats {
        stats: Stats,
        strategy: &'a str,
    },
    /// One of the interface's own exceptions.
    Declared(Refusal),
    /// A `TApplicationException`, which every client raises.
    Failed(ApplicationError),
}

impl Reply<'_> {
    pub(crate) fn failed(kind: ApplicationErrorKind, cause: impl Into<String>) -> Self {
        Self::Failed(ApplicationError::new(kind, cause))
    }

    /// Writes the message that answers `call`.
    pub(crate) fn write(
        &self,
        mut call: TMessageIdentifier,
        out: &mut impl TOutputProtocol,
    ) -> Result<()> {
        call.message_type = match self {
            Self::Failed(_) => TMessageType::Exception,
            _ => TMessageType::Reply,
        };
        out.write_message_begin(&call)?;
        match self {
            Self::Void => write_struct(out, |_| Ok(())),
            Self::Answer(answer) => {
                write_only_field(out, SUCCESS, TType::Bool, |out| out.write_bool(*answer))
            }
            Self::Answers(answers) => write_only_field(out, SUCCESS, TType::List, |out| {
                write_list(out, TType::Bool, answers, |out, &one| out.write_bool(one))
            }),
            Self::Stats { stats, strategy } => {
                write_only_field(out, SUCCESS, TType::Struct, |out| {
                    write_struct(out, |out| write_stats(out, stats, strategy))
                })
            }
            Self::Declared(Refusal::Full(reason)) => write_exception(out, FULL, reason),
            Self::Declared(Refusal::Unavailable(reason)) => {
                write_exception(out, UNAVAILABLE, reason)
            }
            Self::Failed(error) => {
                thrift::Error::write_application_error_to_out_protocol(error, out)
            }
        }?;
        out.write_message_end()
    }
}

fn write_exception(out: &mut impl TOutputProtocol, id: i16, reason: &str) -> Result<()> {
    write_only_field(out, id, TType::Struct, |out| {
        write_only_field(out, 1, TType::String, |out| out.write_string(reason))
    })
}

fn write_stats<P: TOutputProtocol>(out: &mut P, stats: &Stats, strategy: &str) -> Result<()> {
    let count = |out: &mut P, id, count: u64| {
        let count = count.try_into().unwrap_or(i64::MAX);
        write_field(out, id, TType::I64, |out| out.write_i64(count))
    };
    let double =
        |out: &mut P, id, value| write_field(out, id, TType::Double, |out| out.write_double(value));

    count(out, 1, stats.bit_count)?;
    let hash_count = stats.hash_count.cast_signed();
    write_field(out, 2, TType::I32, |out| out.write_i32(hash_count))?;
    count(out, 3, stats.byte_count)?;
    count(out, 4, stats.item_count)?;
    double(out, 5, stats.estimated_distinct)?;
    double(out, 6, stats.estimated_rate)?;
    write_field(out, 7, TType::Bool, |out| out.write_bool(stats.is_full))?;
    if let Some(capacity) = stats.capacity {
        count(out, 8, capacity)?;
    }
    if let Some(rate) = stats.rate {
        double(out, 9, rate)?;
    }
    write_field(out, 10, TType::String, |out| out.write_string(strategy))
}

/// Writes a struct of one field.
pub(crate) fn write_only_field<P: TOutputProtocol>(
    out: &mut P,
    id: i16,
    field_type: TType,
    write_value: impl FnOnce(&mut P) -> Result<()>,
) -> Result<()> {
    write_struct(out, |out| write_field(out, id, field_type, write_value))
}

pub(crate) fn write_list<P: TOutputProtocol, T>(
    out: &mut P,
    item_type: TType,
    items: &[T],
    write_item: impl Fn(&mut P, &T) -> Result<()>,
) -> Result<()> {
    let count = items.len().try_into().map_err(|_| "the list is too long")?;
    out.write_list_begin(&TListIdentifier::new(item_type, count))?;
    items.iter().try_for_each(|item| write_item(out, item))?;
    out.write_list_end()
}

// Neither protocol sends the names of structs and fields.

fn write_struct<P: TOutputProtocol>(
    out: &mut P,
    write_fields: impl FnOnce(&mut P) -> Result<()>,
) -> Result<()> {
    out.write_struct_begin(&TStructIdentifier::new(""))?;
    write_fields(out)?;
    out.write_field_stop()?;
    out.write_struct_end()
}

fn write_field<P: TOutputProtocol>(
    out: &mut P,
    id: i16,
    field_type: TType,
    write_value: impl FnOnce(&mut P) -> Result<()>,
) -> Result<()> {
    out.write_field_begin(&TFieldIdentifier::new("", field_type, id))?;
    write_value(out)?;
    out.write_field_end()
}
