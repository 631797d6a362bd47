use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use bloom_redis::Error;

use crate::proxy::{Fault, Proxy};
use crate::*;

#[test]
#[ignore = "needs redis-server"]
fn upload_and_download_are_bit_for_bit() {
    let server = Server::start(&[]);
    let local = local(three_shards().trim(), 0..500_000);
    Shared::upload(&address(&server), &local).unwrap();
    assert_fails!(Shared::upload(&address(&server), &local), Error::Exists(_));

    let shared = open(&address(&server));
    assert_eq!(hits(&shared, 0..500_000), 500_000);
    let downloaded = shared.download().unwrap();
    assert_eq!(downloaded, local);
    assert_eq!(downloaded.stats(), local.stats());
}

#[test]
#[ignore = "needs redis-server"]
fn clients_that_create_at_once_share_one_filter() {
    let server = Server::start(&[]);
    let was_new = at_once(8, |client| {
        let filter = create(&address(&server), three_shards());
        filter.insert(&client).unwrap();
        filter.insert("all").unwrap()
    });
    assert_eq!(was_new.iter().filter(|&&new| new).count(), 1);
    assert_eq!(hits(&open(&address(&server)), 0..8), 8);
    assert_eq!(server.keys().len(), 4);
    let writes = server.info("cmdstat_setrange").unwrap();
    assert!(writes.starts_with("calls=3,"), "{writes}");
}

#[test]
#[ignore = "needs redis-server"]
fn readers_see_the_old_filter_or_the_new_one_whole() {
    const REPLACEMENTS: u64 = 12;
    let server = Server::start(&[]);
    let address = address(&server);
    let versions = [
        local(three_shards(), 0..100),
        local(Config::new(7_000_000, 0.01), 100..200),
    ];
    Shared::upload(&address, &versions[0]).unwrap();
    let replaced = AtomicU64::new(0);
    at_once(3, |role| {
        let (filter, mut answers) = (open(&address), [false; 200]);
        if role == 0 {
            for turn in 1..=REPLACEMENTS {
                Shared::replace(&address, &versions[turn as usize % 2]).unwrap();
                replaced.store(turn, SeqCst);
            }
        }
        for _ in (0..100_000).take_while(|_| replaced.load(SeqCst) < REPLACEMENTS) {
            if role == 1 {
                filter.contains_many(&keys(0..200), &mut answers).unwrap();
                let (first, second) = answers.split_at(100);
                assert!(first == [answers[0]; 100] && second == [!answers[0]; 100]);
            } else {
                assert!(versions.contains(&filter.download().unwrap()));
            }
        }
    });
    assert_eq!(server.keys().len(), 4);
}

/// Once any client has seen the new filter, no insert may go to the old one.
#[test]
#[ignore = "needs redis-server"]
fn an_insert_that_races_a_replacement_lands_in_the_new_filter() {
    let server = Server::start(&[]);
    let address = address(&server);
    let writer = create(&address, three_shards());
    for round in 1..=5 {
        let (start, mark) = (round * 1_000, round);
        let new = local(three_shards(), mark..mark + 1);
        at_once(2, |role| {
            if role == 0 {
                return drop(Shared::replace(&address, &new).unwrap());
            }
            redis_testbed::wait_until("the new filter shows", || {
                writer.insert_many(&keys(100..200)).unwrap();
                open(&address).contains(&mark).unwrap()
            });
            writer.insert_many(&keys(start..start + 100)).unwrap();
        });
        assert_eq!(hits(&open(&address), start..start + 100), 100);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_replacement_with_other_digests_stops_old_clients() {
    let server = Server::start(&[]);
    let old = create(&address(&server), small());
    for new in [
        local(small().ignore_case(), 0..1),
        Local::with_config(small(), Xxh3::with_seed(1)).unwrap(),
    ] {
        Shared::replace(&address(&server), &new).unwrap();
        assert_fails!(old.insert("a"), Error::Filter(_));
        assert_fails!(old.contains(&0), Error::Filter(_));
        assert_eq!(server.keys().len(), 2);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn an_upload_cut_short_leaves_the_old_filter_and_is_cleared_away() {
    for last_words in [":2}", "PERSIST\r\n", "\r\ncommit"] {
        let server = Server::start(&[]);
        let (proxy, new) = (Proxy::to(&server), local(three_shards(), 100..200));
        let old = Shared::upload(&address(&server), &local(small(), 0..100)).unwrap();
        proxy.on(last_words, Fault::Die);
        let outcome = Shared::replace(&proxy.address(2), &new);
        if last_words.ends_with("commit") {
            assert_fails!(outcome, Error::MaybePublished { .. });
        } else {
            assert_fails!(outcome, Error::ReplyLost { .. });
        }
        assert!(shards(&server).len() > 1, "the upload left no shard");
        for filter in [&old, &open(&address(&server))] {
            assert_eq!((hits(filter, 0..100), hits(filter, 100..200)), (100, 0));
        }

        Shared::replace(&address(&server), &new).unwrap();
        assert_eq!((hits(&old, 0..100), hits(&old, 100..200)), (0, 100));
        assert_eq!(server.keys().len(), 4);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn the_next_client_finishes_a_replacement_whose_own_died() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server);
    let stale = create(&address(&server), small());
    proxy.on("UNLINK", Fault::Die);
    assert_fails!(
        Shared::replace(&proxy.address(2), &local(small(), 0..100)),
        Error::Published { .. }
    );
    assert_eq!(shards(&server).len(), 2);

    let fresh = open(&address(&server));
    assert_eq!(shards(&server).len(), 1);
    assert_eq!(stale.insert("alice"), Ok(true));
    assert_eq!(fresh.contains("alice"), Ok(true));
    assert_eq!(hits(&stale, 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn an_upload_succeeds_although_the_reply_to_its_commit_is_lost() {
    let server = Server::start(&[]);
    let proxy = Proxy::to(&server);
    proxy.on("\r\ncommit", Fault::LoseReply);
    Shared::upload(&proxy.address(60), &local(small(), 0..100)).unwrap();
    assert_eq!(hits(&open(&address(&server)), 0..100), 100);
}

#[test]
#[ignore = "needs redis-server"]
fn an_upload_that_does_not_fit_leaves_nothing() {
    for policy in ["noeviction", "volatile-ttl"] {
        let server = Server::start(&["--maxmemory", "30mb", "--maxmemory-policy", policy]);
        let old = Shared::upload(&address(&server), &local(small(), 0..100)).unwrap();
        let before = server.keys();
        assert_fails!(
            Shared::replace(
                &address(&server),
                &local(Config::new(40_000_000, 0.01), 0..1)
            ),
            Error::Refused { .. } | Error::ShardLost(_)
        );
        assert_eq!(server.keys(), before);
        assert_eq!(hits(&old, 0..100), 100);

        server.run::<()>(("CONFIG", "SET", "maxmemory", 1));
        old.delete().unwrap();
        assert_eq!(server.keys(), [""; 0]);
    }
}

#[test]
#[ignore = "needs redis-server"]
fn a_claim_that_fails_holds_up_nobody() {
    let server = Server::start(&[]);
    let (proxy, new) = (Proxy::to(&server), local(small(), 0..1));
    proxy.on("\r\nclaim", Fault::LoseReply);
    for address in [
        proxy.address(60),
        address_with(&server, "replicas=1&timeout=2"),
    ] {
        assert_fails!(
            Shared::upload(&address, &new),
            Error::ReplyLost { .. } | Error::Unreplicated { .. }
        );
        assert_eq!(server.keys(), [""; 0]);
    }
}
