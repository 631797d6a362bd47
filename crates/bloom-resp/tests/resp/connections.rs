use std::io::Write;
use std::net::Shutdown;
use std::sync::{OnceLock, mpsc};
use std::thread;

use bloom_resp::Service;
use bloom_resp::limits::{COMMAND_BYTES, NAME_BYTES};
use bloom_store::Request;
use bloom_store::net::Metrics;

use crate::{Client, MAX_CONNECTIONS, encode, encode_line, open, run, serving, serving_with};

#[test]
fn nothing_but_authentication_works_without_the_password() {
    serving_with(
        |service| service.password("secret"),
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
fn the_second_password_may_look_and_download_but_change_nothing() {
    serving_with(
        |service| service.password("write").read_password("read"),
        |address| {
            let mut client = Client::connect(address);
            let script = "
                AUTH write => +OK
                BF.ADD f a => :1
                AUTH read => +OK
                BF.EXISTS f a => :1
                BF.HEADER f => [...
                BF.SCANDUMP f 0 => [:...
                BF.BACKUP START => :1
                MULTI => +OK
                BF.ADD f b => -NOPERM ...
                EXEC => -EXECABORT ...
            ";
            client.converse(script, true);
            for change in [
                "BF.ADD f b",
                "BF.MADD f b",
                "BF.INSERT f ITEMS b",
                "BF.RESERVE g 0.1 9",
                "BF.DADD f t 1 12345678",
                "BF.SOURCE f x",
                "BF.MERGE g f",
                "BF.LOADCHUNK g 1 x",
                "DEL f",
                "UNLINK f",
                "RENAME f g",
                "RENAMENX f g",
                "COPY f g",
                "EXPIRE f 0",
                "PEXPIRE f 0",
                "EXPIREAT f 0",
                "PEXPIREAT f 0",
                "PERSIST f",
                "FLUSHDB",
                "FLUSHALL",
                "SAVE",
                "BGSAVE",
            ] {
                assert!(client.call(change).starts_with("-NOPERM"), "{change}");
            }
            client.converse("KEYS * => ['f']\nBF.CARD f => :1", true);
        },
    );
}

#[test]
fn clients_hear_that_the_filters_are_loading_and_never_that_a_key_is_absent() {
    let (folder, store) = (tempfile::tempdir().unwrap(), OnceLock::new());
    run(&Service::loading(&store, &Metrics::default()), |address| {
        let mut client = Client::connect(address);
        let script = "
            HELLO 2 => [...
            SELECT 0 => +OK
            INFO persistence => '# Persistence...
            BF.EXISTS f a => -LOADING Redis is loading the dataset in memory
            BF.ADD f a => -LOADING ...
            BF.SCANDUMP f 0 => -LOADING ...
            PING => -LOADING ...
            MULTI => +OK
            BF.ADD f a => -LOADING ...
        ";
        client.converse(script, true);
        store.get_or_init(|| open(folder.path()));
        client.converse("EXEC => -EXECABORT ...\nBF.ADD f a => :1", true);
    });
}

#[test]
fn a_line_may_have_quotes_and_a_client_that_has_finished_writing_is_answered() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.send(b"BF.ADD f a\r\nBF.ADD f \"a b\"\r\nKEYS '*'\r\nBF.EXISTS f 'a b'\r\n");
        client.0.get_ref().shutdown(Shutdown::Write).unwrap();
        assert_eq!(
            [(); 4].map(|()| client.reply()),
            [":1", ":1", "['f']", ":1"]
        );
        assert!(client.is_closed());
    });
}

#[test]
fn commands_that_wait_for_the_logs_writer_hold_up_no_lookup() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    run(&Service::new(&store, &Metrics::default()), |address| {
        let [mut adder, mut saver, mut reader] = [(); 3].map(|()| Client::connect(address));
        adder.call("BF.RESERVE f 1e-9 10");
        let (release, released) = mpsc::channel();
        let hold = Request::Read(Box::new(move |_| released.recv().unwrap_or_default()));
        store.submit(vec![hold], drop);
        adder.send(&encode_line("BF.ADD f a"));
        saver.send(&encode_line("SAVE"));
        (0..100).for_each(|_| assert_eq!(reader.call("BF.EXISTS f a"), ":0"));
        drop(release);
        assert_eq!([adder.reply(), saver.reply()], [":1", "+OK"]);
        assert_eq!(reader.call("BF.EXISTS f a"), ":1");
    });
}

#[test]
fn clients_that_never_read_are_closed_when_the_buffers_run_out_and_others_are_served() {
    const BUDGET: usize = 8 << 20;
    serving_with(
        |service| service.max_buffers(BUDGET),
        |address| {
            let echoes = &encode_line(&format!("ECHO {}", "m".repeat(1000))).repeat(1000);
            thread::scope(|scope| {
                for mut hoarder in [(); 2].map(|()| Client::connect(address)) {
                    // The system's own socket buffers hold some megabytes more.
                    let is_closed = move |_| hoarder.0.get_mut().write_all(echoes).is_err();
                    scope.spawn(|| assert!((0..100).any(is_closed)));
                }
                assert_eq!(Client::connect(address).call("BF.ADD f a"), ":1");
            });
            let mut client = Client::connect(address);
            client.send(echoes);
            assert!((0..1000).all(|_| client.reply().len() == 1002));

            client.call("MULTI");
            let refusal =
                (0..100).map(|_| client.call(&format!("ECHO {}", "m".repeat(BUDGET / 50))));
            let refusal = { refusal }.find(|reply| reply != "+QUEUED").unwrap();
            assert!(refusal.contains(&format!("limit of {BUDGET} bytes")) && client.is_closed());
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
        let refusal = Client::connect(address).call("PING");
        assert_eq!(refusal, "-ERR max number of clients reached");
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
