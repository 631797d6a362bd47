//! Tells the code which interpreter it is built for.

use pyo3_build_config::PythonImplementation;

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    // Plain Cargo needs this to link the module on macOS.
    pyo3_build_config::add_extension_module_link_args();

    // Whether `src/raw` may read the fields of lists, integers and types, and not only call on them.
    let abi = pyo3_build_config::get().target_abi();
    let is_layout_known = !cfg!(feature = "abi3")
        && abi.implementation() == PythonImplementation::CPython
        && !abi.kind().is_free_threaded()
        && abi.version().minor <= 14;
    println!("cargo::rustc-check-cfg=cfg(known_layout)");
    if is_layout_known {
        println!("cargo::rustc-cfg=known_layout");
    }
}
