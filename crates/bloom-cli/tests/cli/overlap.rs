//! `--ngram`, `--overlap` and `--paragraphs`.

use std::collections::HashSet;

use bloom_core::{BloomFilter, mix};
use bloom_overlap::Overlap;
use bloom_xxhash::Xxh3;
use serde_json::json;

use crate::shell::Shell;

/// Rows of three paragraphs. A third of the paragraphs copy an earlier one, some with a word changed.
pub(crate) fn documents(count: u64) -> Vec<String> {
    let mut paragraphs: Vec<String> = Vec::new();
    for number in 1..=3 * count {
        let earlier = (mix(number) >> 8) as usize % paragraphs.len().max(1);
        paragraphs.push(match (mix(number) % 6, paragraphs.get(earlier)) {
            (0, Some(copy)) => copy.to_uppercase(),
            (1, Some(copy)) => format!("{copy}  w{number}"),
            _ => {
                let words =
                    (0..1 + mix(!number) % 24).map(|n| format!("w{}", mix(n << 32 | number) % 500));
                Vec::from_iter(words).join(" ")
            }
        });
    }
    paragraphs.chunks(3).map(|it| it.join("\n")).collect()
}

pub(crate) fn rows(texts: &[String]) -> String {
    let row = |text| format!("{}\n", json!({ "text": text }));
    texts.iter().map(row).collect()
}

/// Whether more than `share` of the runs of four words in `text` are in `seen`, which then gets them.
fn is_repeat(seen: &mut HashSet<String>, text: &str, share: f64) -> bool {
    let text = text.to_lowercase();
    let words = Vec::from_iter(text.split_whitespace());
    let runs = Vec::from_iter(words.windows(words.len().min(4)).map(|run| run.join(" ")));
    let found = runs.iter().filter(|run| seen.contains(*run)).count();
    let is_repeat = found as f64 / runs.len() as f64 > share;
    seen.extend(runs);
    is_repeat
}

#[test]
fn dedup_agrees_with_a_set_of_runs_while_its_filter_grows() {
    let (shell, texts) = (Shell::new(), documents(3000));
    shell.write("in", rows(&texts));
    let dedup = "dedup in --json-field text --ngram 4 --capacity 1000 --threads 3";
    for (option, share) in [("", 0.8), (" --overlap 30%", 0.3), (" --overlap 0", 0.0)] {
        let mut seen = HashSet::new();
        let (repeats, kept): (Vec<_>, Vec<_>) =
            (texts.iter().cloned()).partition(|text| is_repeat(&mut seen, text, share));
        assert!(repeats.len() > 50 && kept.len() > 50);
        assert!(shell.ok(&format!("{dedup}{option}"), "") == rows(&kept));
        assert!(shell.ok(&format!("{dedup}{option} --repeats"), "") == rows(&repeats));
    }

    let mut seen = HashSet::new();
    let rest = texts.iter().map(|text| {
        Vec::from_iter(text.lines().filter(|line| !is_repeat(&mut seen, line, 0.8))).join("\n")
    });
    let rest = Vec::from_iter(rest.filter(|text| !text.is_empty()));
    assert!(shell.ok(&format!("{dedup} --paragraphs"), "") == rows(&rest));
}

#[test]
fn a_cut_keeps_the_rest_of_the_row_and_is_counted() {
    let shell = Shell::new();
    let first = r#"{"text":"All rights reserved.\nOne"}"#;
    let second = r#"{ "id": 1.50, "text" : " \"Two\"\nall  RIGHTS reserved\n" , "x":"\u00e9"}"#;
    let cut = r#"{ "id": 1.50, "text" : " \"Two\"\n" , "x":"\u00e9"}"#;
    let [printed, counts] = shell.noted(
        "dedup --json-field text --ngram 3 --paragraphs --stats",
        &format!("{first}\r\n{second}\r\n{first}\r\n"),
    );
    assert_eq!(printed, format!("{first}\r\n{cut}\r\n"));
    assert!(counts.contains("3 read, 2 kept, 1 dropped"), "{counts}");
    assert!(
        counts.ends_with("removed 1 row, 3 paragraphs and 45 bytes of text\n"),
        "{counts}"
    );

    let table = "id,text\n1,a b\n2,\"a b\nc, d\"\n";
    let printed = shell.ok("dedup --column text --ngram 2 --paragraphs", table);
    assert_eq!(printed, "id,text\n1,a b\n2,\"c, d\"\n");
}

#[test]
fn check_finds_a_benchmark_inside_longer_texts() {
    let shell = Shell::new();
    let questions = "What is the capital of France?\n法国的首都是哪里\n";
    let texts =
        "So: WHAT is  the capital of Peru, or of Chile?\nwhat is the time\n请问法国的首都\n42.0\n";
    for kind in ["", " --grow", " --static", " --capacity 100"] {
        shell.ok(&format!("build q --ngram 4 --force{kind}"), questions);
        assert_eq!(shell.ok("check q -v", texts), "what is the time\n42.0\n");
        assert_eq!(
            shell.ok("check q --ngram 4 --overlap 0.4", texts),
            "请问法国的首都\n"
        );
    }
    let [_, note] = shell.noted("add q -k 一二三四五 -k 六七八", "");
    assert!(note.contains("1 text had fewer than 4 words"), "{note}");
    assert_eq!(shell.ok("check q -c -k 〇一二三四 -k 一二三", ""), "1\n");
    shell.ok("build like --like q", "one two three four\n");
    assert_eq!(
        shell.ok("check q --also like -c", "one two three four five\n"),
        "1\n"
    );

    let chat = r#"{"messages":[{"content":"Tell me:\nwhat is the capital?"}]}"#;
    assert_eq!(shell.ok("check q -c --json-field messages", chat), "1\n");

    let filter = BloomFilter::load(shell.path("q"), Xxh3::default()).unwrap();
    let overlap = Overlap::of(&filter).unwrap();
    assert_eq!(
        overlap
            .check(&filter, &["the capital of France", "no"])
            .unwrap(),
        [true, false]
    );
    let info = shell.info("q");
    assert_eq!(
        (&info["ngram"], &info["row_rate"]),
        (&json!(4), &json!(0.01))
    );
}

#[test]
fn check_can_cut_the_paragraphs_that_a_filter_has() {
    let shell = Shell::new();
    shell.ok("build f --ngram 2 --paragraphs", "a b\n");
    let [mixed, clean, rest] = ["x\na b c\ny", "a\nb", "x\ny"].map(|text| rows(&[text.into()]));
    let (check, input) = (
        "check f --json-field text --paragraphs",
        format!("{mixed}{clean}"),
    );
    assert_eq!(shell.ok(check, &input), mixed);
    assert_eq!(shell.ok(&format!("{check} -v"), &input), rest + &clean);
}

#[test]
fn runs_that_could_not_match_are_refused() {
    let shell = Shell::new();
    shell.ok("build keys --capacity 9", "a b c\n");
    shell.ok("build runs --ngram 3", "a b c\n");
    shell.ok("dedup --state s --ngram 3", "a b c\n");
    shell.ok("dedup --state lines", "a b c\n");
    for (arguments, message) in [
        ("check keys --ngram 3", "whole keys"),
        ("add keys --ngram 3", "whole keys"),
        ("dedup --state lines --ngram 3", "whole keys"),
        ("check runs --ngram 4", "runs of 3 words"),
        ("check runs --paragraphs", "across paragraphs"),
        ("check runs --also keys", "one after the other"),
        ("check s", "give --overlap 0.8"),
        ("dedup --state s", "give --ngram 3"),
        (
            "dedup --state s --ngram 3 --overlap 0.5",
            "give --overlap 0.8",
        ),
        (
            "dedup --state s --ngram 3 --rate 1e-9",
            "made with a rate of 1e-6",
        ),
        ("dedup --overlap 0.5", "need --ngram"),
        ("dedup --ngram 3 --overlap 80", "below 1"),
        ("dedup --ngram 3 --capacity 5T --rate 1%", "TB of memory"),
        ("dedup --ngram 0", "1..=128"),
        ("dedup --ngram 3 --exact", "cannot be used with"),
        ("dedup --ngram 3 --column a --column b", "a single field"),
        (
            "build new --ngram 1 --capacity 1 --compact",
            "would be full",
        ),
    ] {
        shell.fails(arguments, &rows(&documents(100)), message);
    }
    assert_eq!(shell.ok("dedup --state s --ngram 3", "A b, c\nd\n"), "d\n");
}
