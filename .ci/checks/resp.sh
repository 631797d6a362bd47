# `bloom serve --dir` with Redis's own clients, a hundred kills, a failing disk, and the fuzz targets.
set -euo pipefail
source .ci/tools.sh

debian redis-tools openssl strace g++
source .ci/checks/clients.bash
test_in bloom-cli --test serve -- --ignored clients:: folder::

for crate in store resp; do
    cargo check -q --manifest-path "crates/bloom-$crate/fuzz/Cargo.toml" --target-dir target/fuzz
done
benches/races/run resp --quick >/dev/null
