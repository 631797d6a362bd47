//! The rate, and the limits on what one client can make the server hold.

use std::ops::Range;

use bloom_resp::limits::{QUEUED_BYTES, QUEUED_COMMAND_BYTES, REPLY_BYTES};

use crate::{Client, converse, encode_line, serving, serving_with};

fn send_keys(client: &mut Client, command: &str, keys: Range<u32>) -> String {
    let keys = Vec::from_iter(keys.map(|key| key.to_string())).join(" ");
    client.call(&format!("{command} {keys}"))
}

#[track_caller]
fn assert_keeps_rate(client: &mut Client, name: &str, rate: f64) {
    const PROBES: u32 = 40_000;
    let answers = send_keys(
        client,
        &format!("BF.MEXISTS {name}"),
        1_000_000..1_000_000 + PROBES,
    );
    let measured = answers.matches(":1").count() as f64 / f64::from(PROBES);
    let deviation = (rate * (1.0 - rate) / f64::from(PROBES)).sqrt();
    assert!(
        measured < rate + 3.0 * deviation,
        "{name}: {measured} for {rate}"
    );
}

#[test]
fn full_and_grown_filters_keep_a_high_rate() {
    serving(|address| {
        let mut client = Client::connect(address);
        for rate in [0.1, 0.3, 0.5] {
            for (name, settings) in [
                ("fixed", "5000 NONSCALING"),
                ("even", "100 EXPANSION 1"),
                ("doubling", "100"),
            ] {
                assert_eq!(
                    client.call(&format!("BF.RESERVE {name} {rate} {settings}")),
                    "+OK"
                );
                for from in (0..20_000).step_by(1000) {
                    send_keys(&mut client, &format!("BF.MADD {name}"), from..from + 1000);
                }
                assert_keeps_rate(&mut client, name, rate);
            }
            client.converse(
                "BF.CARD fixed => :5000\nBF.INFO fixed CAPACITY => [:5000]\nFLUSHDB => +OK",
                false,
            );
        }
    });
}

#[test]
fn a_merge_keeps_a_high_rate_or_is_refused() {
    serving(|address| {
        let mut client = Client::connect(address);
        for (rate, option) in [
            (0.1, "NONSCALING"),
            (0.5, "NONSCALING"),
            (0.5, "EXPANSION 2"),
        ] {
            let mut refusals = Vec::new();
            for each in [2500, 3000, 4000, 5500, 7000] {
                for (name, from) in [("a", 0), ("b", 10_000)] {
                    client.call(&format!("BF.RESERVE {name} {rate} 5000 {option}"));
                    // A false positive goes uncounted only if an earlier batch caused it.
                    for from in (from..from + each).step_by(500) {
                        send_keys(&mut client, &format!("BF.MADD {name}"), from..from + 500);
                    }
                }
                refusals.push(client.call("BF.MERGE a b") != "+OK");
                assert_keeps_rate(&mut client, "a", rate);
                client.call("FLUSHDB");
            }
            assert!(!refusals[0] && refusals[4], "{rate} {option}: {refusals:?}");
        }
    });
}

#[test]
fn names_are_listed_in_order_but_never_among_the_changes_of_a_transaction() {
    converse(
        "
        BF.ADD a x => :1
        KEYS * => ['a']
        BF.ADD b x => :1
        MULTI => +OK
        KEYS b => +QUEUED
        EXEC => [['b']]
        MULTI => +OK
        DEL a => +QUEUED
        SCAN 0 => +QUEUED
        EXEC => -EXECABORT KEYS and SCAN...
        EXISTS a => :1
    ",
    );
}

#[test]
fn a_transaction_cannot_build_a_reply_of_any_size() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.call(&format!("CLIENT SETNAME {}", "n".repeat(REPLY_BYTES / 8)));
        client.call("MULTI");
        (0..10).for_each(|_| assert_eq!(client.call("CLIENT GETNAME"), "+QUEUED"));
        assert_eq!(
            client
                .call("EXEC")
                .matches("-ERR the reply is past")
                .count(),
            2
        );
    });
}

#[test]
fn a_listing_that_the_buffers_cannot_hold_is_refused_and_the_connection_goes_on() {
    serving_with(
        |service| service.max_buffers(200_000),
        |address| {
            let (mut client, name) = (Client::connect(address), "n".repeat(60_000));
            client.call(&format!("BF.ADD {name} key"));
            client.call("MULTI");
            (0..10).for_each(|_| assert_eq!(client.call("KEYS *"), "+QUEUED"));
            let reply = client.call("EXEC");
            let (listed, refused) = (reply.matches(&name).count(), reply.matches("-OOM").count());
            assert!((1..=3).contains(&listed) && listed + refused == 10);
            assert_eq!(client.call("DBSIZE"), ":1");
        },
    );
}

#[test]
fn short_commands_count_towards_the_size_of_a_transaction() {
    serving(|address| {
        let (mut client, count) = (
            Client::connect(address),
            QUEUED_BYTES / QUEUED_COMMAND_BYTES,
        );
        client.call("MULTI");
        client.send(&encode_line("PING").repeat(count));
        assert!((0..count).any(|_| client.line().contains("past the limit")));
    });
}

#[test]
fn a_filter_can_be_reset_in_one_transaction_when_two_would_not_fit() {
    converse(
        "
        BF.RESERVE f 0.01 50000000 NONSCALING => +OK
        BF.RESERVE g 0.01 50000000 NONSCALING => -OOM...
        SAVE => +OK
        MULTI => +OK
        DEL f => +QUEUED
        BF.RESERVE f 0.01 50000000 NONSCALING => +QUEUED
        EXEC => [:1 +OK]
    ",
    );
}
