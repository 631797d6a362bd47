#!/usr/bin/env bash
# The library's tests, golden files included: at each vector level of this CPU, on AArch64 under
# emulation, and as 32-bit WebAssembly. Also the oldest Rust that the crates declare.
set -euo pipefail
source .ci/tools.sh

library=(-p bloom-core -p bloom-lanes -p bloom-xxhash -p bloom-strategies)

# A level that the CPU lacks falls back to its fastest one.
for level in avx512 avx2 portable; do
    BLOOM_SIMD=$level cargo test -q "${library[@]}" --features bloom-core/rayon --lib --tests
done

# These leave out the tests of files that start processes or change limits.
portable_tests=(--lib --test filter --test kinds --test conformance --test files)

debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
conda_forge rust-aarch64 rust=1.94.0 rust-std-aarch64-unknown-linux-gnu=1.94.0
PATH=$tools/rust-aarch64/bin:$PATH \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
    cargo test -q "${library[@]}" "${portable_tests[@]}" \
    --target aarch64-unknown-linux-gnu --target-dir target/aarch64

command -v node >/dev/null || debian nodejs
conda_forge rust-oldest rust=1.89.0 rust-std-wasm32-unknown-unknown=1.89.0
export PATH=$tools/rust-oldest/bin:$PATH CARGO_TARGET_DIR=target/oldest
CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="node $PWD/.ci/run-wasm.mjs" \
    cargo test "${library[@]}" "${portable_tests[@]}" --target wasm32-unknown-unknown
cargo check -q -p bloom-cli
