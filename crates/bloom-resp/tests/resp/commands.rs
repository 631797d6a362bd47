use std::collections::BTreeSet;
use std::thread;

use bloom_core::{CountingFilter, StaticFilter};
use bloom_resp::Service;
use bloom_store::net::Metrics;
use bloom_store::unix_millis;
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::{Client, converse, open, run, serving, serving_folder};

#[test]
fn adds_and_lookups_in_both_versions() {
    converse(
        "
        BF.EXISTS f a => :0
        BF.MEXISTS f a b => [:0 :0]
        BF.CARD f => :0
        BF.INFO f => -ERR not found
        bf.add f a => :1
        BF.ADD f a => :0
        BF.MADD f b a c b => [:1 :0 :1 :0]
        BF.EXISTS f a => :1
        BF.EXISTS f A => :0
        BF.EXISTS g a => :0
        BF.CARD f => :3
        BF.INFO f => [+Capacity :100 +Size :...
        BF.INFO f filters => [:1]
        HELLO 3 => {'server' 'redis' 'version' '8.0.0' 'proto' :3 'id' :...
        BF.EXISTS f a => #t
        BF.ADD f d => #t
        BF.MEXISTS f d e => [#t #f]
        BF.INFO f ITEMS => {+Number of items inserted :4}
        BF.INFO f EXPANSION => {+Expansion rate :2}
        BF.INFO f weight => -Invalid information value
        HELLO 4 => -NOPROTO...
        HELLO 2 => ['server'...
        BF.EXISTS f a => :1
    ",
    );
}

#[test]
fn reserving_and_inserting() {
    converse(
        "
        BF.RESERVE f 1e-9 2 EXPANSION 3 => +OK
        BF.RESERVE f 0.5 10 => -ERR item exists
        BF.INSERT f CAPACITY 999 NONSCALING ITEMS a b c items => [:1 :1 :1 :1]
        BF.INFO f CAPACITY => [:8]
        BF.INFO f FILTERS => [:2]
        BF.INFO f EXPANSION => [:3]
        BF.INSERT g NOCREATE ITEMS a => -ERR not found
        BF.INSERT g ERROR 0.001 CAPACITY 70 EXPANSION 0 ITEMS a a => [:1 :0]
        BF.INFO g CAPACITY => [:70]
        BF.INFO g EXPANSION => [$-1]
        BF.INSERT h CAPACITY 5 ITEMS => -ERR wrong number of arguments for 'bf.insert' command
        BF.INSERT h SIZE 5 ITEMS a => -ERR unknown or incomplete option 'SIZE'
        BF.ADD h => -ERR wrong number of arguments for 'bf.add' command
        BF.RESERVE h nan 10 => -ERR bad error rate
        BF.RESERVE h 1 10 => -ERR error rate must be in the range (0.000000, 1.000000)
        BF.RESERVE h 0.1 1.5 => -ERR bad capacity
        BF.RESERVE h 0.1 -1 => -ERR capacity must be in the range [1, ...
        BF.RESERVE h 0.1 10 EXPANSION => -ERR no expansion
        BF.RESERVE h 0.1 10 EXPANSION -1 => -ERR expansion must be in the range [0, 32768]
        BF.RESERVE h 0.1 10 NONSCALING EXPANSION 4 => -Nonscaling filters cannot expand
        BF.RESERVE h 0.1 10 WINDOW 0 => -ERR WINDOW needs...
        BF.RESERVE h 0.1 10 WINDOW 1e18 => -ERR ...
        BF.RESERVE h 0.1 10 WINDOW 5 EXPANSION 2 => -ERR a filter with a WINDOW cannot expand
        BF.RESERVE h 1e-300 10 => -ERR a rate of 1e-300 is out of reach...
        BF.RESERVE h 0.1 9223372036854775807 => -ERR ...
        BF.RESERVE h 0.1 1100000000 => -OOM ...
        EXISTS h => :0
    ",
    );
}

#[test]
fn a_nonscaling_filter_takes_exactly_its_capacity() {
    converse(
        "
        BF.RESERVE f 1e-6 3 NONSCALING => +OK
        BF.ADD f a => :1
        BF.MADD f a b b c c d a => [:0 :1 :0 :1 :0 -ERR non scaling filter is full]
        BF.ADD f d => -ERR non scaling filter is full
        BF.ADD f c => :0
        BF.MEXISTS f c d => [:1 :0]
        BF.CARD f => :3
    ",
    );
}

#[test]
fn a_growth_that_does_not_fit_is_refused_and_the_filter_stays_usable() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.call("BF.RESERVE f 1e-6 2000 EXPANSION 32768");
        let items = Vec::from_iter((0..2000).map(|item| item.to_string())).join(" ");
        assert!(!client.call(&format!("BF.MADD f {items}")).contains('-'));
        client.converse(
            "BF.MADD f 7 more => [:0 -OOM ...\nBF.MEXISTS f 7 more => [:1 :0]",
            false,
        );
    });
}

#[test]
fn the_rate_is_a_ceiling_across_growth_whatever_the_expansion() {
    serving(|address| {
        let mut client = Client::connect(address);
        let items = |range: std::ops::Range<u32>| {
            Vec::from_iter(range.map(|item| item.to_string())).join(" ")
        };
        for (expansion, count) in [(1, 5000), (2, 100_000), (5, 100_000)] {
            client.call(&format!(
                "BF.RESERVE {expansion} 0.01 100 EXPANSION {expansion}"
            ));
            assert!(
                !client
                    .call(&format!("BF.MADD {expansion} {}", items(0..count)))
                    .contains('-')
            );
            let answers = client.call(&format!(
                "BF.MEXISTS {expansion} {}",
                items(100_000..200_000)
            ));
            // Three standard deviations above 1% of 100,000.
            assert!(answers.matches(":1").count() < 1095, "{expansion}");
        }
    });
}

#[test]
fn merging() {
    converse(
        "
        BF.INSERT a NONSCALING ITEMS x => [:1]
        BF.INSERT b NONSCALING ITEMS y => [:1]
        BF.MERGE c a b => +OK
        BF.MEXISTS c x y z => [:1 :1 :0]
        EXPIRE a 50 => :1
        BF.MERGE a b => +OK
        BF.MEXISTS a x y => [:1 :1]
        TTL a => :...
        PERSIST a => :1
        BF.ADD g1 x => :1
        BF.ADD g2 y => :1
        BF.MERGE g1 g2 => +OK
        BF.MEXISTS g1 x y => [:1 :1]
        BF.MERGE d a nothing => -ERR not found
        BF.RESERVE large 0.01 10000 NONSCALING => +OK
        BF.MERGE d a large => -ERR the filters differ in...
        EXISTS d => :0
    ",
    );
}

#[test]
fn names() {
    converse(
        "
        BF.ADD a x => :1
        BF.ADD b y => :1
        TYPE a => +MBbloom--
        TYPE c => +none
        EXISTS a a c => :2
        TTL a => :-1
        TTL c => :-2
        EXPIRE c 10 => :0
        EXPIRE a 1000 XX => :0
        EXPIRE a 1000 NX => :1
        EXPIRE a 500 GT => :0
        EXPIRE a 9223372036854775807 => -ERR invalid expire time...
        RENAME a b => +OK
        RENAME a b => -ERR no such key
        RENAME b b => +OK
        BF.MEXISTS b x y => [:1 :0]
        PERSIST b => :1
        PERSIST b => :0
        BF.ADD c z => :1
        KEYS [a-b] => ['b']
        SCAN 0 MATCH c TYPE MBbloom-- => ['0' ['c']]
        SCAN 0 TYPE set => ['0' []]
        SCAN 0 COUNT 0 => -ERR syntax error
        DBSIZE => :2
        EXPIRE c -1 => :1
        DEL b b c => :1
        BF.ADD b x => :1
        UNLINK b => :1
        BF.ADD d x => :1
        FLUSHDB ASYNC => +OK
        BF.ADD d x => :1
        FLUSHALL => +OK
        DBSIZE => :0
    ",
    );
}

#[test]
fn a_full_window_refuses_keys_until_its_own_expire() {
    serving(|address| {
        let mut client = Client::connect(address);
        let add = |name: &str, from: u32| {
            let items = Vec::from_iter((from..from + 900).map(|item| item.to_string()));
            format!("BF.MADD {name} {}", items.join(" "))
        };
        for (name, seconds) in [("long", 1e6), ("short", 0.05)] {
            client.call(&format!("BF.RESERVE {name} 1e-6 1000 WINDOW {seconds}"));
            assert!(client.call(&add(name, 0)).starts_with("[:1 :1"));
        }
        assert!(client.call(&add("long", 1000)).starts_with("[-ERR"));
        client.await_reply("BF.EXISTS short 0", ":0");
        client.await_reply(&add("short", 1000), "[:1 :1");
    });
}

#[test]
fn deadlines_may_be_relative_or_absolute_in_seconds_or_milliseconds() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.call("BF.ADD f a");
        let (before, day) = (unix_millis() / 1000 * 1000, 86_400_000);
        for (command, time, left) in [
            ("EXPIRE", day / 1000, day),
            ("PEXPIRE", 2 * day, 2 * day),
            ("EXPIREAT", (before + 3 * day) / 1000, 3 * day),
            ("PEXPIREAT", before + 4 * day, 4 * day),
        ] {
            assert_eq!(client.call(&format!("{command} f {time}")), ":1");
            let [millis, seconds] =
                ["PTTL f", "TTL f"].map(|line| client.call(line)[1..].parse::<u64>().unwrap());
            let least = left - (unix_millis() - before);
            assert!((least..=left).contains(&millis), "{command}: {millis}");
            assert!(
                (least / 1000..=left / 1000).contains(&seconds),
                "{command}: {seconds}"
            );
        }
        client.converse("PEXPIREAT f 5 GT => :0\nPEXPIRE f 1 => :1", true);
        client.await_reply("KEYS *", "[]");
    });
}

#[test]
fn copying_and_renaming_to_a_free_name() {
    converse(
        "
        BF.ADD a x => :1
        BF.ADD b y => :1
        EXPIRE a 1000000 => :1
        COPY a b => :0
        COPY none c => :0
        COPY a a => -ERR source and destination objects are the same
        COPY a c DB 1 => -ERR DB index is out of range...
        COPY a c DB 0 => :1
        BF.ADD c z => :1
        BF.MEXISTS a x z => [:1 :0]
        PERSIST c => :1
        COPY c b REPLACE => :1
        BF.MEXISTS b x y z => [:1 :0 :1]
        RENAMENX a b => :0
        RENAMENX none d => -ERR no such key
        RENAMENX a d => :1
        EXISTS a d => :1
    ",
    );
}

#[test]
fn a_run_of_adds_is_answered_as_if_each_came_alone() {
    converse(
        "
        BF.RESERVE f 1e-6 2 NONSCALING => +OK
        BF.ADD f a => :1
        BF.ADD f a => :0
        BF.ADD g a => :1
        BF.ADD f b => :1
        BF.ADD f c => -ERR non scaling filter is full
        BF.ADD f a => :0
        BF.ADD f c => -ERR non scaling filter is full
        BF.EXISTS f b => :1
        BF.EXISTS f c => :0
    ",
    );
}

#[test]
fn a_filter_that_the_server_makes_takes_a_number_and_its_text_as_one_key() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    run(&Service::new(&store, &Metrics::default()), |address| {
        let script = "BF.RESERVE f 1e-9 9 => +OK\nBF.MADD f 42 007 => [:1 :1]\nBF.ADD g 42 => :1";
        Client::connect(address).converse(script, true);
    });
    store.close().unwrap();
    let [f, g] =
        ["f.bloom", "g.bloom"].map(|name| AnyFilter::load(folder.path().join(name)).unwrap());
    assert!(f.contains(&42) && f.contains("42") && !f.contains(&7) && g.contains(&42));
}

#[test]
fn a_scan_gives_every_lasting_name_once_while_others_come_and_go() {
    serving(|address| {
        let mut client = Client::connect(address);
        (0..100).for_each(|number| _ = client.call(&format!("BF.ADD f{number} x")));
        let (mut cursor, mut seen) = (String::from("0"), BTreeSet::new());
        for round in 0.. {
            let reply = client.call(&format!("SCAN {cursor} MATCH f* COUNT 7"));
            let mut words = reply.split('\'').skip(1).step_by(2).map(String::from);
            cursor = words.next().unwrap();
            assert!(words.all(|name| seen.insert(name)));
            if cursor == "0" {
                break;
            }
            for change in [
                format!("BF.ADD g{round} x"),
                format!("EXPIRE f{round} 999"),
                "DEL g1 g3".into(),
            ] {
                client.call(&change);
            }
        }
        assert_eq!(seen.len(), 100);
    });
}

#[test]
fn transactions() {
    converse(
        "
        EXEC => -ERR EXEC without MULTI
        MULTI => +OK
        BF.EXISTS f a => +QUEUED
        BF.ADD f a => +QUEUED
        MULTI => -ERR MULTI calls can not be nested
        BF.RESERVE f x 1 => +QUEUED
        CLIENT GETNAME => +QUEUED
        BF.EXISTS f a => +QUEUED
        RENAME g h => +QUEUED
        PEXPIRE f 1000000 => +QUEUED
        PING => +QUEUED
        EXEC => [:0 :1 -ERR bad error rate $-1 :1 -ERR no such key :1 +PONG]
        MULTI => +OK
        DEL f => +QUEUED
        DISCARD => +OK
        MULTI => +OK
        DEL f => +QUEUED
        SAVE => -ERR 'save' is not allowed inside a transaction
        EXEC => -EXECABORT ...
        MULTI => +OK
        EXEC => []
        BF.EXISTS f a => :1
    ",
    );
}

#[test]
fn of_many_transactions_that_test_and_add_one_key_just_one_finds_it_absent() {
    serving(|address| {
        let race = || {
            let mut client = Client::connect(address);
            let wins = (0..200).filter(|key| {
                client.converse(
                    &format!(
                        "MULTI => +OK\nBF.EXISTS f {key} => +QUEUED\nBF.ADD f {key} => +QUEUED"
                    ),
                    true,
                );
                client.call("EXEC").starts_with("[:0")
            });
            wins.count()
        };
        Client::connect(address).call("BF.RESERVE f 1e-9 1000");
        let wins = thread::scope(|scope| {
            [(); 4]
                .map(|()| scope.spawn(race))
                .map(|racer| racer.join().unwrap())
        });
        assert_eq!(wins.iter().sum::<usize>(), 200);
    });
}

#[test]
fn the_commands_round_them() {
    converse(
        "
        PING => +PONG
        PING hi => 'hi'
        ECHO hi => 'hi'
        SELECT 0 => +OK
        SELECT 1 => -ERR DB index is out of range...
        CLIENT SETINFO LIB-NAME x => +OK
        CLIENT SETNAME me => +OK
        CLIENT GETNAME => 'me'
        CLIENT MAINT_NOTIFICATIONS ON => -ERR unknown subcommand...
        COMMAND INFO bf.add set => [['bf.add' :3 [+write] :1 :1 :1 [] [] [] []] $-1]
        COMMAND COUNT => :54
        CLIENT TRACKING ON OPTIN => -ERR this server has no CLIENT TRACKING...
        CLIENT TRACKING OFF => +OK
        UNWATCH => +OK
        AUTH x => -ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?
        SET a b => -ERR unknown command 'SET'...
        BF.ADD f a => :1
        INFO keyspace => '# Keyspace...
        MEMORY USAGE f SAMPLES 0 => :...
        MEMORY USAGE g => $-1
        BF.DEBUG f => ['size:1' 'bytes:...
        BGSAVE => +Background saving started
        SAVE => +OK
        LASTSAVE => :1...
        QUIT => +OK
    ",
    );
}

#[test]
fn static_and_counting_files_are_served_and_a_static_one_takes_no_keys() {
    let (folder, strategy) = (tempfile::tempdir().unwrap(), AnyStrategy::default);
    StaticFilter::from_keys(["a"], 1e-9, strategy())
        .unwrap()
        .save(folder.path().join("s.bloom"))
        .unwrap();
    CountingFilter::new(10, 1e-9, strategy())
        .unwrap()
        .save(folder.path().join("c.bloom"))
        .unwrap();
    serving_folder(folder.path(), |address| {
        let mut client = Client::connect(address);
        for change in [
            "BF.ADD s b",
            "BF.MADD s b",
            "BF.MERGE s c",
            "BF.MERGE t s c",
        ] {
            let reply = client.call(change);
            assert!(
                reply.contains("-ERR") && reply.contains("static"),
                "{change}: {reply}"
            );
        }
        client.converse("BF.MADD c a a => [:1 :0]\nRENAME s t => +OK", false);
    });
    serving_folder(folder.path(), |address| {
        let script = "BF.MEXISTS t a b => [:1 :0]\nBF.CARD t => :1\nBF.EXISTS c a => :1";
        Client::connect(address).converse(script, false);
    });
}
