//! The code that the derive writes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Member, Result};

use crate::attributes::{Place, has_option};
use crate::bounds::with_key_bounds;

pub(crate) fn key_impl(input: &DeriveInput) -> Result<TokenStream> {
    let shapes = shapes(input)?;
    let fields = shapes.iter().flat_map(|shape| &shape.fields);
    let generics = with_key_bounds(&input.generics, fields.map(|&(_, field)| field));
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let name = &input.ident;
    let encoder = Ident::new("__encoder", Span::mixed_site());
    let place = match input.data {
        Data::Struct(_) => Place::Struct,
        _ => Place::EnumOrVariant,
    };
    let methods = if has_option(&input.attrs, place)? {
        shapes[0].transparent_methods(name, &encoder)?
    } else {
        let arms = shapes.iter().map(|shape| shape.match_arm(&encoder));
        quote! {
            #[inline(always)]
            fn encode(&self, #encoder: &mut ::bloom_core::Encoder<'_>) {
                match *self {
                    #(#arms)*
                }
            }
        }
    };
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::bloom_core::Key for #name #arguments #where_clause {
            #methods
        }
    })
}

/// A struct, or one variant of an enum.
struct Shape<'a> {
    variant: Option<&'a Ident>,
    /// Those that are not skipped.
    fields: Vec<(Member, &'a Field)>,
    /// Fields of a packed struct may be unaligned, so they are copied rather than borrowed.
    is_packed: bool,
}

fn shapes(input: &DeriveInput) -> Result<Vec<Shape<'_>>> {
    let is_packed = is_packed(input);
    let shape = |variant, fields| {
        Ok(Shape {
            variant,
            fields: kept(fields)?,
            is_packed,
        })
    };
    match &input.data {
        Data::Struct(data) => Ok(vec![shape(None, &data.fields)?]),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                has_option(&variant.attrs, Place::EnumOrVariant)?;
                shape(Some(&variant.ident), &variant.fields)
            })
            .collect(),
        Data::Union(data) => Err(Error::new_spanned(
            data.union_token,
            "`Key` cannot be derived for a union, which does not know which field it holds; \
             use an enum, or implement `Key` by hand",
        )),
    }
}

fn kept(fields: &Fields) -> Result<Vec<(Member, &Field)>> {
    let mut kept = Vec::new();
    for (member, field) in fields.members().zip(fields) {
        if !has_option(&field.attrs, Place::Field)? {
            kept.push((member, field));
        }
    }
    Ok(kept)
}

fn is_packed(input: &DeriveInput) -> bool {
    let lists = input
        .attrs
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok());
    lists
        .filter(|list| list.path.is_ident("repr"))
        .flat_map(|list| list.tokens.clone())
        .any(|token| token.to_string() == "packed")
}

/// The field's type as a key. The span points the error for a type that is no key at that type.
fn as_key(field: &Field) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as ::bloom_core::Key>)
}

impl Shape<'_> {
    fn match_arm(&self, encoder: &Ident) -> TokenStream {
        let path = self
            .variant
            .map_or(quote!(Self), |variant| quote!(Self::#variant));
        let name = self
            .variant
            .map(|variant| variant.unraw().to_string())
            .into_iter();
        let members = self.fields.iter().map(|(member, _)| member);
        let types = self.fields.iter().map(|(_, field)| as_key(field));
        let bindings: Vec<_> = (0..self.fields.len())
            .map(|index| format_ident!("__field_{index}", span = Span::mixed_site()))
            .collect();
        let (mode, borrow) = match self.is_packed {
            true => (quote!(), quote!(&)),
            false => (quote!(ref), quote!()),
        };
        quote! {
            #path { #(#members: #mode #bindings,)* .. } => #encoder.record(#[inline(always)] |#encoder| {
                #(::bloom_core::Key::encode(#name, #encoder);)*
                #(#types::encode(#borrow #bindings, #encoder);)*
            }),
        }
    }

    fn transparent_methods(&self, name: &Ident, encoder: &Ident) -> Result<TokenStream> {
        let ([(member, field)], false) = (&self.fields[..], self.is_packed) else {
            return Err(Error::new_spanned(
                name,
                "`#[key(transparent)]` needs a struct that is not packed and has exactly one \
                 field without `#[key(skip)]`",
            ));
        };
        let inner = as_key(field);
        Ok(quote! {
            #[inline]
            fn encode(&self, #encoder: &mut ::bloom_core::Encoder<'_>) {
                #inner::encode(&self.#member, #encoder);
            }

            #[inline]
            fn form(&self) -> ::bloom_core::Form<'_> {
                #inner::form(&self.#member)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    fn refusal(item: &str) -> String {
        let input = syn::parse_str(item).unwrap();
        super::key_impl(&input).unwrap_err().to_string()
    }

    #[test]
    fn a_union_is_refused_with_the_reason() {
        assert!(refusal("union Bits { word: u32 }").contains("cannot be derived for a union"));
    }

    #[test]
    fn transparent_needs_one_field_to_stand_for() {
        for item in [
            "struct Id;",
            "struct Id(u8, u8);",
            "struct Id(#[key(skip)] u8);",
            "#[repr(packed)] struct Id(u8);",
        ] {
            assert!(refusal(&format!("#[key(transparent)] {item}")).contains("exactly one field"));
        }
    }

    #[test]
    fn an_unknown_or_misplaced_option_is_refused() {
        for item in [
            "#[key(skip)] struct Id(u8);",
            "struct Id(#[key(transparent)] u8);",
            "struct Id(#[key(skip, other)] u8);",
            "#[key(transparent)] enum Id { One(u8) }",
            "enum Id { #[key(skip)] One }",
        ] {
            assert!(
                refusal(item).contains("`#[key(skip)]` on a field"),
                "{item}"
            );
        }
    }
}
