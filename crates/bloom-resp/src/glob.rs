//! The patterns of `KEYS` and `SCAN`: `*`, `?`, `[a-c]`, `[^a]` and `\` to escape.

/// It goes back only to the last `*`, so no pattern takes exponential time.
pub(crate) fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    let mut after_star = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            (pattern, after_star) = (rest, Some((rest, name)));
            continue;
        }
        let Some((&byte, rest_of_name)) = name.split_first() else {
            return pattern.is_empty();
        };
        match (match_one(pattern, byte), after_star) {
            (Some(rest), _) => (pattern, name) = (rest, rest_of_name),
            (None, Some((rest, [_, later @ ..]))) => {
                (pattern, name, after_star) = (rest, later, Some((rest, later)));
            }
            (None, _) => return false,
        }
    }
}

/// The rest of the pattern, if its first element matches `byte`.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (is_match, rest) = match pattern {
        [] => return None,
        [b'?', rest @ ..] => (true, rest),
        [b'[', b'^', class @ ..] => {
            let (is_in, rest) = is_in_class(class, byte);
            (!is_in, rest)
        }
        [b'[', class @ ..] => is_in_class(class, byte),
        [b'\\', literal, rest @ ..] | [literal, rest @ ..] => (*literal == byte, rest),
    };
    is_match.then_some(rest)
}

fn is_in_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut is_in = false;
    loop {
        let (one, other, rest) = match class {
            [] => return (is_in, class),
            [b']', rest @ ..] => return (is_in, rest),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [one, b'-', other, rest @ ..] => (one, other, rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        is_in |= (one.min(other)..=one.max(other)).contains(&&byte);
        class = rest;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn patterns_match_as_in_redis() {
        for (pattern, matching, other) in [
            ("h?llo", "hallo", "hllo"),
            ("h*llo", "hllo", "hllo!"),
            ("*a*b", "aabab", "aaba"),
            ("h[ae]llo", "hello", "hillo"),
            ("h[^e]llo", "hallo", "hello"),
            ("[c-a]", "b", "d"),
            (r"a\*[\]]", "a*]", "ab]"),
            ("", "", "a"),
            (&"*a".repeat(50), &"a".repeat(60), &("a".repeat(60) + "b")),
        ] {
            let matches = |name: &str| super::matches(pattern.as_bytes(), name.as_bytes());
            assert!(matches(matching) && !matches(other), "{pattern}");
        }
    }
}
