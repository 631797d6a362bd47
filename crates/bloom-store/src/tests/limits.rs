//! Filters and logs at their limits, while a checkpoint is held up.

use std::sync::mpsc;

use bloom_core::{Config, KeyTypes, ScalableFilter};
use bloom_strategies::{AnyFilter, AnyStrategy};

use super::volatile::{Step, Volatile};
use super::{add, digests};
use crate::plan::Task;
use crate::{FileStore, Items, Options, Outcome, Request, Store};

fn start_stalled_checkpoint(disk: &Volatile, store: &FileStore) {
    disk.stall(Some(Step::RenameFilter));
    store.engine.start_save();
    disk.wait_until_stalled();
}

fn bytes_of(store: &FileStore) -> Vec<u8> {
    let (filter, mut bytes) = (store.catalog().get(b"").unwrap().filter, Vec::new());
    filter.write_to(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_replay_gives_the_very_bits_of_a_filter_that_filled_its_last_stage_during_a_checkpoint() {
    // At this rate many keys are false positives, and which ones depends on the order of the keys.
    let config = Config::new(2, 0.5).growth(1);
    let disk =
        Volatile::holding(ScalableFilter::with_config(config, AnyStrategy::default()).unwrap());
    let store = disk.open(Options::default()).unwrap();
    let adding = |keys: std::ops::Range<u32>| {
        let mut items = Items::default();
        keys.for_each(|key| items.push(format!("key {key}").as_bytes()));
        let (name, if_missing) = (b""[..].into(), None);
        let request = Request::AddEach {
            name,
            items,
            if_missing,
        };
        match store.engine.commit_one(Task::Request(request)) {
            Ok(Outcome::AddedEach { was_new, .. }) => was_new,
            other => panic!("{other:?}"),
        }
    };
    start_stalled_checkpoint(&disk, &store);
    let mut answers = Vec::from_iter((0..5).flat_map(|it| adding(it * 100..it * 100 + 100)));
    disk.stall(None);
    // This waits until the keys above have entered the filter.
    bytes_of(&store);
    answers.extend(adding(500..2500));
    assert!(answers.contains(&None), "the last stage is full");
    let live = bytes_of(&store);
    drop(store);

    let replayed = bytes_of(&disk.open(Options::default()).unwrap());
    assert!(replayed == live);
    let filter = AnyFilter::read_from(&replayed[..]).unwrap();
    for (key, answer) in answers.iter().enumerate() {
        assert!(answer.is_none() || filter.contains(&format!("key {key}")));
    }
}

#[test]
fn a_snapshot_behind_a_checkpoint_holds_up_no_add_and_has_just_the_keys_before_it() {
    let disk = Volatile::holding(ScalableFilter::new(100, 1e-9, AnyStrategy::default()).unwrap());
    let store = disk.open(Options::default()).unwrap();
    let filter = store.catalog().get(b"").unwrap().filter;
    start_stalled_checkpoint(&disk, &store);
    add(&store, &digests(0..10)).unwrap();
    let snapshots = store
        .engine
        .read(move |_| [filter.snapshot(), filter.snapshot()]);
    let [snapshot, abandoned] = snapshots.unwrap();
    drop(abandoned);
    add(&store, &digests(10..20)).unwrap();

    disk.stall(None);
    assert_eq!(
        snapshot.wait().contains_each(&digests(9..11)),
        [true, false]
    );
    assert_eq!(store.stats().unwrap().item_count, 20);
}

#[test]
fn adds_wait_for_a_checkpoint_once_the_log_behind_it_is_at_its_limit() {
    let disk = Volatile::holding(ScalableFilter::new(100, 1e-9, AnyStrategy::default()).unwrap());
    let store = disk.open(Options::default()).unwrap();
    let filter = store.catalog().get(b"").unwrap().filter;
    add(&store, &digests(0..1)).unwrap();
    start_stalled_checkpoint(&disk, &store);
    // A rename to a long name and back is a cheap way to write 16 MiB of log.
    let names = [Vec::new(), vec![b'x'; 8 << 20]].map(crate::Name::from);
    for [from, to] in [[0, 1], [1, 0]].map(|pair| pair.map(|it| names[it].clone())) {
        let renamed = store
            .engine
            .commit_one(Task::Request(Request::Rename { from, to }));
        assert_eq!(renamed, Ok(Outcome::Done));
    }

    // The request is decided just before the writer waits, and is logged only after the wait.
    let ((decided, is_decided), (done, checkpoints)) = (mpsc::channel(), mpsc::channel());
    let request = Request::AddDigests {
        name: names[0].clone(),
        digests: digests(1..2),
        types: KeyTypes::UNKNOWN,
        only_if: Box::new(move |_| decided.send(()).is_ok()),
    };
    let catalog = store.engine.catalog.clone();
    let done = move |_| _ = done.send(catalog.activity().checkpoints);
    store.engine.submit(vec![Task::Request(request)], done);
    is_decided.recv().unwrap();
    assert_eq!(filter.contains_each(&digests(0..2)), [true, false]);
    disk.stall(None);
    assert_eq!(checkpoints.recv(), Ok(1));
}
