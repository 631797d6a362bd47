//! Two threads on an `AtomicFilter`, in the interleavings and memory orders that loom explores.
//! `.ci/checks/kinds.sh` runs it.
#![cfg(loom)]

use bloom_core::{AtomicFilter, BloomFilter, Config};
use bloom_xxhash::Xxh3;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicBool, Ordering};
use loom::thread;

type Filter = AtomicFilter<Xxh3>;

/// Runs `model` on filters of one line, where keys are sure to meet. In the lines layout, a key's
/// eight writes have too many orders for more than two preemptions.
fn check(model: impl Fn(Arc<Filter>) + Copy + Send + Sync + 'static) {
    for (config, preemptions) in [
        (Config::exact(128, 2), None),
        (Config::new(1, 0.01), Some(2)),
    ] {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = preemptions;
        builder.check(move || {
            model(Arc::new(
                Filter::with_config(config, Xxh3::default()).unwrap(),
            ))
        });
    }
}

fn spawn<T: 'static>(
    filter: &Arc<Filter>,
    work: impl FnOnce(&Filter) -> T + 'static,
) -> thread::JoinHandle<T> {
    let filter = filter.clone();
    thread::spawn(move || work(&filter))
}

#[test]
fn of_two_racing_inserts_of_one_key_at_least_one_is_new_and_both_may_be() {
    static OUTCOMES: std::sync::Mutex<[[bool; 2]; 2]> = std::sync::Mutex::new([[false; 2]; 2]);
    // Loom does not move a whole insert ahead of another's first load, so each thread leads once.
    for other_leads in [false, true] {
        check(move |filter| {
            let other = spawn(&filter, |filter| filter.insert("alice"));
            if other_leads {
                thread::yield_now();
            }
            let ours = filter.insert("alice");
            assert!(filter.contains("alice"));
            let theirs = other.join().unwrap();
            OUTCOMES.lock().unwrap()[usize::from(ours)][usize::from(theirs)] = true;
        });
    }
    assert_eq!(*OUTCOMES.lock().unwrap(), [[false, true], [true, true]]);
}

#[test]
fn racing_inserts_into_one_line_lose_no_bit() {
    check(|filter| {
        let other = spawn(&filter, |filter| filter.insert("alice"));
        filter.insert("bob");
        other.join().unwrap();
        let mut plain = BloomFilter::with_config(Config::like(&*filter), Xxh3::default()).unwrap();
        plain.insert_many(&["alice", "bob"]);
        assert_eq!(filter.snapshot().unwrap(), plain);
    });
}

#[test]
fn a_finished_insert_is_seen_by_every_later_lookup() {
    static WAS_LATER: std::sync::Once = std::sync::Once::new();
    check(|filter| {
        let finished = Arc::new(AtomicBool::new(false));
        let signal = finished.clone();
        let other = spawn(&filter, move |filter| {
            filter.insert("alice");
            signal.store(true, Ordering::Release);
        });
        if finished.load(Ordering::Acquire) {
            assert!(filter.contains("alice"));
            assert!(!filter.insert("alice"));
            WAS_LATER.call_once(|| ());
        }
        other.join().unwrap();
    });
    assert!(WAS_LATER.is_completed());
}
