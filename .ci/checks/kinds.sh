# The atomic filter under loom, the compiler's advice on common slips, and each example with what it
# must print.
set -euo pipefail
source .ci/tools.sh

RUSTFLAGS='--cfg loom' cargo test -q -p bloom-core --test loom --target-dir target/loom

# advises STATEMENT ADVICE: the statement does not compile, and the error gives this advice. It is
# compiled against the library that was built above.
advises() {
    local deps=target/loom/debug/deps errors
    errors=$(rustc - --edition 2024 --crate-type lib --emit metadata --out-dir target/loom -L $deps \
        --extern bloom_core="$(ls -t $deps/libbloom_core-*.rlib | head -1)" 2>&1 \
        <<<"use bloom_core::*; pub fn slip(strategy: impl HashStrategy) { $1 }") || true
    grep -qF "$2" <<<"$errors" || {
        printf '%s\nthe error for `%s` lacks: %s\n' "$errors" "$1" "$2" >&2
        return 1
    }
}
advises 'StaticFilter::new(9, 0.1, strategy);' 'from_keys(keys, rate, strategy)'
advises 'struct Id; BloomFilter::new(9, 0.1, strategy).unwrap().insert(&Id);' '#[derive(Key)]'
advises 'BloomFilter::new(9, 0.1, strategy).unwrap().contains(&1.5);' '`Hashed`'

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
