use std::thread;

use bloom_resp::limits::{COMMAND_BYTES, NAME_BYTES};

use crate::{Client, MAX_CONNECTIONS, encode, encode_line, serving, serving_folder};

#[test]
fn nothing_but_authentication_works_without_the_password() {
    serving_folder(
        tempfile::tempdir().unwrap().path(),
        Some("secret"),
        |address| {
            let script = "
            BF.EXISTS f a => -NOAUTH ...
            BF.ADD f a => -NOAUTH ...
            MULTI => -NOAUTH ...
            HELLO 3 => -NOAUTH ...
            AUTH secre => -WRONGPASS ...
            AUTH admin secret => -WRONGPASS ...
            HELLO 3 AUTH default wrong => -WRONGPASS ...
            INFO => -NOAUTH ...
            AUTH secret => +OK
            DBSIZE => :0
        ";
            Client::connect(address).converse(script, true);
            Client::connect(address).converse(
                "HELLO 3 AUTH default secret => {...\nBF.ADD f a => #t",
                true,
            );

            let mut stranger = Client::connect(address);
            stranger.send(b"*2\r\n$4\r\nAUTH\r\n$1000000\r\n");
            assert!(stranger.reply().contains("limit of 16384 bytes") && stranger.is_closed());
        },
    );
}

#[test]
fn an_http_request_runs_no_command() {
    serving(|address| {
        for start in [
            "POST / HTTP/1.1\r\nHost: x",
            "GET /a HTTP/1.0",
            "OPTIONS * HTTP/1.1",
            "ECHO / HTTP/1.1",
            "Host: x",
        ] {
            let mut browser = Client::connect(address);
            browser.send(
                &[
                    start.as_bytes(),
                    b"\r\n\r\nBF.ADD f a\r\n",
                    &encode_line("BF.ADD f b"),
                ]
                .concat(),
            );
            assert!(browser.reply().contains("not HTTP") && browser.is_closed());
        }
        assert_eq!(Client::connect(address).call("DBSIZE"), ":0");
    });
}

#[test]
fn commands_before_a_malformed_one_are_answered_and_the_limit_is_named() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.send(
            format!(
                "BF.EXISTS f a\nBF.ADD f a\n*1\r\n${}\r\n",
                COMMAND_BYTES + 1
            )
            .as_bytes(),
        );
        assert_eq!([client.reply(), client.reply()], [":0", ":1"]);
        assert!(
            client
                .reply()
                .contains(&format!("limit of {COMMAND_BYTES} bytes"))
                && client.is_closed()
        );

        let reply =
            Client::connect(address).call(&format!("BF.ADD {} a", "n".repeat(NAME_BYTES + 1)));
        assert!(reply.contains("name is past the limit"), "{reply}");
    });
}

#[test]
fn a_clients_words_cannot_forge_a_reply() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.send(&encode(&[b"x\r\n+OK"]));
        assert!(client.reply().starts_with("-ERR unknown command"));
        assert_eq!(client.call("PING"), "+PONG");
    });
}

#[test]
fn a_pipeline_that_is_sent_whole_before_any_reply_is_read_does_not_deadlock() {
    serving(|address| {
        let (mut client, message) = (Client::connect(address), "m".repeat(1000));
        client.send(&encode_line(&format!("ECHO {message}")).repeat(40_000));
        assert!((0..40_000).all(|_| client.reply().len() == 1002));
    });
}

#[test]
fn stalled_clients_hold_up_nobody_and_one_past_the_limit_is_told_so() {
    serving(|address| {
        let mut clients = Vec::from_iter((0..MAX_CONNECTIONS).map(|_| Client::connect(address)));
        clients[0].send(b"*3\r\n$6\r\nBF.ADD\r\n$1\r\nf\r\n$1");
        assert_eq!(clients[1].call("BF.ADD f a"), ":1");
        assert!(
            Client::connect(address)
                .call("PING")
                .starts_with("-ERR max number of clients reached")
        );
        clients[0].send(b"\r\na\r\n");
        assert_eq!(clients[0].reply(), ":0");
    });
}

#[test]
fn lookups_never_miss_a_key_while_adds_dumps_and_checkpoints_go_on() {
    serving(|address| {
        Client::connect(address).call("BF.RESERVE f 1e-9 1000");
        thread::scope(|scope| {
            let adders = [0, 1].map(|adder| {
                scope.spawn(move || {
                    let mut client = Client::connect(address);
                    let batch = |round| {
                        Vec::from_iter((0..500).map(|key| format!("{adder}/{round}/{key}")))
                            .join(" ")
                    };
                    for round in 0..100 {
                        assert!(
                            !client
                                .call(&format!("BF.MADD f {}", batch(round)))
                                .contains(":0")
                        );
                        let answers = client.call(&format!(
                            "BF.MEXISTS f {} {}",
                            batch(round),
                            batch(round / 2)
                        ));
                        assert!(!answers.contains(":0"));
                    }
                })
            });
            let mut operator = Client::connect(address);
            while !adders.iter().all(|adder| adder.is_finished()) {
                operator.converse("SAVE => +OK\nBF.SCANDUMP f 0 => [:...", false);
            }
            assert_eq!(operator.call("BF.CARD f"), ":100000");
        });
    });
}
