use std::io::Read;
use std::thread;
use std::time::Duration;

use bloom_thrift::Client;

use crate::wire::{dialects, text};
use crate::{Memory, loopback, running, serving};

#[test]
fn idle_and_stalled_clients_hold_up_neither_others_nor_a_stop() {
    let mut lingering = Vec::new();
    serving(&Memory::new(), |address| {
        for dialect in dialects() {
            let call = dialect.encode_call("addString", text("a"));
            for length in 0..call.len() {
                let mut wire = dialect.connect(address);
                wire.send(&call[..length]);
                lingering.push(wire);
            }
        }
        assert_eq!(Client::connect(address).unwrap().add("a"), Ok(true));
    });
    assert_eq!(lingering[0].stream.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_connection_past_the_limit_is_told_so_until_another_closes() {
    running(loopback().max_connections(2), &Memory::new(), |address| {
        let mut admitted = [(); 2].map(|()| Client::connect(address).unwrap());
        for dialect in dialects() {
            let error = dialect.connect(address).call("addString", text("a"));
            assert!(
                error
                    .unwrap_err()
                    .message
                    .contains("limit of 2 connections")
            );
        }
        assert_eq!(admitted[1].contains("a"), Ok(false));

        drop(admitted);
        let is_admitted = |_| {
            thread::sleep(Duration::from_millis(10));
            Client::connect(address).unwrap().add("a").is_ok()
        };
        assert!((0..2000).any(is_admitted));
    });
}
