//! Going on after a failed write, and starting from logs that are not as they should be.

use std::io::ErrorKind;

use bloom_core::ScalableFilter;
use bloom_strategies::AnyStrategy;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::crashes::{assert_recovers, small_disk};
use super::format::record;
use super::volatile::Volatile;
use super::{add, digests};
use crate::disk::{Logs, Slot};
use crate::log::format::Encoder;
use crate::{LogFault, Options, StorageError, Store};

#[test]
fn a_failure_at_any_step_then_a_crash_at_any_step_of_the_repair_loses_no_key() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(6);
    // An add, a checkpoint and an add take 15 steps. A repair and an add take 14.
    for (first, second) in (0..16).flat_map(|first| (0..16).map(move |second| (first, second))) {
        let disk = small_disk();
        let store = disk.open(Options::default()).unwrap();
        let mut acknowledged = Vec::new();
        let mut try_adding = |batch: u64| {
            let keys = digests(batch * 10..batch * 10 + 10);
            let is_added = add(&store, &keys).is_ok();
            acknowledged.extend(keys.into_iter().filter(|_| is_added));
            is_added
        };
        assert!(try_adding(0));
        disk.fail_after(first);
        let _ = (try_adding(1), store.engine.save(), try_adding(2));
        disk.fail_after(second);
        let _ = (store.engine.save(), try_adding(3));
        let crashed = disk.copy();

        disk.state().failing = None;
        store.engine.save().unwrap();
        assert!(try_adding(4) && store.catalog().failure().is_none());
        drop(store);
        for (disk, later) in [(crashed, 10), (disk, 0)] {
            disk.cut_power(&mut random);
            assert_recovers(&disk, &acknowledged[..acknowledged.len() - later]);
        }
    }
}

#[test]
fn a_disk_that_fills_at_any_step_of_a_start_gives_lookups_and_later_takes_keys() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    for (step, is_clean) in (0..8).flat_map(|step| [(step, false), (step, true)]) {
        let disk = small_disk();
        let store = disk.open(Options::default()).unwrap();
        add(&store, &digests(0..10)).unwrap();
        match is_clean {
            true => store.close().unwrap(),
            false => drop(store),
        }
        disk.fail_after(step);
        assert!(disk.copy().open(Options::default()).is_err());
        disk.state().error = Some(ErrorKind::StorageFull);
        let store = disk.open(Options::default()).unwrap();
        assert_eq!(store.contains(&digests(9..11)), Ok(vec![true, false]));
        assert!(add(&store, &digests(10..20)).is_err());

        disk.state().failing = None;
        store.engine.save().unwrap();
        add(&store, &digests(10..20)).unwrap();
        drop(store);
        disk.cut_power(&mut random);
        assert_recovers(&disk, &digests(0..20));
    }
}

#[test]
fn a_next_log_that_nothing_announces_proves_a_loss_and_is_salvaged() {
    let log = |id, keys: &[u64]| {
        let (mut encoder, header) = Encoder::start(id);
        let records = keys.iter().map(|&key| record(&mut encoder, key..key + 1));
        [header, records.flatten().collect()].concat()
    };
    let item_count = |current: Option<&[u64]>, salvage| {
        let filter = ScalableFilter::new(16, 1e-9, AnyStrategy::default()).unwrap();
        let disk = Volatile::holding(filter);
        disk.save_filter(&disk.file().unwrap().0, Some(1)).unwrap();
        disk.plant(Slot::Next, log(5, &[2]));
        if let Some(keys) = current {
            disk.plant(Slot::Current, log(1, keys));
        }
        let options = Options {
            salvage,
            ..Options::default()
        };
        match disk.open(options) {
            Ok(store) => {
                assert!(Logs::open(&disk, Slot::Next).unwrap().is_none());
                Ok(store.stats().unwrap().item_count)
            }
            Err(StorageError::Log { fault, .. }) => Err(fault),
            Err(other) => panic!("{other}"),
        }
    };
    assert!(matches!(
        item_count(Some(&[1]), false),
        Err(LogFault::Damaged(_))
    ));
    assert_eq!(item_count(Some(&[1]), true).unwrap(), 2);
    assert!(matches!(item_count(None, false), Err(LogFault::Missing)));
    assert_eq!(item_count(None, true).unwrap(), 1);
    // An earlier recovery joined the two logs.
    assert_eq!(item_count(Some(&[1, 2]), false).unwrap(), 2);
}
