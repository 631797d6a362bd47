//! A struct as the key, and a hash strategy of one's own.
//!
//!     cargo run --release -p bloom-examples --example person

use bloom_core::{BloomFilter, Error, HashStrategy, Key};

#[derive(Key)]
struct Person {
    first_name: String,
    last_name: String,
    age: i32,
    email: String,
}

/// Rotates and multiplies. The filter mixes the result, so it needs no final scramble.
struct Rotating;

impl HashStrategy for Rotating {
    /// Saved filters carry the name: take a new one if the hash ever changes.
    fn name(&self) -> &str {
        "rotating"
    }

    fn hash(&self, key: &[u8]) -> u64 {
        key.iter().fold(1, |hash: u64, &byte| {
            (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    }
}

fn person(number: u32) -> Person {
    Person {
        first_name: format!("First{}", number % 1000),
        last_name: format!("Last{}", number / 1000),
        age: (number % 90) as i32,
        email: format!("person{number}@example.com"),
    }
}

fn main() -> Result<(), Error> {
    const PEOPLE: u32 = 100_000;
    let mut known = BloomFilter::new(PEOPLE.into(), 0.01, Rotating)?;
    known.extend((0..PEOPLE).map(person));

    let found =
        |numbers: std::ops::Range<u32>| numbers.filter(|&n| known.contains(&person(n))).count();
    println!("known people found: {} of {PEOPLE}", found(0..PEOPLE));
    println!(
        "strangers taken for known, at a rate of 1%: {} of {PEOPLE}",
        found(PEOPLE..2 * PEOPLE)
    );

    let fields = ("First7", "Last0", 7, "person7@example.com");
    println!(
        "found as the tuple of its fields: {}",
        known.contains(&fields)
    );
    Ok(())
}
