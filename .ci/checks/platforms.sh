#!/usr/bin/env bash
# The library's tests, golden files included: at each vector level of this CPU, on AArch64 under
# emulation, and as 32-bit WebAssembly. Also that the crates compile for Windows and macOS, and with
# the oldest Rust that they declare.
set -euo pipefail
source .ci/tools.sh

packages='bloom-core bloom-lanes bloom-rapidhash bloom-rounds bloom-xxhash bloom-strategies'
library=($(printf -- '-p %s ' $packages))

# at_level LEVEL CPU-FLAG...
at_level() {
    local flag
    for flag in "${@:2}"; do
        if ! grep -qw "$flag" /proc/cpuinfo; then
            echo "-- $1: SKIPPED, since this CPU lacks $flag"
            return
        fi
    done
    if [[ -n ${BLOOM_CI_WHOLE:-} && -z ${fastest_level:-} ]]; then
        fastest_level=$1
        echo "-- $1: tested with the workspace"
    else
        echo "-- $1"
        BLOOM_SIMD=$1 test_in "$packages" --tests
    fi
}
at_level avx512 avx512f avx512bw avx512dq avx512vl
at_level avx2 avx2 bmi1 bmi2 popcnt
at_level neon asimd
at_level portable

# check_without_c TARGET CARGO-ARGUMENT...: a check links nothing, so the build scripts that compile
# C libraries are overridden, and the target needs no C compiler.
check_without_c() {
    local name overrides=()
    for name in $(cargo metadata --format-version 1 | grep -oP '"links":"\K(ring|zstd|lzma|bzip2)[^"]*'); do
        overrides+=(--config "target.$1.$name.rustc-link-lib = []")
    done
    cargo check -q --target "$1" "${overrides[@]}" "${@:2}"
}

# These leave out the tests of files that start processes or change limits.
portable_tests=(--lib --test filter --test kinds --test conformance --test files)

debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
if [ "$(uname -m)" = x86_64 ]; then
    # QEMU faults on masked-off lanes, and some versions compute VAES wrongly. Both hashes must cope.
    echo '-- x86-64, under emulation'
    CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER=qemu-x86_64 \
        cargo test -q -p bloom-lanes -p bloom-rounds --lib --test conformance
fi

other_systems=(x86_64-pc-windows-msvc aarch64-apple-darwin)
conda_forge rust-cross rust=1.94.0 $(printf 'rust-std-%s=1.94.0 ' aarch64-unknown-linux-gnu "${other_systems[@]}")
(
    export PATH=$tools/rust-cross/bin:$PATH CARGO_TARGET_DIR=target/cross
    echo '-- neon, under emulation'
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
        CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
        cargo test -q "${library[@]}" "${portable_tests[@]}" --target aarch64-unknown-linux-gnu

    for system in "${other_systems[@]}"; do
        echo "-- $system, compiled only"
        check_without_c "$system" "${library[@]}" -p bloom-cli --all-features
    done
)

echo '-- WebAssembly, and the oldest Rust'
command -v node >/dev/null || debian nodejs
conda_forge rust-oldest rust=1.89.0 rust-std-wasm32-unknown-unknown=1.89.0
export PATH=$tools/rust-oldest/bin:$PATH CARGO_TARGET_DIR=target/oldest
CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node $PWD/.ci/run-wasm.mjs" \
    cargo test "${library[@]}" "${portable_tests[@]}" --target wasm32-unknown-unknown
CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo check -q -p bloom-cli
