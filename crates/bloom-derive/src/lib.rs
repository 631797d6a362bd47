//! `#[derive(Key)]`. Use it through `bloom-core`, which re-exports it.

mod attributes;
mod bounds;
mod expand;

use proc_macro::TokenStream;
use syn::{DeriveInput, Error, parse_macro_input};

/// Makes a struct or an enum a key. Every field must be a key, or be skipped.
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
/// `#[key(skip)]` leaves a field out of the key. `#[key(transparent)]` makes a struct the same key
/// as its one remaining field, and as fast. Adding either to a type gives different keys.
///
/// ```
/// # use bloom_core::{BloomFilter, Key};
/// # use bloom_xxhash::Xxh3;
/// #[derive(Key)]
/// #[key(transparent)]
/// struct User {
///     id: u64,
///     #[key(skip)]
///     score: f64,
/// }
///
/// let mut seen = BloomFilter::new(1000, 0.01, Xxh3::default())?;
/// seen.insert(&User { id: 7, score: 0.5 });
/// assert!(seen.contains(&7));
/// # Ok::<(), bloom_core::Error>(())
/// ```
///
/// A field that is no key is a compile error:
///
/// ```compile_fail,E0277
/// #[derive(bloom_core::Key)]
/// struct Price(f64);
/// ```
#[proc_macro_derive(Key, attributes(key))]
pub fn derive_key(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::key_impl(&input)
        .unwrap_or_else(Error::into_compile_error)
        .into()
}
