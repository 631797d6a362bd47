use std::sync::mpsc::{self, Receiver};

use bloom_core::{BloomFilter, Digest, KeyTypes, ScalableFilter};
use bloom_strategies::AnyStrategy;

use super::volatile::{Step, Volatile};
use super::{EAGER, add, digests};
use crate::plan::Task;
use crate::writer::Outcomes;
use crate::{FileStore, Options, Outcome, Refusal, Request, Store};

fn open(capacity: u64, options: Options) -> (Volatile, FileStore) {
    let disk = Volatile::holding(BloomFilter::new(capacity, 1e-6, AnyStrategy::default()).unwrap());
    (disk.clone(), disk.open(options).unwrap())
}

/// Queues an add as `Store::add` does, without waiting for it.
fn queue(store: &FileStore, digests: Vec<Digest>) -> Queued {
    let (reply, outcomes) = mpsc::sync_channel(1);
    let tasks = vec![Task::Request(Request::AddDigests {
        name: b""[..].into(),
        digests,
        types: KeyTypes::UNKNOWN,
        only_if: Box::new(|_| true),
    })];
    (store.engine).submit(tasks, move |outcomes| _ = reply.send(outcomes));
    Queued(outcomes)
}

struct Queued(Receiver<Outcomes>);

impl Queued {
    fn wait(&self) -> Result<Vec<bool>, Refusal> {
        match self.0.recv().unwrap().remove(0)? {
            Outcome::Added { was_new, .. } => Ok(was_new),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn adds_that_come_during_a_sync_wait_and_share_the_next() {
    let (disk, store) = open(1000, Options::default());
    let syncs = disk.count(Step::SyncLog);
    disk.stall(Some(Step::SyncLog));
    let first = queue(&store, digests(0..1));
    disk.wait_until_stalled();

    let repeat = queue(&store, digests(0..1));
    let others = Vec::from_iter((1..50).map(|key| queue(&store, digests(key..key + 2))));
    assert!(first.0.try_recv().is_err() && repeat.0.try_recv().is_err());
    assert_eq!(store.contains(&digests(0..1)), Ok(vec![false]));

    disk.stall(None);
    assert_eq!(first.wait(), Ok(vec![true]));
    assert_eq!(repeat.wait(), Ok(vec![false]));
    for (index, other) in others.iter().enumerate() {
        assert_eq!(other.wait(), Ok(vec![index == 0, true]));
    }
    assert_eq!(add(&store, &digests(0..50)), Ok(vec![false; 50]));
    assert_eq!(disk.count(Step::SyncLog), syncs + 2);
}

#[test]
fn a_failed_sync_fails_a_waiting_repeat_and_every_later_add() {
    let (disk, store) = open(1000, Options::default());
    add(&store, &digests(0..1)).unwrap();
    disk.fail_after(1);
    let adds = [1..2, 1..2, 2..3, 0..1].map(|keys| queue(&store, digests(keys)));
    for add in adds {
        assert!(matches!(add.wait(), Err(Refusal::Unavailable(_))));
    }
    let refusal = add(&store, &digests(0..1)).unwrap_err();
    assert!(matches!(refusal, Refusal::Unavailable(why) if why.contains("the disk failed")));
    assert_eq!(store.contains(&digests(0..2)), Ok(vec![true, false]));
    assert!(store.close().is_err());
    let steps = disk.state().steps.clone();
    let failed = steps
        .iter()
        .rposition(|&step| step == Step::SyncLog)
        .unwrap();
    assert_eq!(
        disk.state().failing,
        Some(failed),
        "the broken log is never synced again"
    );
    assert!(!steps[failed..].contains(&Step::Append));
}

#[test]
fn lookups_and_adds_go_on_during_a_checkpoint_even_if_the_filter_must_grow() {
    let disk = Volatile::holding(ScalableFilter::new(200, 1e-9, AnyStrategy::default()).unwrap());
    let store = disk.open(EAGER).unwrap();
    disk.stall(Some(Step::RenameFilter));
    add(&store, &digests(0..200)).unwrap();
    disk.wait_until_stalled();
    assert_eq!(
        add(&store, &digests(199..5000)).unwrap()[..3],
        [false, true, true]
    );
    assert_eq!(add(&store, &digests(4999..5001)), Ok(vec![false, true]));
    assert_eq!(store.contains(&digests(5000..5002)), Ok(vec![true, false]));
    assert_eq!(store.stats().unwrap().item_count, 5003);

    disk.stall(None);
    store.close().unwrap();
    let (saved, _) = disk.file().unwrap();
    assert!(!saved.contains_each(&digests(0..5001)).contains(&false));
}

#[test]
fn keys_that_wait_for_a_checkpoint_take_up_room() {
    let (disk, store) = open(1000, EAGER);
    disk.stall(Some(Step::RenameFilter));
    add(&store, &digests(0..300)).unwrap();
    disk.wait_until_stalled();
    let adds = [1000..1600, 2000..2600].map(|keys| add(&store, &digests(keys)).is_ok());
    disk.stall(None);
    assert_eq!(adds, [true, false]);
}

#[test]
fn adds_that_share_a_sync_share_the_room() {
    let (disk, store) = open(1000, Options::default());
    disk.stall(Some(Step::SyncLog));
    let _first = queue(&store, digests(0..1));
    disk.wait_until_stalled();
    let adds = [1000..1600, 2000..2600, 3000..3300].map(|keys| queue(&store, digests(keys)));
    disk.stall(None);
    assert_eq!(adds.map(|add| add.wait().is_ok()), [true, false, true]);
}
