use bloom_core::{BloomFilter, Config};
use bloom_xxhash::Xxh3;

use crate::shell::{Shell, users};

#[test]
fn info_shows_what_plan_foretold() {
    let shell = Shell::new();
    shell.ok(
        "build f --capacity 10k --rate 0.1% --seed 7",
        &users(0..5000).repeat(2),
    );
    let plan = shell.ok("plan --capacity 10k --rate 0.1% --json", "");
    let (plan, info): (serde_json::Value, _) = (plan.parse().unwrap(), shell.info("f"));
    for fact in [
        "capacity",
        "rate",
        "layout",
        "hash_count",
        "bit_count",
        "byte_count",
    ] {
        assert!(!info[fact].is_null() && info[fact] == plan[fact], "{fact}");
    }
    assert!(info["kind"] == "plain" && info["seed"] == 7 && info["item_count"] == 10_000);
    assert!(info["estimated_distinct"].as_u64().unwrap().abs_diff(5000) < 150);
    assert!(
        shell
            .ok("info f", "")
            .contains("capacity            10,000\n")
    );
}

#[test]
fn a_filter_without_a_capacity_works() {
    let shell = Shell::new();
    let filter = BloomFilter::with_config(Config::exact(100, 3), Xxh3::default()).unwrap();
    filter.save(shell.path("f")).unwrap();
    shell.ok("add f -k a", "");
    shell.ok("build g --like f", "b\n");
    shell.ok("merge h f g", "");
    assert_eq!(shell.ok("check h -c", "a\nb\n"), "2\n");
    assert!(shell.info("h")["bit_count"] == 100 && shell.info("h")["capacity"].is_null());
}

#[test]
fn verify_finds_damage() {
    let shell = Shell::new();
    shell.ok("build f", &users(0..1000));
    assert_eq!(shell.ok("verify f", ""), "f: OK\n");
    let mut bytes = shell.read("f");
    shell.write("short", &bytes[..1000]);
    bytes[1000] ^= 1;
    shell.write("flipped", bytes);
    shell.write("text", users(0..100));
    for command in ["verify", "info", "check", "add"] {
        shell.fails(&format!("{command} short"), "", "cut short");
        shell.fails(&format!("{command} flipped"), "", "damaged");
        shell.fails(&format!("{command} text"), "", "not a Bloom filter");
    }
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let shell = Shell::new();
    for command in [
        "build", "add", "check", "dedup", "merge", "info", "verify", "plan",
    ] {
        let help = shell.ok(&format!("{command} --help"), "");
        assert!(help.contains(&format!("  bloom {command} ")), "{help}");
    }
    for name in ["bash", "zsh", "fish"] {
        assert!(
            shell
                .ok(&format!("completions {name}"), "")
                .contains("ignore-case")
        );
    }
}

#[test]
fn a_compact_filter_is_smaller_as_planned() {
    let shell = Shell::new();
    shell.ok("build fast --capacity 100k", "");
    shell.ok("build small --capacity 100k --compact", "");
    let plan = shell.ok("plan --capacity 100k --compact --json", "");
    let plan: serde_json::Value = plan.parse().unwrap();
    assert_eq!(shell.info("small")["byte_count"], plan["byte_count"]);
    assert!(plan["byte_count"].as_u64() < shell.info("fast")["byte_count"].as_u64());
}

#[test]
fn a_fast_filter_has_the_layout_that_was_planned() {
    let (shell, size) = (Shell::new(), "--capacity 100k --rate 1e-4");
    shell.ok(&format!("build usual {size}"), "");
    shell.ok(&format!("build fast {size} --fast"), "");
    let plan = shell.ok(&format!("plan {size} --fast --json"), "");
    let plan: serde_json::Value = plan.parse().unwrap();
    assert_eq!(shell.info("fast")["layout"], plan["layout"]);
    assert_ne!(shell.info("usual")["layout"], plan["layout"]);
}

#[test]
fn a_filter_grows_as_planned() {
    let shell = Shell::new();
    let plan = shell.ok("plan --capacity 1000 --grow --json", "");
    let plan: serde_json::Value = plan.parse().unwrap();
    for step in &plan["growth"].as_array().unwrap()[..4] {
        let keys = users(0..step["capacity"].as_u64().unwrap() as u32);
        shell.ok("build f --capacity 1000 --grow --force", &keys);
        assert_eq!(shell.info("f")["byte_count"], step["byte_count"]);
    }
}
