//! Many inputs on many threads, an output for each, and runs that go on where others stopped.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use bloom_input::{Compression, Joiner, Options, Reader};

use crate::overlap::{documents, rows};
use crate::shell::{Shell, exchange, users, wait_until};

const SHARDS: [&str; 6] = [
    "in/a.gz",
    "in/b/a.gz",
    "in/c",
    "in/d.zst",
    "in/e.xz",
    "in/f.bz2",
];

fn write_shard(shell: &Shell, name: &str, text: &str) {
    fs::create_dir_all(shell.path(name).parent().unwrap()).unwrap();
    let Some(format) = Compression::of_name(name.as_ref()) else {
        return shell.write(name, text);
    };
    let (mut joiner, mut bytes) = (Joiner::new(format), Vec::new());
    (joiner.write(&format.compress(text.as_bytes()).unwrap(), &mut bytes)).unwrap();
    joiner.finish(&mut bytes).unwrap();
    shell.write(name, bytes);
}

/// Shards of `size` lines, each of which starts with the second half of the one before.
fn with_shards(size: u32) -> Shell {
    let shell = Shell::new();
    for (number, name) in (0..).zip(SHARDS) {
        write_shard(
            &shell,
            name,
            &users(number * size / 2..number * size / 2 + size),
        );
    }
    shell
}

fn lines(shell: &Shell, name: &str) -> String {
    let reader = Reader::open(shell.path(name), &Options::default()).unwrap();
    let line = |key| String::from_utf8(key).unwrap() + "\n";
    reader.into_keys().unwrap().into_iter().map(line).collect()
}

/// Every file below `folder`, hidden ones too.
fn files(shell: &Shell, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let (root, mut files) = (shell.path(folder), BTreeMap::new());
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(&root).unwrap().into();
                files.insert(name, fs::read(&path).unwrap());
            }
        }
    }
    files
}

#[test]
fn each_input_gets_an_output_that_is_compressed_as_its_name_says() {
    let (shell, inputs) = (with_shards(10), SHARDS.join(" "));
    shell.ok("build f --rate 1e-9", &users(0..7));
    shell.ok(&format!("dedup {inputs} --output-dir new"), "");
    shell.ok(&format!("dedup {inputs} --output-dir exact --exact"), "");
    shell.ok(&format!("check f {inputs} --output-dir known"), "");
    assert!(files(&shell, "new") == files(&shell, "exact"));
    for (number, name) in (0..).zip(SHARDS) {
        let (start, end) = (5 * number, 5 * number + 10);
        let first_new = if number == 0 { 0 } else { start + 5 };
        assert_eq!(lines(&shell, &format!("new/{name}")), users(first_new..end));
        assert_eq!(lines(&shell, &format!("known/{name}")), users(start..7));
        assert_eq!(
            shell.read(&format!("new/{name}"))[..2],
            shell.read(name)[..2]
        );
    }
    shell.ok("dedup in/c -o one.gz", "");
    assert_eq!(shell.read("one.gz")[..2], [0x1f, 0x8b]);
}

#[test]
fn threads_change_no_byte() {
    let (shell, inputs) = (with_shards(30_000), SHARDS[..4].join(" "));
    let outcome = |threads: u32| {
        let run =
            |command: String| shell.ok(&format!("{command} {inputs} --threads {threads}"), "");
        run(format!(
            "dedup --output-dir {threads}/new --state {threads}/s --capacity 9k"
        ));
        run(format!("build {threads}/sized"));
        run(format!("build {threads}/grown --grow --capacity 9k"));
        let printed = run(format!("check {threads}/sized"));
        (printed, files(&shell, &threads.to_string()))
    };
    for folder in ["1", "5"] {
        fs::create_dir(shell.path(folder)).unwrap();
    }
    assert!(outcome(1) == outcome(5));
}

#[test]
fn no_output_replaces_an_input_or_another_output() {
    let shell = with_shards(10);
    write_shard(&shell, "out/in/c", "mine\n");
    let before = files(&shell, "");
    for (arguments, message) in [
        ("dedup in/c --output-dir .", "is an input"),
        ("dedup in/c out/in/c --output-dir out", "is an input"),
        (
            "dedup in/c in/b/../c --output-dir x",
            "would both be written",
        ),
        ("dedup in/c - --output-dir x", "regular file"),
        (
            "dedup in/c --json-field id --skip-bad-rows --output-dir out",
            "no row could be read",
        ),
    ] {
        shell.fails(arguments, "", message);
        assert!(files(&shell, "") == before, "{arguments}");
    }
}

#[test]
fn a_damaged_input_leaves_no_output_and_the_ones_before_it_whole() {
    let shell = with_shards(30_000);
    let whole = shell.read("in/b/a.gz");
    shell.write("in/b/a.gz", &whole[..whole.len() - 9]);
    let dedup = "dedup in/a.gz in/b/a.gz in/c --output-dir out --state s --threads 3";
    shell.fails(dedup, "", "in/b/a.gz");
    assert_eq!(
        Vec::from_iter(files(&shell, "out").into_keys()),
        [PathBuf::from("in/a.gz")]
    );
    shell.write("in/b/a.gz", whole);
    shell.noted(dedup, "");
    let all = SHARDS[..3]
        .iter()
        .map(|name| lines(&shell, &format!("out/{name}")));
    assert!(String::from_iter(all) == users(0..60_000));
}

#[test]
fn a_run_goes_on_with_more_inputs_and_refuses_a_changed_one() {
    let shell = with_shards(10);
    let dedup = |count, name| {
        let inputs = SHARDS[..count].join(" ");
        format!("dedup {inputs} --output-dir {name} --state {name}.bloom")
    };
    shell.ok(&dedup(6, "once"), "");
    shell.ok(&dedup(2, "steps"), "");
    for skipped in ["skipped 2 inputs", "skipped 6 inputs"] {
        assert!(shell.noted(&dedup(6, "steps"), "")[1].contains(skipped));
        assert!(files(&shell, "steps") == files(&shell, "once"));
        assert!(shell.read("steps.bloom") == shell.read("once.bloom"));
    }
    shell.write("in/c", users(10..20).replace("user_19", "user_91"));
    shell.fails(&dedup(6, "steps"), "", "in/c has changed");
    assert!(files(&shell, "steps") == files(&shell, "once"));
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_like_an_unbroken_one() {
    let shell = Shell::new();
    let names = Vec::from_iter((0..12).map(|number| format!("in/{number}.gz")));
    for (name, texts) in names.iter().zip(documents(2400).chunks(200)) {
        write_shard(&shell, name, &rows(texts));
    }
    for (case, options) in ["--threads 2", "--ngram 4 --paragraphs"].iter().enumerate() {
        let dedup = |name: &str| {
            let inputs = names.join(" ");
            format!(
                "dedup {inputs} --json-field text {options} --capacity 1k --output-dir {name} --state {name}.bloom"
            )
        };
        let (once, killed) = (format!("once{case}"), format!("killed{case}"));
        shell.ok(&dedup(&once), "");
        for name in names.iter().step_by(2) {
            let mut child = shell.command(&dedup(&killed)).spawn().unwrap();
            wait_until(|| shell.path(&killed).join(name).exists());
            child.kill().unwrap();
            child.wait().unwrap();
        }
        shell.noted(&dedup(&killed), "");
        assert!(files(&shell, &killed) == files(&shell, &once));
        assert!(shell.read(&format!("{killed}.bloom")) == shell.read(&format!("{once}.bloom")));
    }
}

#[test]
fn a_state_never_empties_finished_output() {
    let shell = with_shards(10);
    shell.ok("dedup in/c --state s -o out", "");
    shell.ok("dedup in/a.gz --state t -o all.gz", "");
    write_shard(&shell, "folder/in/c", &users(10..20));
    let before = files(&shell, "");
    for (arguments, message) in [
        (
            "dedup in/c --state s -o out",
            "out holds rows that s has seen",
        ),
        ("dedup in/a.gz --state t -o all.gz", "all.gz holds rows"),
        ("dedup in/c --state s --output-dir folder", "holds rows"),
        ("dedup in/c --state s -o in/c", "also the output"),
        ("dedup in/c --state w --window 1h --output-dir x", "forgets"),
    ] {
        shell.fails(arguments, "", message);
        assert!(files(&shell, "") == before, "{arguments}");
    }
}

#[test]
fn an_output_is_protected_whatever_its_name_and_the_inputs_encoding() {
    let shell = Shell::new();
    for (options, input, output) in [
        ("--state s --encoding utf-16le", "a\0\n\0", "out"),
        ("--state t", "a\n", "-"),
    ] {
        let dedup = format!("dedup {options} -o {output}");
        shell.ok(&dedup, input);
        shell.fails(&dedup, input, "holds rows");
        assert_eq!(shell.read(output), b"a\n");
    }
    shell.fails("dedup --state t -o -", "b\n", "holds rows");
}

#[test]
fn an_output_is_protected_if_a_window_holds_only_its_last_row() {
    let (shell, rows) = (Shell::new(), users(0..20_000));
    shell.write("out", &rows);
    shell.ok(
        "dedup --state s --window 1h --capacity 30k",
        &users(19_999..20_000),
    );
    shell.fails("dedup --state s -o out", &rows, "holds rows");
}

#[test]
fn a_run_goes_on_only_with_the_same_key() {
    let shell = Shell::new();
    shell.write("a", "{\"text\":1,\"url\":2}\n");
    shell.write("b", "{\"text\":3,\"url\":1}\n");
    shell.write("keyless", "{}\n");
    let dedup = |rest| format!("dedup --output-dir out --state s a {rest}");
    shell.ok(&dedup("--json-field text"), "");
    let before = files(&shell, "");
    shell.fails(&dedup("b --json-field txet"), "", "no row has a key");
    shell.fails(&dedup("b --json-field url"), "", "other keys");
    assert!(files(&shell, "") == before);
    shell.noted(&dedup("keyless b --json-field text"), "");
    assert_eq!(shell.read("out/b"), shell.read("b"));
}

#[test]
fn a_skipped_input_whose_output_is_gone_gets_a_warning() {
    let (shell, dedup) = (with_shards(10), "dedup in/c --output-dir out --state s");
    shell.ok(dedup, "");
    assert!(!shell.noted(dedup, "")[1].contains("warning"));
    fs::remove_dir_all(shell.path("out")).unwrap();
    assert!(shell.noted(dedup, "")[1].contains("no output is here for 1 of them"));
}

#[test]
fn the_next_run_removes_what_a_killed_one_left() {
    let shell = Shell::new();
    let mut child = shell.command("dedup -o out").spawn().unwrap();
    wait_until(|| shell.file_count() == 1);
    child.kill().unwrap();
    child.wait().unwrap();
    shell.ok("dedup -o out", "a\n");
    assert_eq!((shell.read("out"), shell.file_count()), (b"a\n".into(), 1));
}

#[test]
fn bad_rows_are_named_counted_and_left_out() {
    let (shell, input) = (
        Shell::new(),
        "{\"a\":1}\n{\"a\":\n{\"a\":2,\"x\":NaN}\nnot json\n",
    );
    let message = shell.fails("dedup --json-field a", input, "line 2");
    assert!(!message.contains("jq"), "{message}");
    for command in ["dedup", "dedup --exact"] {
        let [printed, notes] =
            shell.noted(&format!("{command} --json-field a --skip-bad-rows"), input);
        assert_eq!(printed, "{\"a\":1}\n{\"a\":2,\"x\":NaN}\n");
        let notes = Vec::from_iter(notes.lines());
        assert!(
            notes[0].contains("line 2") && notes[1].contains("line 4"),
            "{notes:?}"
        );
        assert_eq!(notes[2..], ["bloom: 2 bad rows skipped"]);
    }
}

#[test]
fn a_slow_stream_is_answered_row_by_row_on_many_threads() {
    let shell = Shell::new();
    let mut child = shell
        .command("dedup --threads 4 --ngram 2")
        .spawn()
        .unwrap();
    assert_eq!(exchange(&mut child, "a b\n"), "a b\n");
    assert_eq!(exchange(&mut child, "A B\nc d\n"), "c d\n");
    assert!(child.wait().unwrap().success());
}
