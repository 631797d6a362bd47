//! Copies the README's example to where `tests/readme.rs` includes it.

use std::path::Path;
use std::{env, fs};

const README: &str = "../../README.md";

fn main() {
    println!("cargo::rerun-if-changed={README}");
    let readme = fs::read_to_string(README).expect("the workspace has a README");
    let example = readme
        .split("```")
        .find_map(|block| block.strip_prefix("rust"))
        .expect("the README has a Rust example");
    let folder = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("readme.rs"), example).expect("OUT_DIR is writable");
}
