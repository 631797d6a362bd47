# Follows the README and the manual as a new user does, in an empty folder, on the last commit.
set -euo pipefail
source .ci/tools.sh

debian git gcc libc6-dev

checkout=$PWD
# Not the checkout's own folder, where Cargo would take the clone's builds for the checkout's.
export CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}/install") CARGO_TERM_QUIET=true
# Only the steps are in question, so all share one unoptimised profile. It has no debug assertions,
# and so compiles the same code as a release build.
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0 CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=false
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
clone=$scratch/bloom
# A repository of one commit, whatever the depth and the branches of the checkout.
git init -q -b main "$clone"
git archive HEAD | tar -xmC "$clone"
git -C "$clone" add -A
git -C "$clone" -c user.name=check -c user.email=check@localhost commit -qm 'The commit under test'

announce() { echo "-- $* (at $SECONDS s)"; }

# blocks LANGUAGE PAGE [PATTERN]: the page's code blocks, or those of them that match.
blocks() {
    awk -v fence="\`\`\`$1" -v pattern="${3:-.}" '
        $0 == "```" { if (inside && block ~ pattern) { printf "%s", block; found = 1 }; inside = 0 }
        inside { block = block $0 "\n" }
        $0 == fence { inside = 1; block = "" }
        END { exit !found }' "$clone/$2"
}

# The clone's benchmarks and tests have checks of their own.
cargo() {
    case $* in
        bench* | 'test --workspace' | *'-p bloom-bench'*) ;;
        # What is packaged is built below, as its users build it.
        package*) command cargo "$@" --no-verify ;;
        install*) command cargo "$@" --debug ;;
        # The report is too slow to run unless the crates that do its work are optimised.
        'run --release'*)
            command cargo run --config=profile.dev.package.bloom-{bench,core,strategies}.opt-level=1 "${@:3}"
            ;;
        *) command cargo "$@" ;;
    esac
}
export -f cargo

# follow FOLDER BLOCKS-ARGUMENT...
follow() {
    local commands
    commands=$(blocks sh "${@:2}")
    (cd "$1" && bash -euo pipefail -c "$commands")
}

# The README's example, in the current package.
try_library() {
    blocks rust README.md >src/main.rs
    cargo run
    [ -s seen.bloom ]
}

# The README's use of the command that was installed last.
try_command() {
    [ "$(command -v bloom)" = "$CARGO_INSTALL_ROOT/bin/bloom" ]
    [ "$(follow "$(mktemp -dp "$scratch")" README.md '(^|\n)bloom ')" = alice ]
}

install_into() {
    export CARGO_INSTALL_ROOT=$scratch/$1
    PATH=$CARGO_INSTALL_ROOT/bin:$PATH
}

announce 'from a clone'
install_into from-clone
follow "$clone" docs/vendoring.md 'cargo install --locked --path'
try_command

announce 'by git'
install_into by-git
follow "$clone" README.md 'cargo add --git .* bloom-core'
try_command
cd "$scratch/hello"
try_library

announce "a report on the user's own hash"
follow "$clone" README.md 'cargo add --git .* bloom-bench' >/dev/null
cd "$scratch/my-hash"
source "$checkout/.ci/checks/report-page.bash"
check_page hash-report
page=hash-report/report.md
says $page '^# Is `djb2` good for a Bloom filter?'
says $page '^\*\*Do not use your `djb2` in a filter'
says $page 'gives .* on integers'
says $page '^\*\*If in doubt, use `xxh3`'
says $page '^\*\*Avoid .*`additive`'

announce 'from packages'
rm -rf "$CARGO_TARGET_DIR/package"
follow "$clone" docs/vendoring.md 'cargo package'
mkdir -p "$scratch/packages/.cargo"
cd "$scratch/packages"
echo '[patch.crates-io]' >.cargo/config.toml
for package in "$CARGO_TARGET_DIR"/package/bloom-*.crate; do
    tar -xmzf "$package"
    folder=$(basename "$package" .crate)
    if grep -qx 'publish = false' "$folder/Cargo.toml"; then continue; fi
    cmp "$folder/LICENSE-MIT" "$clone/LICENSE-MIT"
    cmp "$folder/LICENSE-APACHE" "$clone/LICENSE-APACHE"
    echo "${folder%-*} = { path = '$folder' }" >>.cargo/config.toml
done

# Without the patch, another project's `bloom-core` would be fetched.
assert_patched() {
    local tree
    tree=$(cargo tree --prefix none --edges no-dev) || return
    [ -z "$(grep '^bloom-' <<<"$tree" | grep -vF "($scratch/packages/")" ]
}
install_into from-packages
(cd bloom-cli-*/ && assert_patched && cargo install --locked --path .)
try_command
cargo new hello
cd hello
printf '%s = "0.1"\n' bloom-core bloom-xxhash >>Cargo.toml
assert_patched
try_library

announce "the manual's Rust"
# A page's blocks follow on from each other, so they make one program.
cd "$scratch/hello"
mkdir examples
for page in $(cd "$clone" && grep -lx '```rust' docs/*.md); do
    name=$(basename "$page" .md)
    code=$(blocks rust "$page")
    printf 'fn main() -> Result<(), Box<dyn std::error::Error>> {\n%s\nOk(())\n}\n' "$code" >"examples/$name.rs"
    cargo add --git "file://$clone" $(grep -oP '\bbloom_\w+(?=::)' <<<"$code" | sort -u | tr _ -)
    if grep -q 'redis://' <<<"$code"; then cargo check --example "$name"; else cargo run --example "$name"; fi
done

announce "the manual's commands"
# kinds.sh runs the example that has a feature.
example=$(grep -oP '`\Kcargo run [^`]*--example(?= NAME`)' "$clone/docs/choosing.md")
names=$(sed -n '/^## Examples/,$ s/^| `\([a-z]*\)` |.*/\1/p' "$clone/docs/choosing.md" | grep .)
for name in $names; do
    (cd "$clone" && ${example/--release/} "$name" >/dev/null)
done
follow "$clone" docs/format.md >/dev/null
git -C "$clone" diff --exit-code
source "$checkout/.ci/checks/install-servers.bash"
announce done
