//! The `#[key(...)]` attributes.

use syn::{Attribute, Result};

/// What an attribute stands on. Each place takes at most one option.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Struct,
    Field,
    EnumOrVariant,
}

/// Whether a struct is `transparent`, or a field has `skip`. Any other option is an error, since
/// ignoring it would silently give other keys than were meant.
pub(crate) fn has_option(attributes: &[Attribute], place: Place) -> Result<bool> {
    let mut is_found = false;
    for attribute in attributes.iter().filter(|each| each.path().is_ident("key")) {
        attribute.parse_nested_meta(|option| {
            is_found = match place {
                Place::Struct => option.path.is_ident("transparent"),
                Place::Field => option.path.is_ident("skip"),
                Place::EnumOrVariant => false,
            };
            let expected =
                "expected `#[key(transparent)]` on a struct or `#[key(skip)]` on a field";
            is_found.then_some(()).ok_or_else(|| option.error(expected))
        })?;
    }
    Ok(is_found)
}
