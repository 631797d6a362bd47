#!/usr/bin/env bash
# Filter files: serde, the Python reader, a file over 4 GiB, a full disk, a build without the Unicode
# tables, runs of words in real prose, and the fuzz targets.
set -euo pipefail
source .ci/tools.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tests=(test_in 'bloom-core bloom-strategies' --test file --test files --)

debian python3-xxhash
PYTHON=/usr/bin/python3 "${tests[@]}" --include-ignored --skip large:: --skip a_full_disk

# Alone, as it measures its process's memory.
"${tests[@]}" --ignored large::

# Root may read any folder, so this test runs again without that right.
if [ "$(id -u)" = 0 ]; then
    rights=-dac_override,-dac_read_search
    setpriv --bounding-set=$rights --inh-caps=$rights bash -c 'source .ci/tools.sh && "$@"' bash \
        "${tests[@]}" a_save_works_in_a_folder_that_cannot_be_read
fi

# The small disk is mounted where only this test sees it. Without the right to do that, the test
# with a limit on file size, which ran above, stands in for it.
mkdir "$scratch/disk"
mount_disk='mount -t tmpfs -o size=1m tmpfs "$BLOOM_SMALL_DISK" && source .ci/tools.sh && "$@"'
on_small_disk=(env BLOOM_SMALL_DISK="$scratch/disk" unshare --map-root-user --mount bash -c "$mount_disk" bash)
if "${on_small_disk[@]}" true; then
    "${on_small_disk[@]}" "${tests[@]}" --ignored a_full_disk
else
    echo 'skipped the full disk: this machine allows no private mount'
fi

cargo test -q -p bloom-core --no-default-features --features std --test without_unicode

# The Unicode tables are linked into the example that ignores case, and not into one that does not.
debian binutils gcc libc6-dev
build -p bloom-examples --features sqlite --examples
nm "$programs/examples/usernames" | grep unicase >/dev/null
if nm "$programs/examples/person" | grep unicase; then exit 1; fi

debian fortunes-min fortunes-de fortunes-es fortunes-ru fortunes-zh
test_in bloom-overlap --test overlap -- --ignored

debian g++
cargo check -q --manifest-path crates/bloom-core/fuzz/Cargo.toml --target-dir target/fuzz
