//! Compiles the Boost.Bloom shim when `BOOST_INCLUDE_DIR` points to Boost's headers.

use std::{env, error::Error, path::Path};

const SHIM: &str = "src/contestants/boost.cpp";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-check-cfg=cfg(boost)");
    println!("cargo::rerun-if-env-changed=BOOST_INCLUDE_DIR");
    println!("cargo::rerun-if-changed={SHIM}");
    let Some(headers) = env::var_os("BOOST_INCLUDE_DIR") else {
        return Ok(());
    };
    let headers = Path::new(&headers);
    if !headers.is_absolute() || !headers.join("boost/bloom.hpp").is_file() {
        let problem = "must be the absolute path of a folder that holds boost/bloom.hpp";
        println!(
            "cargo::error=BOOST_INCLUDE_DIR ({}) {problem}",
            headers.display()
        );
        return Ok(());
    }
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .flag("-march=native")
        .define("NDEBUG", None)
        .flag("-isystem")
        .flag(headers)
        .file(SHIM)
        .try_compile("boost_shim")?;
    println!("cargo::rustc-cfg=boost");
    Ok(())
}
