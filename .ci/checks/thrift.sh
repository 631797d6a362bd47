# The service with clients from Apache's compiler, a hundred kills, a failing disk, and its benchmark.
set -euo pipefail
source .ci/tools.sh

debian thrift-compiler python3-thrift libthrift-java libslf4j-java libcommons-lang3-java \
    default-jdk-headless strace
cargo test -q -p bloom-cli --test serve -- --ignored --skip redis::

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp docs/service.md "$scratch"
BLOOM_DOCS_DIR=$scratch cargo run -q -p race-thrift -- --quick >/dev/null
grep -q 'median of 3 turns' "$scratch/service.md"
