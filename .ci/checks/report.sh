#!/usr/bin/env bash
# Short runs of the report. install.sh follows the recipe for a user's own hash, outside the checkout.
set -euo pipefail
source .ci/tools.sh
source .ci/checks/report-page.bash

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build -p bloom-bench --bins --examples
docs=$PWD/docs

# The recipe for a user's own hash stays light. The user's own package is one more crate.
crates=$(cargo tree -p bloom-bench --no-default-features --edges no-dev --prefix none | cut -d' ' -f1,2 | sort -u)
[ "$(wc -l <<<"$crates")" -lt 70 ] || { echo "too many crates: $crates" >&2; exit 1; }
if grep '^cc ' <<<"$crates"; then exit 1; fi

# What `cargo bench` runs.
test_in bloom-bench --bench report -- --bench --quick --out "$scratch/bench" >/dev/null
check_page "$scratch/bench"
page=$scratch/bench/report.md
says "$page" '^\*\*Use `xxh3`'
says "$page" '^| `rounds` .*| passes both tests *| fails 4 of 186'
says "$page" '^\*\*98\.5%\*\* present'
says "$page" "Criterion's medians"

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
"$programs/examples/known_faults" --quick --keys keys.txt --out keys >/dev/null
check_page keys
says keys/report.md '^On 5,000 keys'
says keys/report.md '\\<b\\>\\|'
says keys/report.md '^Keys of over 4,096 bytes were only sampled'
says keys/report.md 'The stress tests did not run on .*`xxh3`'

for hash in {sound,siphash}-{32,64} {spread,bytewise}-32; do
    says keys/report.md "^\*\*Your \`$hash\` is good for a filter"
done
says keys/report.md '^| `sound-32` .*| yes, up to 4,300,000 keys'
while read -r hash fault; do
    says keys/report.md "^\*\*Do not use your \`$hash\` in a filter.\*\* It $fault"
done <<'END'
first-160-bytes          has a blind spot: it ignores bytes 160 to 1,023 .* has 161 bytes
one-byte-of-long-keys    has a blind spot: it ignores byte 3,000 in
one-word-of-longer-keys  has a blind spot: it ignores .*bytes* 5,00[0-7]
one-byte-at-a-seam       has a blind spot: it ignores byte 65,535 in
middle-of-huge-keys      has a blind spot: .* in a key of 131,072 bytes
no-length                ignores the length
trailing-zeros           loses trailing zeros
long-blocks-commute      lets blocks commute: .* 256-byte blocks
long-blocks-cancel       lets equal blocks cancel
top-bits-cancel          lets two changes cancel
dead-seed                has a dead seed: .* seeds 0 and 1\.
half-a-seed              has a dead seed: .* seeds 0 and 0x100000000\.
weak-top-half            has a weak half: its top 32 bits
biased-bottom-half       has a weak half: its bottom 32 bits
undeclared-32            has a weak half: .* declare its `hash_bits`
END

printf 'id,name\n1,ann\n2,bob\n3,ann\n' | gzip >few.csv.gz
report --quick --keys few.csv.gz --column name --out few
check_page few
says few/report.md '^\*\*Too few keys to measure a rate.* 2 distinct keys'

: >none.txt
if report --keys none.txt --out none 2>error; then exit 1; fi
says error 'too few keys'
