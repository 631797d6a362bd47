//! The code that the derive writes.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Result};

use crate::bounds::with_key_bounds;

pub(crate) fn key_impl(input: &DeriveInput) -> Result<TokenStream> {
    let shapes = shapes(input)?;
    let generics = with_key_bounds(
        &input.generics,
        shapes.iter().flat_map(|shape| shape.fields),
    );
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let name = &input.ident;
    let encoder = Ident::new("__encoder", Span::mixed_site());
    let arms = shapes.iter().map(|shape| shape.match_arm(&encoder));
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::bloom_core::Key for #name #arguments #where_clause {
            #[inline]
            fn encode(&self, #encoder: &mut ::bloom_core::Encoder<'_>) {
                match *self {
                    #(#arms)*
                }
            }
        }
    })
}

/// A struct, or one variant of an enum.
struct Shape<'a> {
    variant: Option<&'a Ident>,
    fields: &'a Fields,
    /// Fields of a packed struct may be unaligned, so they are copied rather than borrowed.
    is_packed: bool,
}

fn shapes(input: &DeriveInput) -> Result<Vec<Shape<'_>>> {
    let is_packed = is_packed(input);
    let shape = |variant, fields| Shape {
        variant,
        fields,
        is_packed,
    };
    match &input.data {
        Data::Struct(data) => Ok(vec![shape(None, &data.fields)]),
        Data::Enum(data) => {
            let variants = data.variants.iter();
            Ok(variants
                .map(|variant| shape(Some(&variant.ident), &variant.fields))
                .collect())
        }
        Data::Union(data) => Err(Error::new_spanned(
            data.union_token,
            "`Key` cannot be derived for a union, which does not know which field it holds; \
             use an enum, or implement `Key` by hand",
        )),
    }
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

impl Shape<'_> {
    fn match_arm(&self, encoder: &Ident) -> TokenStream {
        let path = self
            .variant
            .map_or(quote!(Self), |variant| quote!(Self::#variant));
        let name = self
            .variant
            .map(|variant| variant.unraw().to_string())
            .into_iter();
        let members = self.fields.members();
        let bindings: Vec<_> = (0..self.fields.len())
            .map(|index| format_ident!("__field_{index}", span = Span::mixed_site()))
            .collect();
        let (mode, borrow) = match self.is_packed {
            true => (quote!(), quote!(&)),
            false => (quote!(ref), quote!()),
        };
        // The span points the error for a field that is no key at that field's type.
        let writes = self.fields.iter().zip(&bindings).map(|(field, binding)| {
            let ty = &field.ty;
            quote_spanned!(ty.span()=> <#ty as ::bloom_core::Key>::encode(#borrow #binding, #encoder);)
        });
        quote! {
            #path { #(#members: #mode #bindings),* } => #encoder.record(|#encoder| {
                #(::bloom_core::Key::encode(#name, #encoder);)*
                #(#writes)*
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_union_is_refused_with_the_reason() {
        let error = super::key_impl(&syn::parse_quote!(union Bits { word: u32 })).unwrap_err();
        assert!(error.to_string().contains("cannot be derived for a union"));
    }
}
