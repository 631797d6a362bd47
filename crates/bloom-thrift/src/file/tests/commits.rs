use std::sync::mpsc::{self, Receiver};

use bloom_core::{BloomFilter, Digest};
use bloom_strategies::AnyStrategy;

use super::volatile::{Step, Volatile};
use super::{EAGER, digests};
use crate::file::journal::Policy;
use crate::file::writer::{Add, Job};
use crate::{FileStore, Refusal, Store};

fn open(capacity: u64, policy: Policy) -> (Volatile, FileStore) {
    let disk = Volatile::holding(BloomFilter::new(capacity, 1e-6, AnyStrategy::default()).unwrap());
    (disk.clone(), FileStore::on(disk, policy).unwrap())
}

/// Queues an add as `Store::add` does, without waiting for it.
fn queue(store: &FileStore, digests: Vec<Digest>) -> Receiver<Result<Vec<bool>, Refusal>> {
    let (reply, result) = mpsc::sync_channel(1);
    store.jobs.send(Job::Add(Add { digests, reply })).unwrap();
    result
}

#[test]
fn adds_that_come_during_a_sync_wait_and_share_the_next() {
    let (disk, store) = open(1000, Policy::default());
    let syncs = disk.count(Step::SyncLog);
    disk.stall(Some(Step::SyncLog));
    let first = queue(&store, digests(0..1));
    disk.wait_until_stalled();

    let repeat = queue(&store, digests(0..1));
    let others = Vec::from_iter((1..50).map(|key| queue(&store, digests(key..key + 2))));
    assert!(first.try_recv().is_err() && repeat.try_recv().is_err());
    assert_eq!(store.contains(&digests(0..1)), Ok(vec![false]));

    disk.stall(None);
    assert_eq!(first.recv().unwrap(), Ok(vec![true]));
    assert_eq!(repeat.recv().unwrap(), Ok(vec![false]));
    for (index, other) in others.iter().enumerate() {
        assert_eq!(other.recv().unwrap(), Ok(vec![index == 0, true]));
    }
    assert_eq!(store.add(&digests(0..50)), Ok(vec![false; 50]));
    assert_eq!(disk.count(Step::SyncLog), syncs + 2);
}

#[test]
fn a_failed_sync_fails_a_waiting_repeat_and_every_later_add() {
    let (disk, store) = open(1000, Policy::default());
    store.add(&digests(0..1)).unwrap();
    disk.fail_after(1);
    let adds = [1..2, 1..2, 2..3, 0..1].map(|keys| queue(&store, digests(keys)));
    for add in adds {
        assert!(matches!(add.recv().unwrap(), Err(Refusal::Unavailable(_))));
    }
    let refusal = store.add(&digests(0..1)).unwrap_err();
    assert!(matches!(refusal, Refusal::Unavailable(why) if why.contains("the disk failed")));
    assert_eq!(store.contains(&digests(0..2)), Ok(vec![true, false]));
    assert!(store.close().is_err());
    assert_eq!(disk.state().steps.last(), Some(&Step::SyncLog));
}

#[test]
fn lookups_go_on_during_a_fold_with_adds_waiting() {
    let (disk, store) = open(200, EAGER);
    disk.stall(Some(Step::RenameFilter));
    store.add(&digests(0..100)).unwrap();
    disk.wait_until_stalled();
    let waiting = queue(&store, digests(100..101));
    assert_eq!(store.contains(&digests(99..101)), Ok(vec![true, false]));
    disk.stall(None);
    assert_eq!(waiting.recv().unwrap(), Ok(vec![true]));
}

#[test]
fn adds_that_share_a_sync_share_the_room() {
    let (disk, store) = open(1000, Policy::default());
    disk.stall(Some(Step::SyncLog));
    let _first = queue(&store, digests(0..1));
    disk.wait_until_stalled();
    let adds = [1000..1600, 2000..2600, 3000..3300].map(|keys| queue(&store, digests(keys)));
    disk.stall(None);
    assert_eq!(
        adds.map(|add| add.recv().unwrap().is_ok()),
        [true, false, true]
    );
}
