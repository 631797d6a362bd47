//! A filter in front of a SQLite table spares it the reads for keys that it lacks.
//!
//!     cargo run --release -p bloom-examples --features sqlite --example sqlite

use std::error::Error;
use std::time::Instant;

use bloom_core::BloomFilter;
use bloom_xxhash::Xxh3;
use rusqlite::Connection;

const ROWS: u64 = 200_000;

fn email(number: u64) -> String {
    format!("user{number}@example.com")
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let database = Connection::open(folder.path().join("users.db"))?;
    database.execute_batch("CREATE TABLE users (email TEXT PRIMARY KEY) WITHOUT ROWID")?;

    // One transaction for everything is SQLite's best case: no lookup pays for a lock.
    database.execute_batch("BEGIN")?;
    let mut insert = database.prepare("INSERT INTO users VALUES (?)")?;
    let mut select = database.prepare("SELECT 1 FROM users WHERE email = ?")?;

    // Every key must reach the filter before its row reaches the table, or a lookup would miss it.
    let mut filter = BloomFilter::new(ROWS, 0.01, Xxh3::default())?;
    for email in (0..ROWS).map(|row| email(row * 10)) {
        filter.insert(&email);
        insert.execute([email])?;
    }

    // Nine in ten of these are absent.
    let queries: Vec<String> = (0..ROWS).map(|n| email(n * 7919 % (ROWS * 10))).collect();
    let mut run = |label, worth_a_read: &dyn Fn(&str) -> bool| -> rusqlite::Result<_> {
        let (start, mut reads, mut found) = (Instant::now(), 0, 0);
        for email in queries.iter().filter(|email| worth_a_read(email)) {
            reads += 1;
            found += u64::from(select.exists([email])?);
        }
        let time = start.elapsed();
        println!("{label}: {found} found with {reads} reads in {time:.1?}");
        Ok((found, reads, time))
    };
    let (found, all_reads, slow) = run("table alone", &|_| true)?;
    let (found_too, reads, fast) = run("with filter", &|email| filter.contains(email))?;
    assert_eq!(found, found_too);

    println!(
        "saved {} reads of {} absent keys, and {:.1?}, for {} kB",
        all_reads - reads,
        all_reads - found,
        slow.saturating_sub(fast),
        filter.byte_count() / 1000
    );
    Ok(())
}
