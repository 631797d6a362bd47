#!/usr/bin/env bash
# The library's tests at each vector level of this CPU, and on AArch64 under emulation.
set -euo pipefail
source .ci/tools.sh

library=(-p bloom-core -p bloom-lanes -p bloom-xxhash -p bloom-strategies --features bloom-core/rayon)

# A level that the CPU lacks falls back to its fastest one.
for level in avx512 avx2 portable; do
    BLOOM_SIMD=$level cargo test -q "${library[@]}" --lib --tests
done

debian gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
conda_forge rust-aarch64 rust=1.94.0 rust-std-aarch64-unknown-linux-gnu=1.94.0
PATH=$tools/rust-aarch64/bin:$PATH \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
    cargo test -q "${library[@]}" --lib --tests --target aarch64-unknown-linux-gnu --target-dir target/aarch64
