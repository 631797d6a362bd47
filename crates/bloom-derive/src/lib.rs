//! `#[derive(Key)]`. Use it through `bloom-core`, which re-exports it.

mod bounds;
mod expand;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Makes a struct or an enum a key. Every field must be a key.
///
/// A struct is the same key as the tuple of its fields. Renaming it or its fields changes
/// nothing, but reordering the fields gives different keys.
///
/// An enum variant is the same key as the tuple of its name and its fields. Reordering or adding
/// variants changes nothing, but renaming one gives different keys.
///
/// ```
/// use bloom_core::{BloomFilter, Key};
/// use bloom_xxhash::Xxh3;
///
/// #[derive(Key)]
/// struct Visit {
///     page: String,
///     user: u64,
/// }
///
/// let mut seen = BloomFilter::new(1000, 0.01, Xxh3::default())?;
/// seen.insert(&Visit { page: "/home".into(), user: 7 });
/// assert!(seen.contains(&("/home", 7)));
/// # Ok::<(), bloom_core::Error>(())
/// ```
///
/// A field that is no key is a compile error:
///
/// ```compile_fail,E0277
/// #[derive(bloom_core::Key)]
/// struct Price(f64);
/// ```
#[proc_macro_derive(Key)]
pub fn derive_key(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::key_impl(&input)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
