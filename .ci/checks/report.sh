#!/usr/bin/env bash
# Short runs of the report: on our strategies, and on a user's strategy and keys.
set -euo pipefail
source .ci/tools.sh
debian libxml2-utils

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build -p bloom-bench --bins --examples
docs=$PWD/docs
cd "$scratch"

report() { "$programs/bloom-bench" "$@" >/dev/null; }

# says FILE PATTERN
says() { grep -q -- "$2" "$1" || { echo "$1 does not say: $2" >&2; exit 1; }; }

# check_page FOLDER: it has every chart that it shows, and no figure came out as a non-number.
check_page() {
    grep -o 'report/[a-z-]*\.svg' "$1/report.md" | (cd "$1" && xargs xmllint --noout)
    if grep -rwE 'NaN|inf' "$1"; then exit 1; fi
}

# The committed page and charts are exactly what the committed figures give.
mkdir -p committed/report
cp "$docs/report/figures.json" committed/report
report --render --out committed
diff "$docs/report.md" committed/report.md
diff -r "$docs/report" committed/report

"$programs/examples/own_hash" --quick >/dev/null
page=hash-report/report.md
check_page hash-report
says $page '^\*\*Use `xxh3`'
says $page '^\*\*Avoid .*`additive`'
says $page '^- `djb2` gives .* on integers'
says $page '^| `lanes` .*| yes *| no: bits are not independent'
says $page '^\*\*98\.5%\*\* present'

# A byte-order mark, CRLF, blank lines and repeats leave 5,000 keys. Markup in them stays text.
keys() { seq -f '<b>|%g' "$1"; }
{ printf '\xef\xbb\xbf'; keys 5000 | sed 's/$/\r/'; echo; keys 100; } >keys.txt
"$programs/examples/own_hash" --quick --keys keys.txt --out keys >/dev/null
check_page keys
says keys/report.md '^On 5,000 keys'
says keys/report.md '\\<b\\>\\|'
says keys/report.md '^\*\*Avoid .*`djb2`'
says keys/report.md 'The stress tests did not run on .*`xxh3`'

printf 'id,name\n1,ann\n2,bob\n3,ann\n' >few.csv
report --quick --keys few.csv --column name --out few
check_page few
says few/report.md '^\*\*Too few keys to measure a rate.* 2 distinct keys'

: >none.txt
if report --keys none.txt --out none 2>error; then exit 1; fi
says error 'too few keys'
