//! What a generic type must ask of its parameters to be a key.

use syn::visit::{self, Visit};
use syn::{Field, Generics, Type, TypePath, parse_quote};

/// Asks that each `T` or `T::Id` in a field be a key. A bound on the field's whole type would
/// depend on itself in a recursive type.
pub(crate) fn with_key_bounds<'a>(
    generics: &Generics,
    fields: impl Iterator<Item = &'a Field>,
) -> Generics {
    let mut bounds = Bounds(generics.clone());
    fields.for_each(|field| bounds.visit_type(&field.ty));
    bounds.0
}

struct Bounds(Generics);

impl Bounds {
    fn is_rooted_in_parameter(&self, ty: &TypePath) -> bool {
        match &ty.qself {
            Some(qself) => {
                matches!(&*qself.ty, Type::Path(inner) if self.is_rooted_in_parameter(inner))
            }
            None => {
                let root = &ty.path.segments[0].ident;
                self.0
                    .type_params()
                    .any(|parameter| parameter.ident == *root)
            }
        }
    }
}

impl Visit<'_> for Bounds {
    fn visit_type_path(&mut self, ty: &TypePath) {
        if self.is_rooted_in_parameter(ty) {
            let predicates = &mut self.0.make_where_clause().predicates;
            predicates.push(parse_quote!(#ty: ::bloom_core::Key));
        } else if ty
            .path
            .segments
            .last()
            .is_none_or(|last| last.ident != "PhantomData")
        {
            visit::visit_type_path(self, ty);
        }
    }
}
