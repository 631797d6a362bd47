//! Rustdoc fills in an alias's methods by script, and checks no link to them. So each kind of filter
//! lists its everyday methods in its own text, and this keeps those lists true.
#![cfg(not(target_family = "wasm"))]

use std::fs;
use std::path::Path;

fn all_text(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| all_text(&entry.unwrap().path()))
            .collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn each_kind_lists_methods_that_exist() {
    let source = all_text(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let kinds = Vec::from_iter(
        source
            .split("\n\n")
            .filter(|item| item.contains("\npub type ")),
    );
    assert!(kinds.len() >= 9, "only {} kinds were found", kinds.len());
    for kind in kinds {
        let links = kind.split("(#method.").skip(1);
        let methods = Vec::from_iter(links.filter_map(|link| link.split(')').next()));
        assert!(
            methods.contains(&"contains"),
            "this lists no methods:\n{kind}"
        );
        for method in methods {
            let starts = ["pub fn", "pub unsafe fn"];
            let mut forms = starts
                .iter()
                .flat_map(|start| ['(', '<'].map(|next| format!("{start} {method}{next}")));
            assert!(
                forms.any(|form| source.contains(&form)),
                "there is no `{method}`:\n{kind}"
            );
        }
    }
}
