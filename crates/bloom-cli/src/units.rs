//! Counts, rates, sizes and durations as people write them.

use std::time::Duration;

/// Reads `2500`, `2,500`, `2_500`, `2.5k`, `10M`, `1G` (or `1B`), `1T` and `1e9`.
pub(crate) fn parse_count(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let is_grouped = text
        .split(',')
        .skip(1)
        .all(|group| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit()));
    let text = text.replace(if is_grouped { &[',', '_'][..] } else { &['_'] }, "");
    let suffixes = [('k', 3), ('m', 6), ('g', 9), ('b', 9), ('t', 12)];
    let scientific = suffixes
        .iter()
        .find_map(|&(suffix, power)| Some(format!("{}e{power}", text.strip_suffix(suffix)?)))
        .or_else(|| text.contains('e').then(|| text.clone()));
    let is_count = |number: &f64| number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(number);
    match scientific {
        Some(text) => text
            .parse()
            .ok()
            .filter(is_count)
            .map(|number| number as u64),
        None => text.parse().ok(),
    }
    .ok_or("expected a whole number such as 2500, 2.5k, 10M or 1G")
}

/// Reads `0.1%`, `0.001` and `1e-3`.
pub(crate) fn parse_rate(text: &str) -> Result<f64, &'static str> {
    (parse_fraction(text).filter(|rate| 0.0 < *rate && *rate < 1.0))
        .ok_or("expected a rate above 0 and below 1, such as 1%, 0.001 or 1e-9")
}

/// Reads `80%`, `0.8` and `0`.
pub(crate) fn parse_share(text: &str) -> Result<f64, &'static str> {
    (parse_fraction(text).filter(|share| (0.0..1.0).contains(share)))
        .ok_or("expected a share of at least 0 and below 1, such as 0.8 or 80%")
}

fn parse_fraction(text: &str) -> Option<f64> {
    match text.trim().strip_suffix('%').map(str::trim) {
        // Dividing by 100 rounds twice, and 0.07% would not be the library's 0.0007.
        Some(percent) => format!("{percent}e-2")
            .parse()
            .or_else(|_| percent.parse().map(|p: f64| p / 100.0)),
        None => text.trim().parse(),
    }
    .ok()
}

/// Reads `4096`, `500M`, `500MB` and `2GiB`.
pub(crate) fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    parse_size::parse_size(text).map_err(|_| "expected a size such as 500M, 2GB or 2GiB")
}

/// Reads `90s`, `24h`, `7d` and `1h30m`.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .ok()
        .filter(|duration| duration.as_millis() > 0)
        .ok_or("expected a time with its unit, such as 90s, 15m, 24h or 7d")
}

/// A rate to three digits, in a form that [`parse_rate`] reads.
pub(crate) fn show_rate(rate: f64) -> String {
    let rounded = |number: f64| format!("{number:.2e}").parse().unwrap_or(number);
    if rate == 0.0 || rate >= 1e-4 {
        format!("{}%", rounded(rate * 100.0))
    } else {
        format!("{:e}", rounded(rate))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts() {
        for text in [
            "1100000",
            "1,100,000",
            "1_100_000",
            "1.1M",
            "1100k",
            "1.1e6",
            "0.0011B",
        ] {
            assert_eq!(parse_count(text), Ok(1_100_000), "{text}");
        }
        for text in [
            "", "-1", "-1k", "1,5M", "1.000", "1.2345k", "10MB", "1e30", "nan",
        ] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn rates() {
        for text in ["0.07%", ".07 %", "0.0007", "7e-4"] {
            assert_eq!(parse_rate(text), Ok(0.0007), "{text}");
        }
        for text in ["", "0", "1", "2", "-1", "100%", "0,1%", "NaN"] {
            assert!(parse_rate(text).is_err(), "{text}");
        }
        assert_eq!(
            [0.0, 0.0007, 0.012_345, 1e-9].map(show_rate),
            ["0%", "0.07%", "1.23%", "1e-9"]
        );
    }
}
