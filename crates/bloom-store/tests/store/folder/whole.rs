//! Publishing, copying and merging.

use std::io::Write;
use std::thread;

use bloom_core::StaticFilter;
use bloom_store::Placement;

use super::*;

const FIXED: Recipe = Recipe {
    capacity: 5000,
    form: Form::Fixed,
    ..SMALL
};

const REPLACING: Placement = Placement {
    replace: true,
    deadline: None,
};

fn publish(store: &FolderStore, bytes: &[u8], placement: Placement) -> Result<(), Denial> {
    let mut upload = store.upload().unwrap();
    upload.write_all(bytes).unwrap();
    store.publish(name("f"), upload, placement)
}

fn attachments(folder: &TempDir) -> Vec<String> {
    let mut files = files(folder.path().join(".bloom-store"));
    files.retain(|file| file.starts_with("attached-"));
    files
}

#[test]
fn merges_copies_and_uploads_survive_a_crash_and_a_checkpoint_removes_their_files() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    for filter in ["a", "b", "c"] {
        store.commit(vec![creating(filter, FIXED), adding(filter, filter)]);
    }
    store.merge(name("ab"), vec![name("a"), name("b")]).unwrap();
    store.merge(name("c"), vec![name("c"), name("ab")]).unwrap();
    commit(&store, adding("a", "later"));
    store.copy(name("ab"), name("copy"), false).unwrap();
    let mut bytes = Vec::new();
    filter(&store, "c").write_to(&mut bytes).unwrap();
    store.put(name("upload"), &bytes[..]).unwrap();
    drop(store);

    for count in [4, 4, 0] {
        let store = open(&folder);
        if count == 0 {
            store.save().unwrap();
        }
        assert_eq!(attachments(&folder).len(), count);
        for (filter, has_c) in [
            ("ab", false),
            ("c", true),
            ("copy", false),
            ("upload", true),
        ] {
            assert_eq!(
                ["a", "b", "c", "later"].map(|key| holds(&store, filter, key)),
                [true, true, has_c, false]
            );
        }
    }
}

#[test]
fn an_upload_of_another_kind_replaces_a_filter_only_if_it_is_whole_and_asked_to() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    commit(&store, adding("f", "old"));
    let used = store.catalog().memory().used();
    let new = StaticFilter::from_keys(["new"], 1e-9, AnyStrategy::default()).unwrap();
    let bytes = new.to_bytes().unwrap();
    let mut changed = bytes.clone();
    *changed.last_mut().unwrap() ^= 1;
    let longer = [&bytes[..], &[0]].concat();
    for broken in [&[][..], &bytes[..bytes.len() - 1], &changed, &longer] {
        let refusal = publish(&store, broken, REPLACING);
        assert!(matches!(refusal, Err(Denial::Invalid(_))), "{refusal:?}");
    }
    assert_eq!(
        publish(&store, &bytes, Placement::default()),
        Err(Denial::Exists)
    );
    assert!(holds(&store, "f", "old") && attachments(&folder).is_empty());
    assert_eq!(store.catalog().memory().used(), used);

    let deadline = Some(u64::MAX);
    publish(
        &store,
        &bytes,
        Placement {
            deadline,
            ..REPLACING
        },
    )
    .unwrap();
    drop(store);
    let store = open(&folder);
    assert_eq!(
        ["old", "new"].map(|key| holds(&store, "f", key)),
        [false, true]
    );
    assert_eq!(store.catalog().get(b"f").unwrap().deadline, deadline);
}

#[test]
fn a_missing_attachment_is_refused_unless_the_folder_is_to_be_salvaged() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    store.commit(vec![adding("f", "old"), adding("other", "key")]);
    publish(&store, &file_with("new"), REPLACING).unwrap();
    commit(&store, adding("f", "later"));
    drop(store);
    let private = folder.path().join(".bloom-store");
    fs::remove_file(private.join(&attachments(&folder)[0])).unwrap();

    let mut options = Options::default();
    assert!(FolderStore::open(&folder, options).is_err_and(|error| error.is_salvageable()));
    options.salvage = true;
    drop(FolderStore::open(&folder, options).unwrap());
    // The old filter hashes differently, so the later key would be silently absent from it.
    let store = open(&folder);
    assert!(holds(&store, "other", "key") && store.catalog().get(b"f").is_none());
}

#[test]
fn keys_that_a_filter_takes_during_merges_into_it_are_kept() {
    let folder = TempDir::new().unwrap();
    let store = open(&folder);
    store.commit(vec![creating("f", FIXED), creating("source", FIXED)]);
    thread::scope(|scope| {
        let adder =
            scope.spawn(|| (0..200).for_each(|key| _ = add_numbers(&store, "f", key..key + 1)));
        while !adder.is_finished() {
            store.merge(name("f"), vec![name("source")]).unwrap();
        }
    });
    assert_eq!(
        filter(&store, "f").contains_each(&Vec::from_iter(0..200)),
        [true; 200]
    );
    drop(store);
    assert_eq!(
        filter(&open(&folder), "f").contains_each(&Vec::from_iter(0..200)),
        [true; 200]
    );
}

#[test]
fn the_files_of_many_merges_do_not_pile_up() {
    let folder = TempDir::new().unwrap();
    let options = Options {
        min_log_bytes: 0,
        ..Options::default()
    };
    let store = FolderStore::open(&folder, options).unwrap();
    store.commit(vec![creating("f", FIXED), creating("source", FIXED)]);
    for _ in 0..20 {
        store.merge(name("f"), vec![name("source")]).unwrap();
        // One belongs to a checkpoint that is under way, and one to the log that follows it.
        assert!(attachments(&folder).len() <= 2);
    }
}
