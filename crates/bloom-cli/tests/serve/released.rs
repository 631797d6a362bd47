//! What the last release stored, as `tests/golden/README.md` describes it.

use std::collections::BTreeSet;
use std::ops::Range;

use bloom_strategies::AnyFilter;
use redis::{Connection, cmd};
use redis_testbed::Server;

use crate::process::{Folder, in_workspace, succeed};

fn keys(numbers: Range<u32>) -> Vec<String> {
    numbers.map(|number| format!("key-{number}")).collect()
}

fn present(server: &mut Connection, name: &str, keys: &[String]) -> usize {
    let answers: Vec<bool> = cmd("BF.MEXISTS").arg(name).arg(keys).query(server).unwrap();
    answers.into_iter().filter(|&answer| answer).count()
}

fn add(server: &mut Connection, name: &str, keys: &[String]) {
    let _: Vec<bool> = cmd("BF.MADD").arg(name).arg(keys).query(server).unwrap();
}

#[track_caller]
fn assert_holds(server: &mut Connection, name: &str, count: u32) {
    let held = [keys(0..count), vec!["42".into()]].concat();
    assert_eq!(present(server, name, &held), held.len(), "{name}");
    assert_eq!(present(server, name, &keys(1000..1100)), 0, "{name}");
}

#[test]
fn a_crashed_folder_is_whole_takes_keys_and_survives_a_crash_and_a_stop() {
    let folder = Folder::new();
    let golden = in_workspace("crates/bloom-cli/tests/golden/release-2/crashed");
    succeed(folder.command("cp").arg("-R").arg(golden).arg("d"));
    let long = "n".repeat(300);
    let changing = [
        "Expiring/1",
        "built",
        "fixed",
        "growing",
        "logged",
        "logged fixed",
        "merged",
        "renamed",
        "steady",
        "window",
        &long,
    ];
    for (count, is_killed) in [(200, true), (300, false), (400, false)] {
        let server = folder.serve("--dir d");
        let client = &mut server.redis();
        let names: BTreeSet<String> = cmd("KEYS").arg("*").query(client).unwrap();
        let expected = changing.iter().chain(&["static"]);
        assert_eq!(names, expected.map(|&name| name.into()).collect());
        assert_eq!(present(client, "static", &keys(0..200)), 100);
        assert_eq!(present(client, "built", &["KEY-150".into()]), 1);
        for name in changing {
            assert_holds(client, name, count);
            let seconds_left: i64 = cmd("TTL").arg(name).query(client).unwrap();
            let expires = ["Expiring/1", "logged"].contains(&name);
            assert_eq!(seconds_left > 0, expires, "{name}");
            add(client, name, &keys(count..count + 100));
        }
        if !is_killed {
            server.stop("TERM", 0);
        }
    }
    // One comes from a file and one from the log. Both keep the settings of that release.
    for file in ["d/growing.bloom", "d/logged.bloom"] {
        let filter = AnyFilter::load(folder.path(file)).unwrap();
        let config = filter.config();
        assert_eq!(config, config.first_share(1.0 / 32.0));
        assert!(filter.table_count() > 1 && !filter.digester().rules().canonical);
    }
}

#[test]
fn a_dump_loads_and_takes_keys() {
    let folder = Folder::new();
    let server = folder.serve("--dir d");
    let client = &mut server.redis();
    let chunk = include_bytes!("../golden/release-2/scandump-6166120272756737.bin");
    let mut load = cmd("BF.LOADCHUNK");
    load.arg("f").arg(6_166_120_272_756_737u64).arg(&chunk[..]);
    load.exec(client).unwrap();
    assert_holds(client, "f", 200);
    add(client, "f", &keys(200..900));
    assert_holds(client, "f", 900);
}

#[test]
#[ignore = "needs redis-server"]
fn filters_in_redis_take_keys_and_are_copied_out() {
    let (folder, mut redis) = (Folder::new(), Server::start(&[]));
    redis.restore(include_bytes!("../golden/release-2/redis.rdb"));
    let all = [keys(0..200), vec!["42".into(), "added".into()]].concat();
    std::fs::write(folder.path("keys"), all.join("\n")).unwrap();
    for name in ["split", "rules", "compact", "shards"] {
        let address = redis.url(&format!("{name}&timeout=60"));
        assert_eq!(folder.bloom(&format!("check {address} keys -c")), "201\n");
        folder.bloom(&format!("add {address} -k added"));
        folder.bloom(&format!("copy {address} {name}"));
        assert_eq!(folder.bloom(&format!("check {name} keys -c")), "202\n");
    }
    assert_eq!(folder.bloom("check rules -c -k 042 -k KEY-7"), "2\n");
}
