# The race runs from end to end, with Boost, and every contestant answers correctly.
set -euo pipefail
source .ci/tools.sh

debian g++
conda_forge boost libboost-headers
export BOOST_INCLUDE_DIR=$tools/boost/include

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo clippy -q -p race-filters -- -D warnings
cargo bench -q -p race-filters -- --quick --out "$scratch"
grep -q '^| Batch, words .*| Lanes ' "$scratch/speed.md"
grep -q '^| Boost .* on huge pages ' "$scratch/speed.md"
grep -q '"ns_per_key"' "$scratch/speed.json"
if grep -n 'NaN' "$scratch/speed.md"; then
    exit 1
fi
