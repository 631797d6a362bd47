//! A username check that ignores case and stray spaces. Give it names of your own to try.
//!
//!     cargo run --release -p bloom-examples --example usernames -- ALICE zoë

use bloom_core::{BloomFilter, Config, Error};
use bloom_xxhash::Xxh3;

const ACCOUNTS: u64 = 100_000;

fn main() -> Result<(), Error> {
    let config = Config::new(ACCOUNTS, 0.001).ignore_case().trim();
    let mut taken = BloomFilter::with_config(config, Xxh3::default())?;
    taken.insert_many(&["Alice", "Straße", "Οδος", "Zoë"]);
    taken.extend((taken.item_count()..ACCOUNTS).map(|number| format!("user{number}")));

    let mut names: Vec<String> = std::env::args().skip(1).collect();
    if names.is_empty() {
        names = ["ALICE", " alice ", "STRASSE", "ΟΔΟΣ", "User42", "bob"]
            .map(String::from)
            .into();
    }
    for name in &names {
        // "Free" is certain. Before refusing a name, ask the database that holds the truth.
        let verdict = if taken.contains(name) {
            "probably taken"
        } else {
            "free"
        };
        println!("{name:?} is {verdict}");
    }

    let free_names = (0..ACCOUNTS).map(|number| format!("newcomer{number}"));
    let false_alarms = free_names.filter(|name| taken.contains(name)).count();
    println!("{ACCOUNTS} names in {} kB", taken.byte_count() / 1000);
    println!("{false_alarms} of {ACCOUNTS} free names looked taken");
    Ok(())
}
