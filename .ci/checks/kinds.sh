# The atomic filter under loom, and each example with what it must print.
set -euo pipefail
source .ci/tools.sh

RUSTFLAGS='--cfg loom' cargo test -q -p bloom-core --test loom --target-dir target/loom

# example NAME PATTERN...
example() {
    local output pattern
    output=$("$programs/examples/$1")
    echo "$output"
    for pattern in "${@:2}"; do
        grep -Eq "$pattern" <<<"$output" || {
            echo "the example $1 printed nothing like: $pattern" >&2
            return 1
        }
    done
}

debian gcc libc6-dev
build -p bloom-examples --features sqlite --examples
# Racing threads may both greet a visitor, so only the lower bound is firm.
example visitors '^greeted as new: (499[5-9][0-9]{2}|[5-9][0-9]{5})$' '^filter: +1\.0 MB' '^HashSet: [0-9]{2}\.'
example usernames '^"STRASSE" is probably taken' '^"bob" is free' '^(1[0-3][0-9]|[0-9]{2}) of 100000 free'
example person 'found: 100000 of 100000' '1%: (10[0-9]{2}|[0-9]{3}) of' 'fields: true'
example sqlite '^with filter: 20000 found' '^saved 178[0-9]{3} reads of 180000 '
example segments '^user-137-42 is in segment 137$' '^searched [1-8] of 200 '
