use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use bloom_core::{CountingFilter, StaticFilter};
use bloom_strategies::AnyStrategy;

use crate::{Client, converse, serving, serving_folder};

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
fn filters_and_keys_expire_and_a_full_window_takes_keys_again() {
    serving(|address| {
        let mut client = Client::connect(address);
        let batch =
            |from: u32| Vec::from_iter((from..from + 900).map(|item| item.to_string())).join(" ");
        client.converse(
            "BF.ADD f a => :1\nEXPIRE f 1 => :1\nBF.RESERVE w 1e-6 1000 WINDOW 0.7 => +OK",
            true,
        );
        let adds = [0, 1000].map(|from| format!("BF.MADD w {}", batch(from)));
        client.converse(
            &format!("{} => [:1 :1...\n{} => [-ERR ...", adds[0], adds[1]),
            true,
        );
        thread::sleep(Duration::from_millis(1100));
        client.converse(
            &format!(
                "KEYS * => ['w']\nBF.EXISTS w 0 => :0\n{} => [:1 :1...",
                adds[1]
            ),
            false,
        );
    });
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
        PING => +QUEUED
        EXEC => [:0 :1 -ERR bad error rate $-1 :1 -ERR no such key +PONG]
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
        COMMAND COUNT => :37
        AUTH x => -ERR AUTH <password> called without...
        SET a b => -ERR unknown command 'SET'...
        BF.ADD f a => :1
        INFO keyspace => '# Keyspace...
        SAVE => +OK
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
    serving_folder(folder.path(), None, |address| {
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
    serving_folder(folder.path(), None, |address| {
        let script = "BF.MEXISTS t a b => [:1 :0]\nBF.CARD t => :1\nBF.EXISTS c a => :1";
        Client::connect(address).converse(script, false);
    });
}
