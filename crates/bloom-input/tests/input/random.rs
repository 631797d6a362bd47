//! Seeded tables, mostly well formed, with pieces that stress quotes and the ends of chunks.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::any_bytes::exercise;

const VALUES: [&str; 13] = [
    "\\N",
    "",
    " ",
    "a",
    "b",
    "x y",
    "é",
    "5\"",
    "\"\"",
    "\"q\"",
    "\"p,q\"",
    "\"p\"\"q\"",
    "\"p\nq\"",
];
const ODDITIES: [&str; 9] = [
    "\"", "\r", "\n", ",", "\t", " #", "\u{feff}", "\0", " \"p\" ",
];

fn table(random: &mut Xoshiro256PlusPlus, delimiter: &str) -> String {
    let mut file = ["c", "a", "b\n"].join(delimiter);
    for _ in 0..12 {
        for column in 0..3 {
            let padding = "w".repeat(random.random_range(0..70));
            match random.random_range(0..4) {
                0 => file += &padding,
                1 => file += &format!("\"{padding}\"\"\""),
                _ => file += VALUES[random.random_range(0..VALUES.len())],
            }
            if random.random_ratio(1, 60) {
                file += ODDITIES[random.random_range(0..ODDITIES.len())];
            }
            file += if column < 2 {
                delimiter
            } else {
                ["\n", "\r\n"][padding.len() % 2]
            };
        }
    }
    file
}

#[test]
fn the_two_parsers_of_rows_agree() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut key_count = 0;
    for _ in 0..3000 {
        let number = random.random_range(0..5);
        let file = table(&mut random, [",", "\t", ":", "¦", " "][usize::from(number)]);
        let mode = random.random::<u16>() & !0x3f | number << 3 | random.random_range(1..6);
        key_count += exercise(mode, file.as_bytes());
    }
    assert!(key_count > 10_000, "{key_count}");
}

#[test]
fn json_strings_agree_with_a_full_parse() {
    let file = "{\"x\":[{}],\"a\":{\"c\":1,\"b\":\"p\\\"\\n\"}}\n{\"a\":{\"b\":\" é\"}}\n";
    assert_eq!(exercise(7, file.as_bytes()), 2);
}
