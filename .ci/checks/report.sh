#!/usr/bin/env bash
# Short runs of the report on a user's keys. install.sh runs the whole of it, outside the checkout.
set -euo pipefail
source .ci/tools.sh
source .ci/checks/report-page.bash

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build -p bloom-bench --bins --examples
docs=$PWD/docs
cd "$scratch"

report() { "$programs/bloom-bench" "$@" >/dev/null; }

# The committed page and charts are exactly what the committed figures give.
mkdir -p committed/report
cp "$docs/report/figures.json" committed/report
report --render --out committed
diff "$docs/report.md" committed/report.md
diff -r "$docs/report" committed/report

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
