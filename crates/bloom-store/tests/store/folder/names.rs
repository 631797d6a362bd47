//! The names of filters and of their files.

use super::*;

#[test]
fn any_bytes_are_a_name_and_none_leaves_the_folder_or_shares_a_file() {
    let outer = TempDir::new().unwrap();
    let (folder, long) = (outer.path().join("filters"), "x".repeat(5000));
    let names = [
        "",
        ".",
        "..",
        "../up",
        "a/b",
        "a%2Fb",
        "a\0\n",
        "A",
        "a",
        "a.bloom",
        ".bloom-store",
        "é",
        &long,
        &long[1..],
    ];
    let store = open(&folder);
    names
        .iter()
        .for_each(|name| commit(&store, adding(name, name)));
    commit(&store, adding([0xff], "bytes"));
    store.close().unwrap();

    assert_eq!(files(&outer), ["filters"]);
    assert_eq!(
        BTreeSet::from_iter(files(&folder).iter().map(|file| file.to_lowercase())).len(),
        names.len() + 2
    );
    let store = open(&folder);
    assert!(names.iter().all(|name| holds(&store, name, name)) && holds(&store, [0xff], "bytes"));
}

#[test]
fn files_that_are_put_in_the_folder_are_served_under_their_names_and_rules() {
    let folder = TempDir::new().unwrap();
    open(&folder).close().unwrap();
    build(folder.path().join("Users.bloom"), "Alice");
    build(folder.path().join("bare"), "Alice");
    fs::write(
        folder.path().join("README"),
        "These are the filters of the shop.",
    )
    .unwrap();
    commit(&open(&folder), adding("Users", "Bob"));

    let store = open(&folder);
    assert!(
        holds(&store, "Users", "ALICE")
            && holds(&store, "Users", "bob")
            && holds(&store, "bare", "alice")
    );
    store.close().unwrap();
    assert_eq!(
        files(&folder),
        [".bloom-store", "README", "Users.bloom", "bare"]
    );

    build(folder.path().join("bare.bloom"), "Alice");
    let error = FolderStore::open(&folder, Options::default())
        .err()
        .unwrap();
    assert!(error.to_string().contains("same name"), "{error}");
}

#[test]
fn a_new_file_differs_from_one_that_was_put_in_by_more_than_case() {
    let folder = TempDir::new().unwrap();
    build(folder.path().join("Users.bloom"), "theirs");
    let store = open(&folder);
    commit(&store, adding("users", "ours"));
    store.close().unwrap();
    assert_eq!(
        files(&folder),
        ["%75sers.bloom", ".bloom-store", "Users.bloom"]
    );
    fs::remove_dir_all(folder.path().join(".bloom-store")).unwrap();
    let store = open(&folder);
    assert!(holds(&store, "users", "ours") && holds(&store, "Users", "theirs"));
}
