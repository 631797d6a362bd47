//! Each folder of `src` imports only from those before it, and by the module's own path. The
//! files of one folder never import each other in a circle.
#![cfg(not(target_family = "wasm"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 15] = [
    "error", "os", "cpu", "key", "hash", "sizing", "storage", "kernel", "engine", "format", "fs",
    "filter", "spelling", "file", "testing",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.into()],
    }
}

/// A file without its comments and unit tests, which may use anything.
fn code(path: &Path) -> String {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("\nmod tests {").next().unwrap().lines();
    Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n")
}

#[test]
fn each_layer_imports_only_earlier_ones() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    let mut imports = 0;
    for path in sources(&root)
        .into_iter()
        .filter(|path| !path.ends_with("lib.rs"))
    {
        let relative = path.strip_prefix(&root).unwrap();
        let layer = Path::new(relative.iter().next().unwrap())
            .file_stem()
            .unwrap();
        let own = rank(layer.to_str().unwrap()).expect("every folder is a layer");
        for line in code(&path).lines() {
            for rest in line.split("crate::").skip(1) {
                let name = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(
                    rank(name).is_some_and(|used| used <= own),
                    "{relative:?}: {line}"
                );
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}

/// The modules of a folder, each with the others that it uses. The folder's own file is `mod`.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

/// The names that follow `prefix` in paths, as `a` and `B` do in `super::{a, B}`.
fn names_after<'a>(code: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(prefix).skip(1).flat_map(|rest| {
        let group = rest
            .strip_prefix('{')
            .and_then(|rest| rest.split(';').next());
        group.map_or_else(
            || Vec::from_iter(words(rest).next()),
            |group| words(group).collect(),
        )
    })
}

fn imports_within(folder: &Path) -> Imports {
    let name_of = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let entries = Vec::from_iter(
        fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    let modules = Vec::from_iter(entries.iter().map(|entry| name_of(entry)));
    let own_file = folder.join("mod.rs");
    let root = if own_file.exists() {
        code(&own_file)
    } else {
        String::new()
    };
    let is_export =
        |statement: &&str| statement.contains("pub use ") || statement.contains(") use ");
    let (exports, rest): (Vec<_>, Vec<_>) = root.split(';').partition(is_export);
    let named_in = |text: &str| {
        let named = modules
            .iter()
            .filter(|module| text.contains(&format!(" {module}::")));
        named.cloned().collect::<BTreeSet<_>>()
    };
    // A name is a module, or is re-exported from one, or else belongs to the folder's own file.
    let home = |name: &str| {
        let export = exports
            .iter()
            .find(|export| words(export).any(|word| word == name));
        match modules.iter().find(|module| *module == name) {
            Some(module) => module.clone(),
            None => export
                .and_then(|export| named_in(export).pop_first())
                .unwrap_or("mod".into()),
        }
    };

    let mut imports = Imports::from([("mod".into(), named_in(&rest.join(";")))]);
    for (entry, module) in entries
        .iter()
        .zip(&modules)
        .filter(|(entry, _)| **entry != own_file)
    {
        for file in sources(entry) {
            let is_nested = file != *entry && !file.ends_with("mod.rs");
            let up = if is_nested {
                "super::super::"
            } else {
                "super::"
            };
            let (code, from_crate) = (code(&file), format!("::{}::", name_of(folder)));
            let used = names_after(&code, up).chain(names_after(&code, &from_crate));
            let others = used.map(home).filter(|used| used != module);
            imports.entry(module.clone()).or_default().extend(others);
        }
    }
    imports
}

/// What is left after removing, again and again, each module that uses none or is used by none.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.retain(|used| before.contains_key(used));
            !used.is_empty() && before.values().any(|others| others.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = sources(&root);
    let folders = BTreeSet::from_iter(files.iter().filter_map(|file| file.parent()));
    let folders = folders.into_iter().filter(|&folder| folder != root);
    let mut found = Vec::from_iter(folders.map(|folder| (folder, circles(imports_within(folder)))));
    found.retain(|(_, circles)| !circles.is_empty());
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_a_re_export_and_a_subfolder() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("c")).unwrap();
    for (name, text) in [
        (
            "mod.rs",
            "mod a;\npub use a::A;\npub(crate) use b::{B, Other};",
        ),
        ("a.rs", "use super::{Other, leaf};"),
        ("b.rs", "fn f() { super::c::g() }"),
        ("c/inner.rs", "use super::super::a::A;"),
        ("leaf.rs", "// use super::a::A;"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let found = circles(imports_within(folder.path()));
    assert!(found.keys().eq(["a", "b", "c"]), "{found:?}");
}
