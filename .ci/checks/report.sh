#!/usr/bin/env bash
# A short run of the report, and runs on a user's keys.
set -euo pipefail
source .ci/tools.sh
debian libxml2-utils

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

report() { cargo run -q --locked --release -p bloom-bench -- "$@" >/dev/null; }

# says FILE PATTERN
says() { grep -q -- "$2" "$1" || { echo "$1 does not say: $2" >&2; exit 1; }; }

# check_page FOLDER: it has every chart that it shows, and no figure came out as a non-number.
check_page() {
    grep -o 'report/[a-z-]*\.svg' "$1/report.md" | (cd "$1" && xargs xmllint --noout)
    if grep -rwE 'NaN|inf' "$1"; then exit 1; fi
}

cargo bench -q --locked -- --quick --out "$scratch/words" >/dev/null
check_page "$scratch/words"
says "$scratch/words/report.md" '^\*\*Use `xxh3`'
says "$scratch/words/report.md" '^\*\*Avoid .*`additive`'
says "$scratch/words/report.md" '^\*\*98\.5%\*\* present'

# The committed page and charts are exactly what the committed figures give.
mkdir -p "$scratch/docs/report"
cp docs/report/figures.json "$scratch/docs/report"
report --render --out "$scratch/docs"
diff docs/report.md "$scratch/docs/report.md"
diff -r docs/report "$scratch/docs/report"

# A byte-order mark, CRLF, blank lines and repeats leave 5,000 keys. Markup in them stays text.
keys() { seq -f '<b>|%g' "$1"; }
{ printf '\xef\xbb\xbf'; keys 5000 | sed 's/$/\r/'; echo; keys 100; } >"$scratch/keys.txt"
report --keys "$scratch/keys.txt" --out "$scratch/keys" --quick
check_page "$scratch/keys"
says "$scratch/keys/report.md" '^On 5,000 keys'
says "$scratch/keys/report.md" '\\<b\\>\\|'

keys 2 >"$scratch/few.txt"
report --keys "$scratch/few.txt" --out "$scratch/few" --quick
check_page "$scratch/few"
says "$scratch/few/report.md" '^\*\*Too few keys for a sound rate'

: >"$scratch/none.txt"
if report --keys "$scratch/none.txt" --out "$scratch/none" 2>"$scratch/error"; then exit 1; fi
says "$scratch/error" 'too few keys'
