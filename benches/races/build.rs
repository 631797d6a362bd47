//! Compiles the Boost.Bloom shim when `BOOST_INCLUDE_DIR` points to Boost's headers.

use std::{env, error::Error, path::Path};

const SHIM: &str = "src/filters/boost.cpp";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-check-cfg=cfg(boost)");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE_DIR");
    println!("cargo::rerun-if-changed={SHIM}");
    match env::var_os("BOOST_INCLUDE_DIR") {
        Some(headers) if cfg!(feature = "filters") => compile(headers.as_ref()),
        _ => Ok(()),
    }
}

fn compile(headers: &Path) -> Result<(), Box<dyn Error>> {
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .debug(false)
        .flag("-march=native")
        .define("NDEBUG", None)
        .flag("-isystem")
        .flag(headers)
        .file(SHIM)
        .try_compile("boost_shim")?;
    println!("cargo::rustc-cfg=boost");
    Ok(())
}
