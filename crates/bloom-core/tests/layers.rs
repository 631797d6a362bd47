//! Each folder of `src` imports only from those before it, and by the module's own path.
#![cfg(not(target_family = "wasm"))]

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 14] = [
    "error", "cpu", "key", "hash", "sizing", "storage", "kernel", "engine", "format", "fs",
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
        let text = fs::read_to_string(&path).unwrap();
        // Documentation and unit tests may use anything.
        let text = text.split("\nmod tests {").next().unwrap();
        for line in text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
        {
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
