# The library's races run from end to end, with Boost, and fill their regions of a copy of the page.
set -euo pipefail
source .ci/tools.sh

words=$(wc -w <docs/speed.md)
[ "$words" -le 2500 ] || { echo "docs/speed.md has $words words, and may have 2,500" >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
grep -v '^|' docs/speed.md >"$scratch/speed.md"
BLOOM_DOCS_DIR=$scratch benches/races/run filters files hello --quick --write >/dev/null

set -x
grep -q '^| Single.* Boost .*[0-9]' "$scratch/speed.md"
grep -q '^| Held to portable' "$scratch/speed.md"
grep -q '^| Save ' "$scratch/speed.md"
grep -q '^| Stripped size .* KiB | `fastbloom`' "$scratch/speed.md"
grep -q 'class="solid plain"' "$scratch/speed/lookups.svg"
if grep -rwE 'NaN|inf' "$scratch"; then exit 1; fi
