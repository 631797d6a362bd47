use std::sync::LazyLock;
use std::thread;

use bloom_core::{Digest, ScalableFilter};
use bloom_strategies::AnyStrategy;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::volatile::{Step, Volatile};
use super::{EAGER, add, digests};
use crate::Store;
use crate::disk::{Logs, Slot};

/// A filter that grows during a test, at a rate that would not hide a lost key.
pub(super) fn small_disk() -> Volatile {
    static EMPTY: LazyLock<ScalableFilter<AnyStrategy>> =
        LazyLock::new(|| ScalableFilter::new(16, 1e-9, AnyStrategy::default()).unwrap());
    Volatile::holding(EMPTY.clone())
}

/// Opens, adds overlapping batches and closes, as far as the disk allows. Returns what was
/// acknowledged. Every step after a failure fails too, which leaves what a kill at that step would.
fn live(disk: &Volatile, batches: u64) -> Vec<Digest> {
    let Ok(store) = disk.open(EAGER) else {
        return Vec::new();
    };
    let mut acknowledged = Vec::new();
    for batch in 0..batches {
        let keys = digests(batch * 5..batch * 5 + 8);
        if add(&store, &keys).is_ok() {
            acknowledged.extend(keys);
        }
        if batch % 4 == 1 {
            let _ = store.engine.save();
        }
    }
    let _ = store.close();
    acknowledged
}

#[track_caller]
pub(super) fn assert_recovers(disk: &Volatile, acknowledged: &[Digest]) {
    disk.state().failing = None;
    // Whatever is not flagged is read without its log.
    if let Some((filter, None)) = disk.file() {
        assert!(acknowledged.iter().all(|digest| filter.contains(digest)));
    }
    let store = disk.open(EAGER).unwrap();
    assert!(!store.contains(acknowledged).unwrap().contains(&false));
}

#[test]
fn a_crash_at_any_step_then_another_at_any_step_of_recovery_loses_no_key() {
    let whole = small_disk();
    assert_eq!(live(&whole, 8).len(), 64);
    assert!(
        whole.count(Step::RenameFilter) >= 4,
        "two checkpoints are among the steps"
    );
    let steps = whole.state().steps.len();

    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for first in 0..=steps {
        // Recovery and the first few commits after it.
        for second in 0..28 {
            for is_first_a_power_cut in [false, true] {
                let disk = small_disk();
                disk.fail_after(first);
                let mut acknowledged = live(&disk, 8);
                if is_first_a_power_cut {
                    disk.cut_power(&mut random);
                }
                // These repeat the keys in doubt, which may be found present and not be logged again.
                disk.fail_after(second);
                acknowledged.extend(live(&disk, 10));
                disk.cut_power(&mut random);
                assert_recovers(&disk, &acknowledged);
            }
        }
    }
}

#[test]
fn a_crash_while_a_missing_file_is_made_leaves_nothing_in_the_way() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for step in (0..28).cycle().take(112) {
        let disk = Volatile::default();
        disk.fail_after(step);
        let acknowledged = live(&disk, 2);
        disk.cut_power(&mut random);
        assert_recovers(&disk, &acknowledged);
    }
}

#[test]
fn power_cuts_among_racing_adds_of_the_same_keys_lose_none() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let (disk, mut acknowledged) = (small_disk(), Vec::new());
    for round in 0..200 {
        let store = disk.open(EAGER).unwrap();
        // A checkpoint and a commit take fewer steps, so every round acknowledges something.
        disk.fail_after(random.random_range(20..80));
        let before = acknowledged.len();
        let client = || {
            let keys = digests(round * 20..round * 20 + 40).into_iter();
            Vec::from_iter(keys.take_while(|&key| add(&store, &[key]).is_ok()))
        };
        thread::scope(|scope| {
            let clients = [(); 4].map(|()| scope.spawn(client));
            acknowledged.extend(
                clients
                    .into_iter()
                    .flat_map(|client| client.join().unwrap()),
            );
        });
        assert!(acknowledged.len() > before);
        drop(store);
        disk.cut_power(&mut random);
        assert_recovers(&disk, &acknowledged);
    }
}

#[test]
fn the_log_of_a_closed_file_never_comes_back() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    for _ in 0..20 {
        let disk = small_disk();
        live(&disk, 1);
        disk.cut_power(&mut random);
        assert!(Logs::open(&disk, Slot::Current).unwrap().is_none());
    }
}

#[test]
fn keys_added_during_a_checkpoint_survive_a_crash_at_any_later_step() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    for step in [Step::RenameFilter, Step::PromoteLog] {
        for later in (0..8).cycle().take(64) {
            let disk = small_disk();
            let store = disk.open(EAGER).unwrap();
            disk.stall(Some(step));
            add(&store, &digests(0..200)).unwrap();
            disk.wait_until_stalled();
            add(&store, &digests(200..210)).unwrap();
            // The stalled step has its place already, so a crash before it is a copy of the disk.
            let before = disk.copy();
            disk.fail_after(later);
            disk.stall(None);
            drop(store);
            for disk in [before, disk] {
                disk.cut_power(&mut random);
                assert_recovers(&disk, &digests(0..210));
            }
        }
    }
}
