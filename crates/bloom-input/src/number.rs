//! Numbers that a spreadsheet has respelled.

/// Whether `key` is a number, but not a plain integer: `42.0`, `1.2E+11`, `1,234` or `1 234`.
pub(crate) fn is_respelled(key: &[u8]) -> bool {
    let digits = key.strip_prefix(b"-").unwrap_or(key);
    if digits.iter().all(u8::is_ascii_digit) {
        return false;
    }
    str::from_utf8(digits).is_ok_and(|text| is_decimal(text) || is_grouped(text))
}

/// `12e5` does not count, as it may be a hexadecimal id.
fn is_decimal(text: &str) -> bool {
    (text.contains(['.', ',']) || text.to_ascii_lowercase().contains("e+"))
        && text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

fn is_grouped(text: &str) -> bool {
    let mut groups = text.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first))
        && groups.all(|group| group.len() == 3 && is_digits(group))
}
