//! The file store on a real folder. Dropping a store leaves what a kill would.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use bloom_core::file::{Cause, Header};
use bloom_core::{BloomFilter, Config, Digest, KeyTypes, ScalableFilter, StaticFilter};
use bloom_store::{FileStore, LogFault, Options, Refusal, StorageError, Store};
use bloom_strategies::{AnyFilter, AnyStrategy};
use tempfile::TempDir;

struct Folder {
    root: TempDir,
    file: PathBuf,
    log: PathBuf,
}

impl Folder {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let (file, log) = (root.path().join("f.bloom"), root.path().join("f.bloom.wal"));
        Self { root, file, log }
    }

    fn with_fixed_filter(config: Config) -> Self {
        let folder = Self::new();
        let filter = BloomFilter::with_config(config, AnyStrategy::default()).unwrap();
        filter.save(&folder.file).unwrap();
        folder
    }

    /// After a server that added 0..10, 10..20 and 20..30 was killed.
    fn after_a_crash() -> Self {
        let folder = Self::with_fixed_filter(Config::new(1000, 1e-9));
        let store = folder.open();
        for start in [0, 10, 20] {
            add(&store, start..start + 10).unwrap();
        }
        folder
    }

    fn open(&self) -> FileStore {
        FileStore::open(&self.file).unwrap()
    }

    fn salvage(&self) -> FileStore {
        FileStore::with_options(
            &self.file,
            Options {
                salvage: true,
                ..Options::default()
            },
        )
        .unwrap()
    }

    /// Why the filter does not open, having checked that trying changes nothing.
    fn fault(&self) -> LogFault {
        let contents = || [&self.file, &self.log].map(|path| fs::read(path).ok());
        let before = contents();
        let Err(StorageError::Log { fault, .. }) = FileStore::open(&self.file) else {
            panic!("the log was not refused");
        };
        assert!(contents() == before);
        fault
    }

    fn edit_log(&self, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(&self.log).unwrap();
        edit(&mut bytes);
        fs::write(&self.log, bytes).unwrap();
    }
}

fn digests(store: &FileStore, keys: Range<u64>) -> Vec<Digest> {
    keys.map(|key| store.digester().digest(&key)).collect()
}

fn add(store: &FileStore, keys: Range<u64>) -> Result<Vec<bool>, Refusal> {
    store.add(&digests(store, keys), KeyTypes::of(&[0]))
}

fn count(store: &FileStore, keys: Range<u64>) -> usize {
    let answers = store.contains(&digests(store, keys)).unwrap();
    answers.into_iter().filter(|&found| found).count()
}

#[test]
fn a_missing_file_grows_is_saved_as_it_goes_and_closes_to_an_ordinary_one() {
    let folder = Folder::new();
    let store = folder.open();
    for start in (0..1_200_000).step_by(50_000) {
        add(&store, start..start + 50_000).unwrap();
    }
    drop(store);
    assert!(Header::read(&folder.file).unwrap().item_count() > 500_000);
    assert!(fs::metadata(&folder.log).unwrap().len() < 8 * 700_000);
    folder.open().close().unwrap();

    let filter = AnyFilter::load(&folder.file).unwrap();
    assert!(matches!(&filter, AnyFilter::Scalable(grown) if grown.stage_count() == 2));
    assert!((0..1_200_000u64).all(|key| filter.contains(&key)));
    assert_eq!(fs::read_dir(&folder.root).unwrap().count(), 1);
}

#[test]
fn others_refuse_the_file_and_its_copies_while_it_is_served_and_after_a_crash() {
    let folder = Folder::new();
    let copy = folder.root.path().join("copy");
    let assert_refused = || {
        fs::copy(&folder.file, &copy).unwrap();
        let other = BloomFilter::new(10, 0.1, AnyStrategy::default()).unwrap();
        for path in [&folder.file, &copy] {
            let (load, open) = (
                AnyFilter::load(path).err(),
                bloom_strategies::open(path).err(),
            );
            for error in [load, open, other.save(path).err()] {
                assert!(matches!(error.unwrap().cause(), Cause::Logged));
            }
        }
    };
    let store = folder.open();
    assert_refused();
    assert!(matches!(
        FileStore::open(&folder.file),
        Err(StorageError::InUse(_))
    ));
    drop(store);
    assert_refused();
}

#[cfg(unix)]
#[test]
fn a_link_to_the_file_finds_its_log() {
    let folder = Folder::after_a_crash();
    let link = folder.root.path().join("link");
    std::os::unix::fs::symlink(&folder.file, &link).unwrap();
    assert_eq!(count(&FileStore::open(link).unwrap(), 0..30), 30);
}

#[test]
fn a_torn_last_record_is_dropped_and_the_log_goes_on() {
    let folder = Folder::after_a_crash();
    folder.edit_log(|bytes| bytes.truncate(32 + 24 + 3 * 152 - 11));
    add(&folder.open(), 30..40).unwrap();
    let store = folder.open();
    assert_eq!(
        [0..20, 20..30, 30..40].map(|keys| count(&store, keys)),
        [20, 0, 10]
    );
}

#[test]
fn a_damaged_log_is_refused_unless_it_is_to_be_salvaged() {
    let folder = Folder::after_a_crash();
    folder.edit_log(|bytes| bytes[280] ^= 1);
    assert!(matches!(folder.fault(), LogFault::Damaged(208)));
    let store = folder.salvage();
    assert_eq!(
        [0..10, 10..20, 20..30].map(|keys| count(&store, keys)),
        [10, 0, 10]
    );
}

#[test]
fn damage_to_recovered_keys_is_not_taken_for_a_tear() {
    let folder = Folder::after_a_crash();
    drop(folder.open());
    folder.edit_log(|bytes| bytes[200] ^= 1);
    assert!(matches!(folder.fault(), LogFault::Damaged(_)));
}

#[test]
fn a_missing_log_is_refused_unless_the_file_is_to_be_salvaged() {
    let folder = Folder::after_a_crash();
    fs::remove_file(&folder.log).unwrap();
    assert!(matches!(folder.fault(), LogFault::Missing));
    folder.salvage().close().unwrap();
    AnyFilter::load(&folder.file).unwrap();
}

#[test]
fn a_log_is_neither_replayed_into_another_file_nor_overwritten() {
    let folder = Folder::after_a_crash();
    for other in [
        Folder::after_a_crash(),
        Folder::with_fixed_filter(Config::default()),
    ] {
        fs::copy(&other.file, &folder.file).unwrap();
        assert!(matches!(folder.fault(), LogFault::Foreign));
    }
    fs::remove_file(&folder.file).unwrap();
    assert!(matches!(folder.fault(), LogFault::Foreign));
    fs::write(&folder.log, "some notes that happen to have this name").unwrap();
    assert!(matches!(folder.fault(), LogFault::NotALog));
}

#[test]
fn a_copy_from_before_a_checkpoint_does_not_pass_for_the_file() {
    let folder = Folder::new();
    let store = folder.open();
    let before = fs::read(&folder.file).unwrap();
    add(&store, 0..600_000).unwrap();
    add(&store, 0..1).unwrap();
    drop(store);
    fs::write(&folder.file, before).unwrap();
    assert!(matches!(folder.fault(), LogFault::Foreign));
}

#[test]
fn a_fixed_filter_takes_its_capacity_then_refuses_just_new_keys() {
    for (capacity, rate) in [(1, 0.01), (100, 1e-6), (2000, 0.01), (2000, 0.3)] {
        let folder = Folder::with_fixed_filter(Config::new(capacity, rate));
        let store = folder.open();
        // Repeats raise the item count, and must not use up the room.
        for _ in 0..3 {
            add(&store, 0..capacity / 2).unwrap();
        }
        let refused = (0..10_000)
            .find(|&key| add(&store, key..key + 1).is_err())
            .unwrap();
        assert!(refused >= capacity);
        assert!(matches!(
            add(&store, refused..refused + 1),
            Err(Refusal::Full(_))
        ));
        assert_eq!(add(&store, 0..refused), Ok(vec![false; refused as usize]));

        let stats = store.stats().unwrap();
        let one_key_more = (1.0 + 1.0 / refused as f64).powi(2 * stats.hash_count as i32);
        assert!(stats.is_full && stats.estimated_rate < rate * one_key_more);
    }
}

#[test]
fn a_batch_that_would_overfill_adds_nothing() {
    let folder = Folder::with_fixed_filter(Config::new(1000, 0.001));
    let store = folder.open();
    let refusal = add(&store, 0..1200).unwrap_err().to_string();
    assert!(refusal.contains("room for about 1000 more"), "{refusal}");
    assert_eq!(count(&store, 0..1200), 0);
    store
        .add(&digests(&store, 0..1000).repeat(3), KeyTypes::of(&[0]))
        .unwrap();
}

#[test]
fn a_growth_that_cannot_be_is_refused_before_it_is_logged() {
    let folder = Folder::new();
    ScalableFilter::new(100, 1e-15, AnyStrategy::default())
        .unwrap()
        .save(&folder.file)
        .unwrap();
    let store = folder.open();
    add(&store, 0..3).unwrap();
    assert!(
        matches!(add(&store, 3..30_003), Err(Refusal::Full(why)) if why.contains("cannot grow"))
    );
    add(&store, 3..10).unwrap();
    drop(store);
    assert_eq!(count(&folder.open(), 0..30_003), 10);
}

#[test]
fn a_growth_past_the_memory_limit_is_refused() {
    let folder = Folder::new();
    ScalableFilter::new(100, 1e-9, AnyStrategy::default())
        .unwrap()
        .save(&folder.file)
        .unwrap();
    let options = Options {
        max_memory: 50_000,
        ..Options::default()
    };
    let store = FileStore::with_options(&folder.file, options).unwrap();
    assert!(
        matches!(add(&store, 0..30_000), Err(Refusal::Full(why)) if why.contains("memory limit"))
    );
    add(&store, 0..1000).unwrap();
    assert_eq!(count(&store, 0..30_000), 1000);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_moved_over_the_served_one_stays_and_the_keys_are_rescued() {
    for adds_afterwards in [true, false] {
        let (folder, other) = (
            Folder::after_a_crash(),
            Folder::with_fixed_filter(Config::default()),
        );
        folder.open().close().unwrap();
        let store = folder.open();
        add(&store, 30..40).unwrap();
        let new = fs::read(&other.file).unwrap();
        fs::rename(&other.file, &folder.file).unwrap();

        if adds_afterwards {
            assert!(matches!(add(&store, 40..50), Err(Refusal::Unavailable(_))));
        }
        assert!(store.close().is_err());
        assert!(fs::read(&folder.file).unwrap() == new);
        let rescued = AnyFilter::load(folder.root.path().join("f.bloom.rescued")).unwrap();
        assert!((0..40u64).all(|key| rescued.contains(&key)));
    }
}

#[cfg(unix)]
#[test]
fn a_second_server_is_refused_though_the_lock_file_was_deleted() {
    let folder = Folder::after_a_crash();
    let store = folder.open();
    fs::remove_file(folder.root.path().join(".f.bloom.lock")).unwrap();
    assert!(matches!(
        FileStore::open(&folder.file),
        Err(StorageError::InUse(_))
    ));
    let acknowledged = if add(&store, 30..40).is_ok() { 40 } else { 30 };
    drop(store);
    assert_eq!(
        count(&folder.open(), 0..acknowledged),
        acknowledged as usize
    );
}

#[cfg(unix)]
#[test]
fn a_log_that_is_deleted_or_emptied_while_it_is_in_use_is_made_good() {
    let harms: [fn(&PathBuf) -> std::io::Result<()>; 2] =
        [|log| fs::remove_file(log), |log| fs::write(log, "")];
    for harm in harms {
        let folder = Folder::after_a_crash();
        let store = folder.open();
        harm(&folder.log).unwrap();
        add(&store, 30..40).unwrap();
        drop(store);
        assert_eq!(count(&folder.open(), 0..50), 40);
    }
}

#[test]
fn a_static_filter_is_read_and_refuses_adds_with_the_reason() {
    let folder = Folder::new();
    StaticFilter::from_keys(0..10u64, 1e-9, AnyStrategy::default())
        .unwrap()
        .save(&folder.file)
        .unwrap();
    let store = folder.open();
    for keys in [0..1, 10..20] {
        assert!(matches!(add(&store, keys), Err(Refusal::Full(why)) if why.contains("static")));
    }
    drop(store);
    assert_eq!(count(&folder.open(), 0..20), 10);
}
