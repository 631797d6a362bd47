//! Polynomial hashes: a key's bytes are the coefficients, evaluated modulo a number.
//!
//! [`Polynomial::default`] is sound. [`Polynomial::java`] and [`LengthMod`] are baselines.
//!
//! ```
//! use bloom_core::HashStrategy;
//! use bloom_polynomial::Polynomial;
//!
//! let sound = Polynomial::default();
//! assert_ne!(sound.hash(b"Aa"), sound.hash(b"BB"));
//!
//! let weak = Polynomial::new(31, 1_000_000_007)?;
//! assert_eq!(weak.hash(b"Aa"), weak.hash(b"BB"));
//! assert!(weak.weakness().is_some());
//! # Ok::<(), bloom_polynomial::InvalidModulus>(())
//! ```
#![no_std]

extern crate alloc;

mod length_mod;
mod mersenne;
mod polynomial;
mod weakness;

pub use length_mod::LengthMod;
pub use polynomial::{InvalidModulus, Polynomial};
